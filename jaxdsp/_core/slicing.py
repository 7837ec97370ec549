"""Cropping, extending and picking along the last axis."""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array, namespace
from jaxdsp._core.memory import aligned_empty
from jaxdsp._core.products import add_all
from jaxdsp._core.recording import Recorded, recorded_whole
from jaxdsp._core.shapes import is_symbolic


def resize_time(data: Array, size: int) -> Array:
    """Crops the last axis to `size`, or extends it with zeros."""
    missing = size - data.shape[-1]
    if is_symbolic(missing):
        edges: list[Any] = [(0, 0, 0)] * (data.ndim - 1) + [(0, missing, 0)]
        return jax.lax.pad(data, np.zeros((), data.dtype), edges)
    return data[..., :size] if missing <= 0 else pad_time(data, 0, missing)


def split_time(data: Array, size: int) -> Array:
    """Cuts the last axis into `(count, size)`, and completes the last tile with zeros."""
    count = -(-data.shape[-1] // size)
    return resize_time(data, count * size).reshape(*data.shape[:-1], count, size)


@recorded_whole
def pad_time(data: Array, before: int, after: int) -> Array:
    """Adds zeros at both ends of the last axis."""
    if namespace(data) is jnp:
        return jnp.pad(data, [(0, 0)] * (data.ndim - 1) + [(before, after)])
    *batch, size = data.shape
    result = aligned_empty((*batch, before + size + after), data.dtype)
    result[..., :before] = result[..., before + size :] = 0
    result[..., before : before + size] = data
    return result


@recorded_whole
def stack_arrays(*arrays: Array) -> Array:
    """Joins arrays of one shape along a new first axis."""
    if namespace(*arrays) is jnp:
        return jnp.stack(arrays)
    result = aligned_empty((len(arrays), *arrays[0].shape), np.result_type(*arrays))
    return np.stack(arrays, out=result)


@recorded_whole
def stack_resized(a: Array, b: Array, size: int) -> Array:
    """Stacks two arrays that are extended with zeros to `size`. NumPy does it in one copy."""
    if namespace(a, b) is jnp:
        return jnp.stack([resize_time(a, size), resize_time(b, size)])
    both = np.empty((2, *a.shape[:-1], size), a.dtype)
    for place, v in zip(both, (a, b), strict=True):
        place[..., : v.shape[-1]], place[..., v.shape[-1] :] = v, 0
    return both


def shift_time(data: Array, steps: int) -> Array:
    """Shifts the last axis later by `steps`, or earlier if that is negative, filling with zeros."""
    size = data.shape[-1]
    if steps > 0 and namespace(data) is np:
        return pad_time(data[..., : max(size - steps, 0)], min(steps, size), 0)
    return resize_time(pad_time(data, steps, 0) if steps > 0 else data[..., -steps:], size)


def last_chosen_step(chosen: Array, before: int) -> Array:
    """For each step, the last one up to it that is chosen; or `before`, which is at most 0."""
    xp = namespace(chosen)
    steps = xp.where(chosen, xp.arange(chosen.shape[-1], dtype=np.int32), before)
    return np.maximum.accumulate(steps, -1) if xp is np else jax.lax.cummax(steps, steps.ndim - 1)


def add_to_start(data: Array, start: Array) -> Array:
    """Adds to the first steps. In NumPy this may write to `data`, which the caller must own."""
    if isinstance(data, np.ndarray) and start.size == start.shape[-1] and start.ndim <= data.ndim:
        data[..., : start.shape[-1]] += start[..., : data.shape[-1]]
        return data
    return data + resize_time(start, data.shape[-1])


def take_run(data: Array, start: Array, size: int) -> Array:
    """Each row's `size` steps from `start >= 0` on, with zero past the end. Rows broadcast."""
    if namespace(data, start) is np:
        if np.ndim(start) or type(start) is Recorded:
            return _take_numpy_runs(data, start, size)
        run = data[..., int(start) : int(start) + size]
        return run if run.shape[-1] == size else resize_time(run, size)
    of_rows = jnp.vectorize(
        lambda row, first: jax.lax.dynamic_slice_in_dim(row, first, size), signature="(n),()->(m)"
    )
    return of_rows(pad_time(data, 0, size), start)


@recorded_whole
def _take_numpy_runs(data: Array, start: Array, size: int) -> np.ndarray:
    batch = np.broadcast_shapes(data.shape[:-1], np.shape(start))
    data = np.broadcast_to(data, batch + data.shape[-1:])
    result = aligned_empty((*batch, size), data.dtype)
    for row, first in np.ndenumerate(np.broadcast_to(start, batch)):
        part = data[row][int(first) : int(first) + size]
        result[row][: len(part)], result[row][len(part) :] = part, 0
    return result


@recorded_whole
def take_time(data: Array, positions: Array) -> Array:
    """Picks steps by position, with zero outside the array. Leading axes broadcast.

    This is a gather, which is slow on accelerators: for more than a few steps, use `take_run`.
    """
    rank, size, xp = max(data.ndim, positions.ndim), data.shape[-1], namespace(data, positions)
    data = resize_time(data, jax.core.max_dim(size, 1))
    data, positions = (v[(None,) * (rank - v.ndim)] for v in (data, positions))
    if xp is jnp:
        data, positions = _sharded_alike(data, positions, 1)
    if xp is np and positions.size == positions.shape[-1]:
        taken = data.take(positions.reshape(-1), -1, mode="clip")
    else:
        taken = xp.take_along_axis(data, xp.clip(positions, 0, data.shape[-1] - 1), axis=-1)
    return xp.where((positions >= 0) & (positions < size), taken, 0)


@recorded_whole
def take_within(data: Array, positions: Array) -> Array:
    """`take_time`, where positions outside the array may give any value. NumPy does that faster."""
    if namespace(data, positions) is np and positions.ndim == 1 and data.shape[-1]:
        return data.take(positions, -1, mode="clip")
    return take_time(data, positions)


@recorded_whole
def take_rows(data: Array, numbers: Array) -> Array:
    """Picks from `(..., rows, size)` the whole rows `(..., count)`. Leading axes are the same."""
    if namespace(data, numbers) is jnp:
        return jnp.take_along_axis(*_sharded_alike(data, numbers[..., None], 2), -2, mode="clip")
    *batch, rows, size = data.shape
    firsts = rows * np.arange(count := math.prod(batch)).reshape(*batch, 1)
    return data.reshape(count * rows, size).take(numbers + firsts, 0)


def take_looped(rows: Array, chosen: Array, starts: Array, periods: Array, size: int) -> Array:
    """`size` steps of each `chosen` row from its start on, going round its first `period` steps."""
    if namespace(rows, chosen) is jnp:
        return rows[chosen[..., None], (starts[..., None] + jnp.arange(size)) % periods[..., None]]
    result = np.empty((*starts.shape, size), rows.dtype)
    for i, start in np.ndenumerate(starts):
        loop = rows[chosen[i], : periods[i]]
        head = loop[start : start + size]
        result[i][: len(head)] = head
        result[i][len(head) :] = np.resize(loop[:size], size - len(head))
    return result


def _sharded_alike(data: Array, positions: Array, core: int) -> tuple[Array, Array]:
    """A gather needs explicitly sharded leading axes on both sides."""
    if _is_sharded(data) == _is_sharded(positions):
        return data, positions
    corner: Any = (..., *[slice(1)] * core)
    rows = add_all(jnp.zeros_like(v[corner], np.int32) for v in (data, positions))
    return data + rows.astype(data.dtype), positions + rows


def _is_sharded(array: Array) -> bool:
    return any(jax.typeof(array).sharding.spec)
