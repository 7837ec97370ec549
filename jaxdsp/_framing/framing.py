"""Where frames lie in a signal."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any, Literal

import jax
import jax.numpy as jnp
import numpy as np
from jax.core import max_dim
from numpy.lib.stride_tricks import as_strided

from jaxdsp._boundary import Track
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, Count
from jaxdsp._core.memory import aligned_copy
from jaxdsp._core.products import add_all
from jaxdsp._core.recording import recorded_whole
from jaxdsp._core.shapes import is_symbolic, nominal_size
from jaxdsp._core.slicing import resize_time, split_time
from jaxdsp._framing.blocks import block_size, map_blocks, scan_blocks, slice_time
from jaxdsp._framing.extension import PadMode, extend_ends
from jaxdsp._runtime import Runtime

# Up to this overlap, frames are cut as slices, which compile to plain copies.
_MOST_SLICES = 32
MAX_FFT = 2**22

Center = bool | Literal["same"]


def take_frames(data: Array, starts: Array, size: int) -> Array:
    """The runs of `size` steps that begin at each of `starts`, as `(..., count, size)`."""
    run = functools.partial(jax.lax.dynamic_slice_in_dim, data, slice_size=size, axis=-1)
    return jax.vmap(run, out_axes=-2)(starts)


@recorded_whole
def cut_frames(data: Array, size: int, hop: int, count: int) -> Array:
    """Cuts `(..., time)` into `(..., count, size)`, with zeros past its end."""
    if isinstance(data, np.ndarray):
        data = np.asarray(resize_time(data, max(count - 1, 0) * hop + size))
        shape, (*outer, step) = (*data.shape[:-1], count, size), data.strides
        return as_strided(data, shape, (*outer, hop * step, step), writeable=False)
    pieces = -(-size // hop)
    if pieces > _MOST_SLICES or hop > max(nominal_size(data.shape[-1:]), size):
        data = resize_time(data, max_dim(count - 1, 0) * hop + size)
        return take_frames(data, hop * jnp.arange(count), size)
    blocks = count + pieces - 1
    hops = resize_time(data, blocks * hop).reshape(*data.shape[:-1], blocks, hop)
    return jnp.concatenate(
        [hops[..., i : i + count, : size - i * hop] for i in range(pieces)], axis=-1
    )


@recorded_whole
def cut_columns(data: Array, size: int, hop: int, count: int) -> Array:
    """`cut_frames`, transposed to `(..., size, count)`."""
    if not isinstance(data, np.ndarray) or size % hop or not count:
        return cut_frames(data, size, hop, count).swapaxes(-1, -2)
    # Transposing is what costs, so the signal is transposed before its frames repeat it.
    phases = np.ascontiguousarray(split_time(data, hop).swapaxes(-1, -2))
    runs = cut_frames(phases, count, 1, size // hop).swapaxes(-2, -3)
    return aligned_copy(runs).reshape(*data.shape[:-1], size, count)


def map_frames(fn: Callable[[Array], Array], frames: Array) -> Array:
    """Applies a function that keeps its argument's shape to each of `(..., count, size)`."""
    if not isinstance(frames, np.ndarray):
        return jax.vmap(fn, -2, -2)(frames)
    return np.stack([*map(fn, np.moveaxis(frames, -2, 0))], -2) if frames.size else frames


@recorded_whole
def add_frames(frames: Array, hop: int) -> Array:
    """Overlap-adds `(..., count, size)` into `(..., (count - 1) * hop + size)`."""
    *batch, count, size = frames.shape
    span, pieces = Framing(size, hop).span(count), -(-size // hop)
    if isinstance(frames, np.ndarray):
        return _add_numpy_frames(frames, hop, span)
    if pieces > _MOST_SLICES or hop > span:
        silence, rank = jnp.zeros_like(frames, shape=(*batch, max(span, size))), len(batch)
        runs = jax.lax.ScatterDimensionNumbers((*range(rank), rank + 1), (), (rank,))
        starts = hop * jnp.arange(count)[:, None]
        return jax.lax.scatter_add(silence, starts, frames, runs)[..., :span]
    shifted = [
        jnp.pad(
            resize_time(frames[..., i * hop :], hop),
            [(0, 0)] * len(batch) + [(i, pieces - 1 - i), (0, 0)],
        )
        for i in range(pieces)
    ]
    return add_all(shifted).reshape(*batch, (count + pieces - 1) * hop)[..., :span]


def _add_numpy_frames(frames: np.ndarray, hop: int, span: int) -> np.ndarray:
    """Adds frame by frame, or a hop of every frame at a time: whichever takes fewer steps."""
    *batch, count, size = frames.shape
    y = np.zeros((*batch, span), frames.dtype)
    if count * hop <= size:
        for t in range(count):
            y[..., t * hop : t * hop + size] += frames[..., t, :]
        return y
    places = as_strided(y, frames.shape, (*y.strides[:-1], hop * y.itemsize, y.itemsize))
    for first in range(0, size, hop):
        places[..., first : first + hop] += frames[..., first : first + hop]
    return y


@dataclasses.dataclass(frozen=True)
class Framing:
    """Frames of `size` samples every `hop`, in a signal extended by `left` and `right` samples."""

    size: int
    hop: int
    left: int = 0
    right: int = 0
    mode: PadMode = "constant"

    @property
    def bins(self) -> int:
        """The number of frequencies in a frame's one-sided spectrum."""
        return self.size // 2 + 1

    def count(self, length: Count) -> Count:
        """The number of whole frames, for an int or an array of lengths."""
        count: Any = (length + (self.left + self.right - self.size)) // self.hop + 1
        count = max_dim(count, 0) if is_symbolic(count) else count * (count > 0)
        return count

    def span(self, count: Count) -> Count:
        """The length of the shortest signal with `count` frames, for an int or an array."""
        span = (count - 1) * self.hop + (self.size - self.left - self.right)
        return span * ((count > 0) & (span > 0))

    def extend(self, x: Track, count: int) -> Array:
        """The samples that the first `count` frames span, and at least one frame's."""
        span = max_dim(count - 1, 0) * self.hop + self.size
        # A symbolic length may be too short for even one frame.
        short = self.size if is_symbolic(x.size) else span - self.left - x.size
        after = max(short, self.right, 0)
        data = extend_ends(x, max(self.left, 0), after, self.mode)
        return resize_time(data[..., max(-self.left, 0) :], span)

    def cut(self, x: Track, count: int) -> Array:
        """The first `count` frames, as `(..., count, size)`."""
        return cut_frames(self.extend(x, count), self.size, self.hop, count)

    def map_blocks(
        self,
        x: Track,
        compute: Callable[[Array, Any, int], Any],
        axis: int = -1,
        many_passes: bool = False,
    ) -> Any:
        """Joins along `axis` what `compute(samples, first, count)` gives for each run of frames."""
        samples = self.extend(x, count := self.count(x.size))
        size = block_size(x.runtime, (*x.data.shape[:-1], count), self.size, many_passes)
        if size == count:
            return compute(samples, 0, count)

        def block(first: Any, steps: int) -> Any:
            span = (steps - 1) * self.hop + self.size
            return compute(slice_time(samples, first * self.hop, span), first, steps)

        return map_blocks(x.runtime, block, count, size, axis)

    def overlap_add_blocks(
        self,
        runtime: Runtime,
        compute: Callable[..., tuple[Array, Any]],
        state: Any,
        count: int,
        size: int,
    ) -> Array:
        """`scan_blocks`, for blocks of frames that `compute` overlap-adds."""

        def block(first: Any, steps: int, carried: Any) -> tuple[Array, Any]:
            y, state = compute(first, steps, carried[0])
            y = resize_time(y, steps * self.hop + self.size)
            y = y if carried[1] is None else y + resize_time(carried[1], y.shape[-1])
            return y[..., : -self.size], (state, y[..., -self.size :])

        if size == count:
            return compute(0, count, state)[0]
        y, (_, tail) = scan_blocks(runtime, block, (state, None), count, size)
        return runtime.xp.concatenate([y, tail], -1)


def checked_framing(
    frame_length: int, hop_length: int, center: Center, pad_mode: PadMode
) -> Framing:
    """The framing that librosa's arguments describe, or for "same" one frame for each whole hop."""
    size = checks.integer("frame_length", frame_length, 1, MAX_FFT)
    hop = checks.integer("hop_length", hop_length)
    mode = checks.choice("pad_mode", pad_mode, PadMode)
    if isinstance(center, str) and center == "same":
        spare = size - checks.integer('hop_length, with center="same",', hop, 1, size)
        return Framing(size, hop, spare // 2, spare - spare // 2, mode)
    margin = size // 2 if checks.flag("center", center, ', or "same"') else 0
    return Framing(size, hop, margin, margin, mode)
