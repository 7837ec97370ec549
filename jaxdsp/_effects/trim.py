"""Finding the silence in a clip: at its ends, or anywhere."""

from typing import Any, Literal, overload

import jax
import numpy as np

from jaxdsp._analysis.events import list_frames
from jaxdsp._analysis.levels import frame_power
from jaxdsp._boundary import Padded, Signal, Track, as_track, check_time_is_last, replayable, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array
from jaxdsp._core.safe_math import peak_or_nan
from jaxdsp._core.slicing import pad_time, resize_time, shift_time, take_run
from jaxdsp._framing.framing import Framing, checked_framing

_LEAST_POWER = 1e-10


@overload
def trim(
    x: Signal,
    *,
    top_db: float = ...,
    ref: float | None = ...,
    frame_length: int = ...,
    hop_length: int = ...,
    channels: bool = ...,
    return_index: Literal[False] = ...,
) -> Padded: ...
@overload
def trim(
    x: Signal,
    *,
    top_db: float = ...,
    ref: float | None = ...,
    frame_length: int = ...,
    hop_length: int = ...,
    channels: bool = ...,
    return_index: Literal[True],
) -> tuple[Padded, jax.Array]: ...
@replayable
def trim(
    x: Signal,
    *,
    top_db: float = 60.0,
    ref: float | None = None,
    frame_length: int = 2048,
    hop_length: int = 512,
    channels: bool = False,
    return_index: bool = False,
) -> Any:
    """Removes leading and trailing silence, at librosa's positions.

    Args:
        x: Shape `(..., samples)`. Rows that share a length in a `Padded` are cut together.
        top_db: A frame this far below `ref` is silent.
        ref: An amplitude; by default the clip's highest `rms`, so that a clip of zeros is kept.
        frame_length: The samples over which each level is measured.
        hop_length: The step between frames, in samples.
        channels: Whether a plain array is `(..., channels, samples)`, and they are cut together.
        return_index: Whether also to return where each clip started and ended, `(..., 2)`.

    Returns:
        A `Padded` with the shape of `x`, so that it can be jitted.

    See Also:
        `split` also finds the silence within a clip.

    Example:
        >>> dsp.trim(jnp.array([0, 0, 0, 3, 4, 0]), frame_length=1, hop_length=1).unpad()
        [array([3., 4.], dtype=float32)]
    """
    track, (ratio, level) = as_track(x), _checked_silence(top_db, ref)
    framing = checked_framing(frame_length, hop_length, True, "constant")
    check_time_is_last(track, framing.size)
    rank, indexed = track.example_rank(channels), checks.flag("return_index", return_index)
    return run(_trim, track, ratio, level, framing=framing, rank=rank, indexed=indexed)


@replayable
def split(
    x: Signal,
    *,
    top_db: float = 60.0,
    ref: float | None = None,
    frame_length: int = 2048,
    hop_length: int = 512,
    channels: bool = False,
) -> Padded:
    """The intervals that are not silent, at librosa's positions.

    Args:
        x: Shape `(..., samples)`. Rows that share a length in a `Padded` share their intervals.
        top_db: A frame this far below `ref` is silent.
        ref: An amplitude; by default the clip's highest `rms`, so that a clip of zeros is kept.
        frame_length: The samples over which each level is measured.
        hop_length: The step between frames, in samples.
        channels: Whether a plain array is `(..., channels, samples)`, and they share their
            intervals.

    Returns:
        A `Padded` list of int32 samples for each clip, `(..., 2, intervals)`: where each starts,
        and where it has ended. A frame with a NaN counts as sound; without a `ref`, all then do.

    See Also:
        `trim` cuts the silence off both ends.

    Example:
        >>> dsp.split(jnp.array([0, 3, 0, 0, 4, 5]), frame_length=1, hop_length=1).unpad()[0].T
        array([[1, 2],
               [4, 6]], dtype=int32)
    """
    track, silence = as_track(x), _checked_silence(top_db, ref)
    framing = checked_framing(frame_length, hop_length, True, "constant")
    check_time_is_last(track, framing.size)
    return run(_split, track, *silence, framing=framing, rank=track.example_rank(channels))


def _checked_silence(top_db: float, ref: float | None) -> tuple[float, float | None]:
    """The share of a power that is silent, and that power if it is given."""
    ratio = 10 ** (-checks.number("top_db", top_db, 0) / 10)
    return ratio, None if ref is None else max(checks.positive("ref", ref) ** 2, _LEAST_POWER)


def _frames_with_sound(x: Track, ratio: float, level: float | None, framing: Framing) -> Array:
    """For each clip, whether each frame is valid and has sound in any channel."""
    frames = frame_power(x.with_data(x.runtime.stop_gradient(x.data)), framing)
    channels = tuple(range(x.clip_rank, x.data.ndim - 1))
    power = x.xp.maximum(
        peak_or_nan(frames.fill_padding(), channels).squeeze(channels), _LEAST_POWER
    )
    peak = peak_or_nan(power, (-1,)) if level is None else level
    return ~(power <= ratio * peak) & frames.with_data(power).mask


def _trim(
    x: Track, ratio: float, level: float | None, *, framing: Framing, rank: int, indexed: bool
) -> Track | tuple[Track, Array]:
    xp, x = x.xp, x.with_length_rank(rank)
    has_sound = _frames_with_sound(x, ratio, level, framing)
    starts = framing.hop * xp.arange(has_sound.shape[-1], dtype=np.int32)
    end = xp.minimum(xp.where(has_sound, starts + framing.hop, 0).max(-1, initial=0), x.lengths)
    start = xp.minimum(xp.where(has_sound, starts, x.size).min(-1, initial=x.size), end)
    y = x.with_data(take_run(x.data, x.per_row(start), x.size), end - start)
    return (y, xp.stack([start, end], -1)) if indexed else y


def _split(x: Track, ratio: float, level: float | None, *, framing: Framing, rank: int) -> Track:
    xp, x = x.xp, x.with_length_rank(rank)
    has_sound = _frames_with_sound(x, ratio, level, framing) & (x.lengths[..., None] > 0)
    has_sound = pad_time(has_sound, 0, 1)
    edges = list_frames(x.unpadded_like(has_sound), has_sound != shift_time(has_sound, 1))
    samples = xp.minimum(
        framing.hop * resize_time(edges.data, edges.size // 2 * 2), x.lengths[..., None]
    )
    return edges.with_data(
        xp.stack([samples[..., ::2], samples[..., 1::2]], -2), edges.lengths // 2
    )
