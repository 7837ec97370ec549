"""Shapes under `jax.export`, whose sizes may be symbols, and under explicit sharding."""

import math
from collections.abc import Iterable
from typing import Any

import jax
import jax.numpy as jnp

from jaxdsp._core.dtypes import Array


def nominal_size(shape: Iterable[int]) -> int:
    """The number of values, with a symbol taken as 1: for limits, and for choosing a method."""
    return math.prod(size for size in shape if not jax.export.is_symbolic_dim(size))


def max_dim(a: Any, b: int) -> Any:
    """`max`, which symbols cannot always answer while tracing."""
    return jax.core.max_dim(a, b)


def sharded_like(array: Array, rows: Array) -> Array:
    """Broadcasts `array` over the leading axes of `rows`, if those are explicitly sharded."""
    if not any(jax.typeof(rows).sharding.spec) or any(jax.typeof(array).sharding.spec):
        return array
    return array + jnp.zeros_like(rows[..., :1], array.dtype)
