"""Long work a block at a time, so that only one block's temporaries exist."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core import plain
from jaxdsp._core.dtypes import Array
from jaxdsp._core.runtime import Runtime
from jaxdsp._core.shapes import is_symbolic, nominal_size

# In a program each round of a loop costs launches. So only rows of this many values, which is some
# minutes of audio, are cut, and into a fixed number of blocks.
_LONG, _BLOCKS = 2**24, 32
# On the host a block of about this many values stays in the cache, and repays its calls.
_CACHED, _FEWEST = 2**19, 64


def steps_from(data: Array, first: Any, size: int) -> Array:
    """`size` steps of the last axis, which must all exist. `first` may be traced."""
    if isinstance(first, int):
        return data[..., first : first + size]
    return jax.lax.dynamic_slice_in_dim(data, first, size, data.ndim - 1)


def block_size(runtime: Runtime, shape: tuple[int, ...], width: int, cached: bool = False) -> int:
    """How many of the steps of `(..., steps)` to take at once, if each needs `width` values.

    With `cached`, the host cuts short work too, since it makes many passes over each block.
    """
    count = shape[-1]
    if runtime.threads:
        width *= nominal_size(shape[:-1])
    if is_symbolic(count) or count * width <= (_CACHED if cached and runtime.threads else _LONG):
        return count
    size = _CACHED // width if cached and runtime.threads else -(-count // _BLOCKS)
    return min(max(size, _FEWEST), count)


def in_blocks(
    runtime: Runtime, compute: Callable[[Any, int], Any], count: int, size: int, axis: int = -1
) -> Any:
    """Joins `count` steps, of which `compute(first, size)` gives a pytree of arrays along `axis`.

    Under JAX `first` may be traced, and the last block overlaps the one before.
    """
    if size == count:
        return compute(0, count)

    def whole(part: Array) -> Array:
        shape = list(part.shape)
        shape[axis] = count
        if runtime.threads:
            return placed(plain.aligned_empty(tuple(shape), part.dtype), part, 0)
        return jnp.pad(part, [(0, n - m) for n, m in zip(shape, part.shape, strict=True)])

    def placed(result: Any, part: Array, first: Any) -> Array:
        if not runtime.threads:
            return jax.lax.dynamic_update_slice_in_dim(result, part, first, axis % part.ndim)
        np.moveaxis(result, axis, 0)[first : first + size] = np.moveaxis(part, axis, 0)
        return result

    def extended(results: Any, first: Any) -> tuple[Any, None]:
        parts = compute(first, min(size, count - first) if runtime.threads else size)
        return jax.tree.map(lambda y, part: placed(y, part, first), results, parts), None

    results, starts = jax.tree.map(whole, compute(0, size)), np.arange(size, count, size)
    if not runtime.threads:
        return jax.lax.scan(extended, results, starts.clip(0, count - size).astype(np.int32))[0]
    for first in starts.tolist():
        extended(results, first)
    return results
