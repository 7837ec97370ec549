"""Removing silence from both ends of a clip."""

from typing import Any, Literal, overload

import jax
import numpy as np

from jaxdsp._analysis.levels import frame_power
from jaxdsp._core import checks
from jaxdsp._core.boundary import as_track, run
from jaxdsp._core.dtypes import Array
from jaxdsp._core.framing import Framing, checked_framing
from jaxdsp._core.padded import Padded, Signal
from jaxdsp._core.slicing import take_run
from jaxdsp._core.track import Track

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
        frame_length: This and `hop_length` are as for `rms`.
        channels: Whether a plain array is `(..., channels, samples)`, and they are cut together.
        return_index: Whether also to return where each clip started and ended, `(..., 2)`.

    Returns:
        A `Padded` with the shape of `x`, so that it can be jitted.

    Example:
        >>> dsp.trim(jnp.array([0, 0, 0, 3, 4, 0]), frame_length=1, hop_length=1).unpad()
        [array([3., 4.], dtype=float32)]
    """
    track = as_track(x)
    framing = checked_framing(frame_length, hop_length, True, "constant")
    ratio = 10 ** (-checks.number("top_db", top_db, 0) / 10)
    level = None if ref is None else max(checks.positive("ref", ref) ** 2, _LEAST_POWER)
    rank, indexed = track.example_rank(channels), checks.flag("return_index", return_index)
    return run(_trim, track, ratio, level, framing=framing, rank=rank, indexed=indexed)


def _trim(
    x: Track, ratio: float, level: float | None, *, framing: Framing, rank: int, indexed: bool
) -> Track | tuple[Track, Array]:
    xp, x = x.xp, x.padded(rank)
    frames = frame_power(x.with_data(x.runtime.stop_gradient(x.data)), framing)
    power = frames.filled().max(tuple(range(rank, x.data.ndim - 1)), initial=_LEAST_POWER)
    peak = power.max(-1, keepdims=True, initial=0) if level is None else level
    heard = ~(power <= ratio * peak) & frames.with_data(power).mask
    starts = framing.hop * xp.arange(frames.size, dtype=np.int32)
    end = xp.minimum(xp.where(heard, starts + framing.hop, 0).max(-1, initial=0), x.lengths)
    start = xp.minimum(xp.where(heard, starts, x.size).min(-1, initial=x.size), end)
    y = x.with_data(take_run(x.data, x.per_row(start), x.size), end - start)
    return (y, xp.stack([start, end], -1)) if indexed else y
