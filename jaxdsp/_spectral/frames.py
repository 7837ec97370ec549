"""Cutting a signal into frames, and adding frames back together."""

import functools

import jax

from jaxdsp._core import checks
from jaxdsp._core.framing import Framing, add_frames, cut_frames
from jaxdsp._core.track import Signal, Track
from jaxdsp._core.windows import MAX_FFT


def frame(x: Signal, frame_length: int, hop_length: int) -> Signal:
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
    size, hop = (
        checks.integer("frame_length", frame_length, 1, MAX_FFT),
        checks.integer("hop_length", hop_length),
    )
    track, framing = Track.of(x, complex_ok=True), Framing(size, hop)
    checks.result_shape((*track.data.shape[:-1], size, framing.count(track.size)))
    return _frame(track, framing)


def overlap_add(frames: Signal, hop_length: int) -> Signal:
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
    track = Track.of(frames, "frames", rank=2, complex_ok=True)
    size = checks.integer("the length of frames", track.data.shape[-2])
    framing = Framing(size, checks.integer("hop_length", hop_length))
    checks.integer("the result's length", framing.span(track.size), 0)
    return _overlap_add(track, framing)


@functools.partial(jax.jit, static_argnums=1)
def _frame(x: Track, framing: Framing) -> Signal:
    frames = cut_frames(x.data, framing.size, framing.hop, framing.count(x.size))
    return x.with_data(frames.swapaxes(-1, -2), framing.count(x.lengths)).zeroed()


@functools.partial(jax.jit, static_argnums=1)
def _overlap_add(frames: Track, framing: Framing) -> Signal:
    y = add_frames(frames.filled().swapaxes(-1, -2), framing.hop)
    return frames.with_data(y, framing.span(frames.lengths)).signal()
