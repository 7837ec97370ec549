"""Long work a block at a time, so that only one block's temporaries exist."""

import operator
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core import plain
from jaxdsp._core.dtypes import Array
from jaxdsp._core.runtime import Runtime
from jaxdsp._core.shapes import is_symbolic, nominal_size
from jaxdsp._core.slicing import resized
from jaxdsp._core.track import Track

# In a program each round of a loop costs launches. So only rows of this many values, which is some
# minutes of audio, are cut, or batches as large as `_ROWS` of them; and into few blocks.
_LONG, _ROWS, _BLOCKS = 2**24, 8, 32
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
    count, rows = shape[-1], nominal_size(shape[:-1])
    if is_symbolic(count):
        return count
    if cached and runtime.threads:
        return min(max(_CACHED // max(rows * width, 1), _FEWEST), count)
    weight = rows if runtime.threads else max(rows / _ROWS, 1)
    if weight * count * width <= _LONG:
        return count
    return min(max(-(-count // _BLOCKS), _FEWEST), count)


def scanned(
    runtime: Runtime,
    compute: Callable[[Any, int, Any], tuple[Any, Any]],
    state: Any,
    count: int,
    size: int,
    axis: int = -1,
) -> tuple[Any, Any]:
    """Joins `count` steps along `axis`, in blocks of `size` after a first that may be shorter.

    `compute(first, steps, state)` gives a pytree of arrays for a block, and the next state. Under
    JAX `first` may be traced, and the state keeps the type that the first block gives it.
    """
    head = (count - 1) % size + 1 if size != count else count
    parts, state = compute(0, head, state)
    if size == count:
        return parts, state

    def whole(part: Array) -> Array:
        shape = list(part.shape)
        shape[axis] = part.shape[axis] // head * count
        if runtime.threads:
            return placed(plain.aligned_empty(tuple(shape), part.dtype), part, 0)
        return jnp.pad(part, [(0, n - m) for n, m in zip(shape, part.shape, strict=True)])

    def placed(result: Any, part: Any, first: Any) -> Array:
        first = first * (result.shape[axis] // count)
        if not runtime.threads:
            return jax.lax.dynamic_update_slice_in_dim(result, part, first, axis % part.ndim)
        np.moveaxis(result, axis, 0)[first : first + part.shape[axis]] = np.moveaxis(part, axis, 0)
        return result

    def extended(done: tuple[Any, Any], first: Any) -> tuple[tuple[Any, Any], None]:
        parts, state = compute(first, size, done[1])
        return (jax.tree.map(lambda y, part: placed(y, part, first), done[0], parts), state), None

    done, starts = (jax.tree.map(whole, parts), state), np.arange(head, count, size, dtype=np.int32)
    if not runtime.threads:
        return jax.lax.scan(extended, done, starts)[0]
    for first in starts.tolist():
        done, _ = extended(done, first)
    return done


def in_blocks(
    runtime: Runtime, compute: Callable[[Any, int], Any], count: int, size: int, axis: int = -1
) -> Any:
    """`scanned`, for blocks that do not depend on each other. A step may give several values."""
    return scanned(runtime, lambda first, n, _: (compute(first, n), None), None, count, size, axis)[
        0
    ]


def summed(runtime: Runtime, compute: Callable[[Any, int], Any], count: int, size: int) -> Any:
    """The sum over the blocks of what `compute(first, steps)` gives."""

    def added(first: Any, steps: int, sums: Any) -> tuple[None, Any]:
        terms = compute(first, steps)
        return None, terms if sums is None else jax.tree.map(operator.add, sums, terms)

    return scanned(runtime, added, None, count, size)[1]


def in_segments(x: Track, body: Callable[[Track], Any], unit: int, margin: int, width: int) -> Any:
    """`body(x)`, if each of its results depends only on the samples within `margin` of it.

    The body gives arrays that, for a whole number of `unit`s of samples, have the same number of
    values for each. The results may be longer than it would give. `width` is as for `block_size`.
    """
    count, reach = x.size // unit + 1, -(-margin // unit)
    size = block_size(x.runtime, (*x.data.shape[:-1], count), width * unit)
    if size == count or size <= reach:
        return body(x)
    data = resized(x.data, (count + 2 * reach) * unit)

    def block(first: Any, steps: int) -> Any:
        start, span = (
            (max if isinstance(first, int) else jnp.maximum)(first - reach, 0),
            steps + 2 * reach,
        )
        lengths = x.xp.clip(x.lengths - start * unit, 0, span * unit)
        found = body(Track(steps_from(data, start * unit, span * unit), lengths, x.runtime))
        return jax.tree.map(
            lambda y: steps_from(y, (first - start) * (k := y.shape[-1] // span), steps * k), found
        )

    return in_blocks(x.runtime, block, count, size)
