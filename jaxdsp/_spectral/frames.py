"""Cutting a signal into frames, and adding frames back together."""

from jaxdsp._boundary import Kind, Track, as_track, check_time_is_last, replayable, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import ArrayLike
from jaxdsp._framing.framing import Framing, add_frames, checked_framing, cut_columns


@replayable
def frame(x: Kind | ArrayLike, frame_length: int, hop_length: int) -> Kind:
    """Cuts whole frames, as `librosa.util.frame` does.

    Args:
        x: Shape `(..., samples)`. A clip shorter than a frame has none.
        frame_length: Samples in a frame.
        hop_length: The step between frames.

    Returns:
        Shape `(..., frame_length, frames)`.

    See Also:
        `overlap_add` is its transpose, and `stft` also windows and transforms the frames.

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


@replayable
def overlap_add(frames: Kind | ArrayLike, hop_length: int) -> Kind:
    """Adds frames at steps of `hop_length`: the transpose of `frame`.

    Args:
        frames: Shape `(..., frame_length, frames)`.
        hop_length: The step between frames.

    Returns:
        Shape `(..., (frames - 1) * hop_length + frame_length)`.

    See Also:
        `frame` cuts a signal into frames.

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
    frames = cut_columns(x.data, framing.size, framing.hop, framing.count(x.size))
    return x.with_data(frames, framing.count(x.lengths))


def _overlap_add(frames: Track, *, framing: Framing) -> Track:
    y = add_frames(frames.fill_padding().swapaxes(-1, -2), framing.hop)
    return frames.with_data(y, framing.span(frames.lengths))
