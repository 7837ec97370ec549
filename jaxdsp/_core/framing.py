"""Where frames lie in a signal, and what stands beyond its ends."""

import dataclasses

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._core.track import Track, pad_time, resized, take_time

# The native kernels know these by position.
PAD_MODES = ("constant", "reflect", "symmetric", "edge")

# Up to this overlap, frames are cut as slices, which compile to plain copies.
_MOST_SLICES = 32


def source_positions(positions: Array, lengths: Array, mode: str) -> Array:
    """The sample that `numpy.pad` would put at each position, or -1 for a zero."""
    if mode == "constant":
        return jnp.where(positions < lengths, positions, -1)
    if mode == "edge":
        return jnp.minimum(jnp.maximum(positions, 0), lengths - 1)
    # Unsigned, because a period is twice the length and may pass the int32 range.
    repeat = int(mode == "symmetric")
    period = jnp.maximum(2 * (lengths - 1 + repeat).astype(np.uint32), 1)
    folded = jnp.where(positions < 0, -positions - repeat, positions).astype(np.uint32) % period
    source = jnp.minimum(folded, period - repeat - folded).astype(np.int32)
    return jnp.where(lengths > 0, source, -1)


def extended(x: Track, before: int, after: int, mode: str) -> Array:
    """Each row as `numpy.pad` extends it. Past that, a short row holds any of its values, or 0."""
    if mode == "constant":
        return pad_time(x.filled(), before, after)
    if x.stated is None and max(before, after) < x.size:
        return jnp.pad(x.data, [(0, 0)] * (x.data.ndim - 1) + [(before, after)], mode)
    # A CPU gathers well, and compiles one gather in half the time.
    forms = {"cpu": _gathered, "default": spliced}
    bound = {name: lambda x, fn=fn: fn(x, before, after, mode) for name, fn in forms.items()}
    return jax.lax.platform_dependent(x, **bound)


def _gathered(x: Track, before: int, after: int, mode: str) -> Array:
    positions = jnp.arange(-before, x.size + after, dtype=np.int32)
    return take_time(x.data, source_positions(positions, x.per_row(x.lengths)[..., None], mode))


def spliced(x: Track, before: int, after: int, mode: str) -> Array:
    """`extended`, with a gather only for the ends."""
    lengths = x.per_row(x.lengths)[..., None]
    ends = take_time(x.data, source_positions(outside(lengths, before, after), lengths, mode))
    return with_ends(x, ends, before)


def outside(lengths: Array, before: int, after: int) -> Array:
    """The positions just before each row and just after it, for lengths of shape `(..., 1)`."""
    steps = jnp.arange(-before, after, dtype=np.int32)
    return steps + jnp.where(steps < 0, 0, lengths)


def with_ends(x: Track, ends: Array, before: int) -> Array:
    """Each row's valid steps, placed after the first `before` of its `ends`; and then zeros."""
    head, tail = ends[..., :before], ends[..., before:]
    if x.stated is None:
        return jnp.concatenate([head, x.data, tail], axis=-1)
    place = jnp.vectorize(
        lambda row, part, first: jax.lax.dynamic_update_slice(row, part, (first,)),
        signature="(n),(m),()->(n)",
    )
    data = pad_time(x.filled(), before, tail.shape[-1]) + resized(head, x.size + ends.shape[-1])
    return place(data, tail, before + x.per_row(x.lengths))


def take_frames(data: Array, starts: Array, size: int) -> Array:
    """The runs of `size` steps that begin at each of `starts`, as `(..., count, size)`."""
    return jax.vmap(lambda first: jax.lax.dynamic_slice_in_dim(data, first, size, -1), 0, -2)(
        starts
    )


def cut_frames(data: Array, size: int, hop: int, count: int) -> Array:
    """Cuts `(..., time)` into `(..., count, size)`, with zeros past its end."""
    pieces = -(-size // hop)
    if pieces > _MOST_SLICES or hop > max(data.shape[-1], size):
        data = resized(data, max(count - 1, 0) * hop + size)
        return take_frames(data, hop * jnp.arange(count), size)
    blocks = count + pieces - 1
    hops = resized(data, blocks * hop).reshape(*data.shape[:-1], blocks, hop)
    return jnp.concatenate(
        [hops[..., i : i + count, : size - i * hop] for i in range(pieces)], axis=-1
    )


def add_frames(frames: Array, hop: int) -> Array:
    """Overlap-adds `(..., count, size)` into `(..., (count - 1) * hop + size)`."""
    *batch, count, size = frames.shape
    span, pieces = Framing(size, hop).span(count), -(-size // hop)
    if pieces > _MOST_SLICES or hop > span:
        silence, rank = jnp.zeros_like(frames, shape=(*batch, max(span, size))), len(batch)
        runs = jax.lax.ScatterDimensionNumbers((*range(rank), rank + 1), (), (rank,))
        return jax.lax.scatter_add(silence, hop * jnp.arange(count)[:, None], frames, runs)[
            ..., :span
        ]
    shifted = [
        jnp.pad(
            resized(frames[..., i * hop :], hop),
            [(0, 0)] * len(batch) + [(i, pieces - 1 - i), (0, 0)],
        )
        for i in range(pieces)
    ]
    return sum(shifted[1:], shifted[0]).reshape(*batch, (count + pieces - 1) * hop)[..., :span]


@dataclasses.dataclass(frozen=True)
class Framing:
    """Frames of `size` samples every `hop`, in a signal extended by `left` and `right` samples."""

    size: int
    hop: int
    left: int = 0
    right: int = 0
    mode: str = "constant"

    @property
    def bins(self) -> int:
        """The number of frequencies in a frame's one-sided spectrum."""
        return self.size // 2 + 1

    def count(self, length: Array) -> Array:
        """The number of whole frames, for an int or an array of lengths."""
        count = (length + (self.left + self.right - self.size)) // self.hop + 1
        return count * (count > 0)

    def span(self, count: Array) -> Array:
        """The length of the shortest signal with `count` frames, for an int or an array."""
        span = (count - 1) * self.hop + (self.size - self.left - self.right)
        return span * ((count > 0) & (span > 0))

    def extend(self, x: Track, count: int) -> Array:
        """The samples that the first `count` frames span, and at least one frame's."""
        span = max(count - 1, 0) * self.hop + self.size
        after = max(span - self.left - x.size, self.right, 0)
        data = extended(x, max(self.left, 0), after, self.mode)
        return resized(data[..., max(-self.left, 0) :], span)

    def cut(self, x: Track, count: int) -> Array:
        """The first `count` frames, as `(..., count, size)`."""
        return cut_frames(self.extend(x, count), self.size, self.hop, count)
