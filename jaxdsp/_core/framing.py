"""Where frames lie in a signal."""

import dataclasses
import functools

import jax
import jax.numpy as jnp

from jaxdsp._core.dtypes import Array
from jaxdsp._core.extension import extended
from jaxdsp._core.track import Track, resized

# Up to this overlap, frames are cut as slices, which compile to plain copies.
_MOST_SLICES = 32


def take_frames(data: Array, starts: Array, size: int) -> Array:
    """The runs of `size` steps that begin at each of `starts`, as `(..., count, size)`."""
    run = functools.partial(jax.lax.dynamic_slice_in_dim, data, slice_size=size, axis=-1)
    return jax.vmap(run, out_axes=-2)(starts)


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
        starts = hop * jnp.arange(count)[:, None]
        return jax.lax.scatter_add(silence, starts, frames, runs)[..., :span]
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
