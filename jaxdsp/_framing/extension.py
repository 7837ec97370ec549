"""What stands beyond the ends of a signal."""

from typing import Any, Literal

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._boundary import Track
from jaxdsp._core.dtypes import Array, namespace
from jaxdsp._core.shapes import nominal_size
from jaxdsp._core.slicing import pad_time, resize_time, take_time

# The native kernels know these by position.
PadMode = Literal["constant", "reflect", "symmetric", "edge"]
# Those modes, and the others of `scipy.signal.upfirdn`.
Continuation = Literal[PadMode, "wrap", "smooth", "line", "antisymmetric", "antireflect"]


def source_positions(positions: Array, lengths: Array, mode: PadMode) -> Array:
    """The sample that `numpy.pad` would put at each position, or -1 for a zero."""
    xp = namespace(positions, lengths)
    if mode == "constant":
        return xp.where(positions < lengths, positions, -1)
    if mode == "edge":
        return xp.minimum(xp.maximum(positions, 0), lengths - 1)
    # Unsigned, because a period is twice the length and may pass the int32 range.
    repeat = int(mode == "symmetric")
    period = xp.maximum(2 * (lengths - 1 + repeat).astype(np.uint32), 1)
    phase = xp.where(positions < 0, -positions - repeat, positions).astype(np.uint32) % period
    source = xp.minimum(phase, period - repeat - phase).astype(np.int32)
    return xp.where(lengths > 0, source, -1)


def extend_ends(x: Track, before: int, after: int, mode: PadMode) -> Array:
    """Each row as `numpy.pad` extends it. Past that, a short row holds any of its values, or 0."""
    if mode == "constant":
        return pad_time(x.fill_padding(), before, after)
    if isinstance(x.data, np.ndarray):
        return _gather_ends(x, before, after, mode)
    # A CPU gathers well, and compiles one gather in half the time.
    forms = {"cpu": _gather_all, "default": splice_ends}
    bound = {name: lambda x, fn=fn: fn(x, before, after, mode) for name, fn in forms.items()}
    return jax.lax.platform_dependent(x, **bound)


def _gather_all(x: Track, before: int, after: int, mode: PadMode) -> Array:
    positions = jnp.arange(-before, x.size + after, dtype=np.int32)
    return take_time(x.data, source_positions(positions, x.row_lengths[..., None], mode))


def splice_ends(x: Track, before: int, after: int, mode: PadMode) -> Array:
    """`extend_ends`, with a gather at most for the ends."""
    # `jnp.pad`'s "edge" fails under explicit sharding.
    if not x.is_padded and mode != "edge" and max(before, after) < nominal_size([x.size]):
        return jnp.pad(x.data, [(0, 0)] * (x.data.ndim - 1) + [(before, after)], mode)
    return _gather_ends(x, before, after, mode)


def _gather_ends(x: Track, before: int, after: int, mode: PadMode) -> Array:
    ends = source_positions(positions_outside(x, before, after), x.row_lengths[..., None], mode)
    return with_ends(x, take_time(x.data, ends), before)


def extrapolate(x: Track, before: int, after: int, mode: Continuation, cval: Any = 0) -> Track:
    """Each row, made longer at both ends. A "constant" is `cval`."""
    ends = values_outside(x, positions_outside(x, before, after), mode, cval)
    ends = x.xp.broadcast_to(ends, (*x.data.shape[:-1], before + after)).astype(x.dtype)
    return x.with_data(with_ends(x, ends, before), x.lengths + before + after, zeroed=True)


def values_outside(x: Track, positions: Array, mode: Continuation, cval: Any) -> Array:
    """What the mode puts at those positions, as an array that broadcasts with the rows."""
    xp, lengths = x.xp, x.row_lengths[..., None]
    count, last = xp.maximum(lengths, 1), xp.maximum(lengths - 1, 0)

    def at(places: Array) -> Array:
        return take_time(x.data, xp.where(places < lengths, places, -1))

    if mode == "constant":
        return xp.asarray(cval)
    if mode == "wrap":
        return at(positions % count)
    if mode == "antisymmetric":
        mirrored = at(source_positions(positions, lengths, "symmetric"))
        return xp.where(positions // count % 2 == 1, -mirrored, mirrored)
    if mode == "reflect" or mode == "symmetric" or mode == "edge":
        return at(source_positions(positions, lengths, mode))
    start, end = at(0 * last), at(last)
    if mode == "antireflect":
        # Two reflections through the ends repeat the signal, raised by twice its rise.
        periods, phase = xp.divmod(positions, xp.maximum(2 * last, 1))
        values = xp.where(phase <= last, at(phase), 2 * end - at(2 * last - phase))
        return values + 2 * periods.astype(x.dtype) * (end - start)
    if mode == "line":
        slope = (end - start) / xp.maximum(last, 1).astype(x.dtype)
    else:
        first_step, last_step = at(xp.minimum(last, 1)) - start, end - at(xp.maximum(last - 1, 0))
        slope = xp.where(positions < 0, first_step, last_step)
    distance = (positions - xp.clip(positions, 0, last)).astype(x.dtype)
    return xp.where(positions < 0, start, end) + distance * slope


def positions_outside(x: Track, before: int, after: int) -> Array:
    """The positions just before each row and just after it."""
    steps = x.xp.arange(-before, after, dtype=np.int32)
    return steps + x.xp.where(steps < 0, 0, x.row_lengths[..., None])


def with_ends(x: Track, ends: Array, before: int) -> Array:
    """Each row's valid steps, placed after the first `before` of its `ends`; and then zeros."""
    head, tail = ends[..., :before], ends[..., before:]
    if not x.is_padded:
        return x.xp.concatenate([head, x.data, tail], axis=-1)
    data, start = pad_time(x.fill_padding(), before, tail.shape[-1]), before + x.row_lengths
    if isinstance(data, np.ndarray):
        data[..., :before] = head
        np.put_along_axis(data, np.add.outer(start, np.arange(tail.shape[-1])), tail, -1)
        return data
    place = jnp.vectorize(
        lambda row, part, first: jax.lax.dynamic_update_slice(row, part, (first,)),
        signature="(n),(m),()->(n)",
    )
    return place(data + resize_time(head, data.shape[-1]), tail, start)


def replace_ends(x: Track, head: Any, tail: Any) -> Array:
    """Each row with other first and last steps. NumPy may write to `x`, which the caller owns."""
    before, end = head.shape[-1], x.size - tail.shape[-1]
    if isinstance(x.data, np.ndarray) and not x.is_padded:
        x.data[..., :before], x.data[..., end:] = head, tail
        return x.data
    middle = x.with_data(x.data[..., before:end], x.lengths - before - tail.shape[-1])
    return with_ends(middle, x.xp.concatenate([head, tail], axis=-1), before)
