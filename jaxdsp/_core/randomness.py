"""Random draws that do not depend on how much padding a signal has."""

import math
from typing import TypeAlias

import jax
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._core.runtime import Runtime

Key: TypeAlias = jax.Array | np.random.Generator


def checked_key(key: object, runtime: Runtime) -> Key:
    """One JAX key; or on the host, a NumPy generator from a generator or a seed."""
    if runtime.threads:
        if isinstance(key, int | np.integer | np.random.Generator):
            return np.random.default_rng(key)
        raise TypeError(f"key must be a seed or a numpy.random.Generator, got {key!r}")
    if isinstance(key, jax.Array):
        typed = jax.dtypes.issubdtype(key.dtype, jax.dtypes.prng_key)
        if key.shape == () if typed else (key.dtype == np.uint32 and key.ndim == 1):
            return key
    raise TypeError(f"key must be one key from jax.random.key, got {key!r}")


def noise_like(key: Key, x: Array) -> Array:
    """Standard normal noise. Each row has its own stream, so a longer row only appends to it."""
    if isinstance(key, np.random.Generator):
        return key.standard_normal(x.shape, x.dtype)
    keys = jax.random.split(key, math.prod(x.shape[:-1]))
    return jax.vmap(lambda k: jax.random.normal(k, x.shape[-1:], x.dtype))(keys).reshape(x.shape)
