"""Random draws that depend neither on a signal's padding nor on whether the call is compiled."""

import math
from typing import TypeAlias

import jax
import numpy as np

from jaxdsp._core.boundary import program
from jaxdsp._core.dtypes import Array, real_dtype
from jaxdsp._core.runtime import Runtime
from jaxdsp._kernels.threefry import is_counting, stream

Key: TypeAlias = jax.Array | np.random.Generator
# Drawing this much noise takes about as long as a call does.
_FEWEST_VALUES = 2**14


def checked_key(key: object, runtime: Runtime) -> Key:
    """One JAX key; or on the host, a NumPy generator from a generator or a seed."""
    if runtime.threads:
        if isinstance(key, np.random.Generator):
            return key
        if isinstance(key, int | np.integer):
            if key < 0:
                raise ValueError(f"key must be from 0 up if it is a seed, got {key}")
            return np.random.default_rng(key)
        raise TypeError(f"key must be a seed or a numpy.random.Generator, got {key!r}")
    if isinstance(key, jax.Array):
        typed = jax.dtypes.issubdtype(key.dtype, jax.dtypes.prng_key)
        if key.shape == () if typed else (key.dtype == np.uint32 and key.ndim == 1):
            return key
    raise TypeError(f"key must be one key from jax.random.key, got {key!r}")


def rounded_up(key: Array, count: int, least: int = 1) -> int:
    """How many values a plain call draws for `count`: 2^k or 3 * 2^k, so that few sizes compile."""
    if not is_counting(key):
        return count
    power = 1 << (max(count, least) - 1).bit_length()
    return 3 * power // 4 if 3 * power // 4 >= max(count, least) else power


def noise_like(key: Key, x: Array, runtime: Runtime, number: int | None = None) -> Array:
    """Standard normal noise from a stream of `key`. A longer row only appends to its own."""
    if isinstance(key, np.random.Generator):
        if x.dtype.kind == "c":
            return key.standard_normal((*x.shape, 2), real_dtype(x.dtype)).view(x.dtype)[..., 0]
        return key.standard_normal(x.shape, x.dtype)
    rows, size = math.prod(x.shape[:-1]), x.shape[-1]
    if not runtime.threads:
        return _normal(key, number=number, rows=rows, size=size, dtype=x.dtype).reshape(x.shape)
    more = rounded_up(key, rows)
    longer = rounded_up(key, size, _FEWEST_VALUES // max(more, 1))
    noise = _compiled_normal(key, number=number, rows=more, size=longer, dtype=x.dtype)
    return np.asarray(noise)[:rows, :size].reshape(x.shape)


def _normal(key: Array, *, number: int | None, rows: int, size: int, dtype: np.dtype) -> jax.Array:
    keys = jax.random.split(stream(key, number), rows)
    return jax.vmap(lambda k: jax.random.normal(k, (size,), dtype))(keys)


_compiled_normal = program(_normal)
