"""Cutting a signal into frames, and adding frames back together."""

import numpy as np

from jaxdsp._core import checks, plain
from jaxdsp._core.audio import check_time_is_last
from jaxdsp._core.boundary import as_track, run
from jaxdsp._core.dtypes import Array, ArrayLike
from jaxdsp._core.framing import Framing, add_frames, checked_framing, cut_frames
from jaxdsp._core.padded import Kind
from jaxdsp._core.slicing import tiled
from jaxdsp._core.track import Track


def frame(x: Kind | ArrayLike, frame_length: int, hop_length: int) -> Kind:
    """Cuts whole frames, as `librosa.util.frame` does.

    Args:
        x: Shape `(..., samples)`. A clip shorter than a frame has none.
        frame_length: Samples in a frame.
        hop_length: The step between frames.

    Returns:
        Shape `(..., frame_length, frames)`.

    Example:
        >>> dsp.frame(jnp.arange(5), 3, 2).T
        Array([[0., 1., 2.],
               [2., 3., 4.]], dtype=float32)
    """
    track = as_track(x, complex_ok=True, symbolic_ok=True)
    framing = checked_framing(frame_length, hop_length, False, "constant")
    check_time_is_last(track, framing.size)
    checks.result_shape((*track.data.shape[:-1], framing.size, framing.count(track.size)))
    return run(_frame, track, framing=framing)


def overlap_add(frames: Kind | ArrayLike, hop_length: int) -> Kind:
    """Adds frames at steps of `hop_length`: the transpose of `frame`.

    Args:
        frames: Shape `(..., frame_length, frames)`.
        hop_length: The step between frames.

    Returns:
        Shape `(..., (frames - 1) * hop_length + frame_length)`.

    Example:
        >>> dsp.overlap_add(jnp.ones((3, 2)), 2)
        Array([1., 1., 2., 1., 1.], dtype=float32)
    """
    track = as_track(frames, "frames", rank=2, complex_ok=True)
    size = checks.integer("the length of frames", track.data.shape[-2])
    framing = Framing(size, checks.integer("hop_length", hop_length))
    checks.integer("the result's length", framing.span(track.size), 0)
    return run(_overlap_add, track, framing=framing)


def _frame(x: Track, *, framing: Framing) -> Track:
    size, hop, count = framing.size, framing.hop, framing.count(x.size)
    if x.runtime.threads and size % hop == 0 and count:
        # Transposing is what costs, so the signal is transposed before its frames repeat it.
        phases = np.ascontiguousarray(tiled(x.data, hop).swapaxes(-1, -2))
        runs = cut_frames(phases, count, 1, size // hop).swapaxes(-2, -3)
        frames: Array = plain.copied(runs).reshape(*x.data.shape[:-1], size, count)
    else:
        frames = cut_frames(x.data, size, hop, count).swapaxes(-1, -2)
    return x.with_data(frames, framing.count(x.lengths))


def _overlap_add(frames: Track, *, framing: Framing) -> Track:
    y = add_frames(frames.filled().swapaxes(-1, -2), framing.hop)
    return frames.with_data(y, framing.span(frames.lengths))
