"""Onsets as peaks of their envelope (Böck, Krebs and Schedl, 2012)."""

import math
from typing import NamedTuple

import numpy as np

from jaxdsp._analysis.events import (
    FrameUnits,
    Units,
    checked_units,
    in_callers_units,
    keep_events,
    list_frames,
)
from jaxdsp._analysis.onset import Flux, checked_onsets, onset_envelope_of
from jaxdsp._boundary import Padded, Signal, Track, replayable, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array
from jaxdsp._core.slicing import last_chosen_step, shift_time, take_time
from jaxdsp._ops.correlate.op import correlate
from jaxdsp._ops.peaks.op import spaced


class _PickingWindows(NamedTuple):
    pre_max: int
    post_max: int
    pre_avg: int
    post_avg: int
    wait: int


@replayable
def onset_detect(
    x: Signal | None = None,
    sample_rate: float | None = None,
    hop_length: int = 512,
    *,
    onset_envelope: Signal | None = None,
    backtrack: bool = False,
    units: Units = "frames",
    normalize: bool = True,
    pre_max: float | None = None,
    post_max: float | None = None,
    pre_avg: float | None = None,
    post_avg: float | None = None,
    delta: float = 0.07,
    wait: float | None = None,
) -> Padded:
    """Where notes begin, with librosa's values.

    Frame `n` is an onset if it is the highest of `[n - pre_max, n + post_max)`, is `delta` above
    the mean of `[n - pre_avg, n + post_avg)`, and comes more than `wait` frames after the last.

    Args:
        x: Shape `(..., samples)`.
        sample_rate: In Hz.
        hop_length: The step between frames.
        onset_envelope: Shape `(..., frames)`, in place of `x` and its `onset_strength`.
        backtrack: Whether to move each onset back to the envelope's last minimum.
        units: "frames" or "samples", in int32, or "time" in seconds.
        normalize: Whether to scale the envelope from 0 to 1 first.
        pre_max: The frames before `n` that it must top; by default those in 30 ms.
        post_max: The frames from `n` on that it must top; by default 1.
        pre_avg: The frames before `n` in the mean; by default those in 100 ms.
        post_avg: The frames from `n` on in the mean; by default one more than those in 100 ms.
        delta: How far above that mean an onset must be.
        wait: The frames to skip after an onset; by default those in 30 ms.

    Returns:
        A `Padded` list for each row, `(..., frames)`. Where the input has a NaN, the list is one
        NaN, or one -1.

    See Also:
        `onset_strength` gives the envelope, and `beat_track` keeps only a regular pulse.

    References:
        S. Böck, F. Krebs and M. Schedl, "Evaluating the online capabilities of onset detection
        methods", 2012.

    Example:
        >>> clicks = jnp.zeros(22050).at[jnp.array([5120, 15360])].set(1)
        >>> dsp.onset_detect(clicks, 22050).unpad()
        [array([11, 31], dtype=int32)]
    """
    clock = checked_units(sample_rate, hop_length, units)
    operands = *checked_onsets(x, onset_envelope, clock), checks.number("delta", delta, 0)
    brief, long = (seconds * clock.sample_rate // clock.hop for seconds in (0.03, 0.1))

    def frames(name: str, value: float | None, default: float) -> int:
        check = checks.positive if name.startswith("post") else checks.number
        given = default if value is None else check(name, value)
        return math.ceil(checks.number(name, given, 0, 2**20))

    given = (pre_max, post_max, pre_avg, post_avg, wait), (brief, 1, long, long + 1, brief)
    reach = _PickingWindows(*map(frames, _PickingWindows._fields, *given))
    backtrack, normalize = checks.flag("backtrack", backtrack), checks.flag("normalize", normalize)
    return run(
        _onsets,
        *operands,
        clock=clock,
        reach=reach,
        backtracks=backtrack,
        normalize_first=normalize,
    )


def _running_maximum(e: Track, before: int, after: int) -> Array:
    """The maximum of `[n - before, n + after)`, from windows that double."""
    edges = [(0, 0)] * (e.data.ndim - 1) + [(before, after - 1)]
    values, span = e.xp.pad(e.fill_padding(-np.inf), edges, constant_values=-np.inf), 1
    while step := min(span, before + after - span):
        values, span = e.xp.maximum(values[..., :-step], values[..., step:]), span + step
    return values


def _running_mean(e: Track, before: int, after: int) -> Array:
    xp, steps = e.xp, e.xp.arange(e.size, dtype=np.int32)
    counts = xp.minimum(steps + after, e.row_lengths[..., None]) - xp.maximum(steps - before, 0)
    sums = correlate(e.fill_padding(), np.ones(before + after, e.dtype), before, e.size, e.runtime)
    return sums / xp.maximum(counts, 1).astype(e.dtype)


def _onsets(
    x: Track,
    flux: Flux | None,
    delta: float,
    *,
    clock: FrameUnits,
    reach: _PickingWindows,
    backtracks: bool,
    normalize_first: bool,
) -> Track:
    xp = x.xp
    e = source = onset_envelope_of(x.with_data(x.runtime.stop_gradient(x.data)), flux)
    if normalize_first:
        e = e.with_data(e.data - e.fill_padding(np.inf).min(-1, keepdims=True, initial=np.inf))
        top = e.fill_padding().max(-1, keepdims=True, initial=0)
        e = e.with_data(e.data / (top + np.finfo(e.dtype).tiny))
    highest = e.data == _running_maximum(e, reach.pre_max, reach.post_max)
    strong = e.data >= _running_mean(e, reach.pre_avg, reach.post_avg) + delta
    onsets = list_frames(e, highest & strong & e.fill_padding().any(-1, keepdims=True))
    if reach.wait and e.size:
        # The earlier of two that are too near is kept.
        onsets = keep_events(onsets, spaced(onsets, xp.arange(e.size)[::-1], reach.wait + 1))
    if backtracks:
        minima = (e.data <= shift_time(e.data, 1)) & (
            e.data < shift_time(e.fill_padding(-np.inf), -1)
        )
        onsets = onsets.with_data(take_time(last_chosen_step(minima, 0), onsets.data))
    return in_callers_units(onsets, source, clock)
