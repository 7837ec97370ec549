"""Long work a block at a time, so that only one block's temporaries exist."""

import operator
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from jaxdsp._boundary import Track
from jaxdsp._core.dtypes import Array, namespace
from jaxdsp._core.shapes import is_symbolic, nominal_size
from jaxdsp._core.slicing import resize_time
from jaxdsp._runtime import Runtime


def slice_time(data: Array, first: Any, size: int) -> Array:
    """`size` steps of the last axis, which must all exist. `first` may be traced."""
    if isinstance(first, int) or namespace(data, first) is np:
        return data[..., int(first) : int(first) + size]
    return jax.lax.dynamic_slice_in_dim(data, first, size, data.ndim - 1)


def block_size(
    runtime: Runtime, shape: tuple[int, ...], width: int, many_passes: bool = False
) -> int:
    """`Runtime.block_size` for work on `(..., steps)`. It is never more than the steps."""
    rows, steps = nominal_size(shape[:-1]), shape[-1]
    if is_symbolic(steps):
        return steps
    return min(runtime.block_size(rows, steps, width, many_passes), steps)


def scan_blocks(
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

    def with_room_for_all(part: Array) -> Array:
        shape = list(part.shape)
        shape[axis] = part.shape[axis] // head * count
        return runtime.enlarge(part, tuple(shape))

    def add_block(carry: tuple[Any, Any], first: Any) -> tuple[Any, Any]:
        def write(result: Array, part: Array) -> Array:
            return runtime.write(result, part, first * (result.shape[axis] // count), axis)

        parts, state = compute(first, size, carry[1])
        return jax.tree.map(write, carry[0], parts), state

    results = jax.tree.map(with_room_for_all, parts)
    return runtime.for_each(range(head, count, size), add_block, (results, state))


def map_blocks(
    runtime: Runtime, compute: Callable[[Any, int], Any], count: int, size: int, axis: int = -1
) -> Any:
    """`scan_blocks`, for independent blocks. A step may give several values."""
    results, _ = scan_blocks(
        runtime, lambda at, n, _: (compute(at, n), None), None, count, size, axis
    )
    return results


def sum_blocks(runtime: Runtime, compute: Callable[[Any, int], Any], count: int, size: int) -> Any:
    """The sum over the blocks of what `compute(first, steps)` gives."""

    def add_block(first: Any, steps: int, sums: Any) -> tuple[None, Any]:
        terms = compute(first, steps)
        return None, terms if sums is None else jax.tree.map(operator.add, sums, terms)

    return scan_blocks(runtime, add_block, None, count, size)[1]


def map_segments(x: Track, body: Callable[[Track], Any], unit: int, margin: int, width: int) -> Any:
    """`body(x)`, if each of its results depends only on the samples within `margin` of it.

    The body gives arrays that, for a whole number of `unit`s of samples, have the same number of
    values for each. The results may be longer than it would give. `width` is as for `block_size`.
    """
    count, reach = x.size // unit + 1, -(-margin // unit)
    size = block_size(x.runtime, (*x.data.shape[:-1], count), width * unit)
    if size == count or size <= reach:
        return body(x)
    data = resize_time(x.data, (count + 2 * reach) * unit)

    def block(first: Any, steps: int) -> Any:
        start, span = (first - reach) * (first > reach), steps + 2 * reach
        lengths = x.xp.clip(x.lengths - start * unit, 0, span * unit)
        found = body(Track(slice_time(data, start * unit, span * unit), lengths, x.runtime))
        return jax.tree.map(
            lambda y: slice_time(y, (first - start) * (k := y.shape[-1] // span), steps * k), found
        )

    return map_blocks(x.runtime, block, count, size)
