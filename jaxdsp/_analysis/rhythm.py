"""Tempo from the autocorrelation of onsets, and beats at that tempo (Ellis, 2007)."""

import dataclasses
import math
from typing import Any

import jax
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
from jaxdsp._analysis.tempogram import lag_spectra, with_ramps
from jaxdsp._boundary import Padded, Signal, Track, replayable, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, cast, complex_dtype, is_traced
from jaxdsp._core.safe_math import safe_divide
from jaxdsp._core.slicing import shift_time, take_time
from jaxdsp._core.windows import window_values
from jaxdsp._framing.framing import MAX_FFT
from jaxdsp._ops.beats.op import best_chain
from jaxdsp._ops.conv1d.op import matrix_product
from jaxdsp._ops.correlate.op import correlate
from jaxdsp._ops.elementwise.op import apply_weights
from jaxdsp._ops.fft.op import dft
from jaxdsp._ops.fft.reference import bin_multiplicity
from jaxdsp._ops.stft.op import transform_frames
from jaxdsp._ops.stft.transform import FrameTransform

_SECONDS, _STD_BPM, _MAX_TEMPO = 8.0, 1.0, 320.0


@replayable
def tempo(
    x: Signal | None = None,
    sample_rate: float | None = None,
    hop_length: int = 512,
    *,
    onset_envelope: Signal | None = None,
    start_bpm: float = 120.0,
    std_bpm: float = _STD_BPM,
    ac_size: float = _SECONDS,
    max_tempo: float | None = _MAX_TEMPO,
    prior: Any = None,
) -> jax.Array:
    """Each clip's tempo in beats per minute, with librosa's values.

    Args:
        x: Shape `(..., samples)`.
        sample_rate: In Hz.
        hop_length: The step between frames. A beat lasts a whole number of them.
        onset_envelope: Shape `(..., frames)`, in place of `x` and its `onset_strength`.
        start_bpm: The centre of a log-normal prior.
        std_bpm: The prior's standard deviation, in octaves.
        ac_size: The seconds over which onsets are correlated.
        max_tempo: The result is below this, unless it is None.
        prior: A distribution of `scipy.stats` to use in place of the log-normal one.

    Returns:
        Shape `(..., 1)`.

    See Also:
        `beat_track` also gives the beats.

    References:
        D. P. W. Ellis, "Beat tracking by dynamic programming", 2007.

    Example:
        >>> dsp.tempo(jnp.zeros(160_000).at[::9600].set(1), 16000, 160)
        Array([100.], dtype=float32)
    """
    clock = checked_units(sample_rate, hop_length)
    track, flux = checked_onsets(x, onset_envelope, clock)
    search = _checked_search(
        clock.sample_rate, clock.hop, track.dtype, start_bpm, std_bpm, ac_size, max_tempo, prior
    )
    return run(_tempo, track, flux, search)


@replayable
def beat_track(
    x: Signal | None = None,
    sample_rate: float | None = None,
    hop_length: int = 512,
    *,
    onset_envelope: Signal | None = None,
    start_bpm: float = 120.0,
    tightness: float = 100.0,
    trim: bool = True,
    bpm: ArrayLike | None = None,
    prior: Any = None,
    units: Units = "frames",
) -> tuple[jax.Array, Padded]:
    """The tempo and the beats, with librosa's values. Silence has tempo 0 and no beats.

    Args:
        x: Shape `(..., samples)`.
        sample_rate: In Hz.
        hop_length: The step between frames. A beat lasts a whole number of them.
        onset_envelope: In place of `x`, whose `onset_strength` is taken with the median.
        start_bpm: The centre of a log-normal prior.
        tightness: How much it costs to stray from the tempo.
        trim: Whether to drop weak beats at both ends.
        bpm: A tempo to use instead of estimating one: a number, or `(..., 1)` as `tempo` gives. It
            may be traced, and its beat is then taken to last 8 seconds at most.
        prior: A distribution of `scipy.stats` to use in place of the log-normal one.
        units: "frames" or "samples", in int32, or "time" in seconds.

    Returns:
        The tempo, `(..., 1)`, and a `Padded` list of beats as in `onset_detect`.

    See Also:
        `tempo` has more settings for the estimate, and `onset_detect` gives every note.

    References:
        D. P. W. Ellis, "Beat tracking by dynamic programming", 2007.

    Example:
        >>> bpm, beats = dsp.beat_track(jnp.zeros(160_000).at[::9600].set(1), 16000, 160)
        >>> float(bpm[0]), np.diff(beats.unpad()[0])[:3]
        (100.0, array([60, 60, 60], dtype=int32))
    """
    clock = checked_units(sample_rate, hop_length, units)
    track, flux = checked_onsets(x, onset_envelope, clock, median=True)
    search = _checked_search(
        clock.sample_rate, clock.hop, track.dtype, start_bpm, _STD_BPM, _SECONDS, _MAX_TEMPO, prior
    )
    longest, given = len(search.tempi), None
    if bpm is not None:
        given = checks.bounded("bpm", bpm, search.per_minute / MAX_FFT)
        checks.fits("bpm", given.shape, (*track.data.shape[:-1], 1))
        if not is_traced(given):
            longest = max(longest, math.ceil(search.per_minute / given.min(initial=np.inf)))
        given = cast(given, track.dtype)
    operands = track, flux, search, given, checks.positive("tightness", tightness)
    return run(_beats, *operands, clock=clock, longest=longest, trim=checks.flag("trim", trim))


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class _TempoSearch:
    """The power spectrum of a window of the envelope, and the tempo and log prior of each lag."""

    spectra: FrameTransform
    tempi: Array
    prior: Array
    per_minute: float


@checks.cached
def _checked_search(
    sample_rate: float,
    hop: int,
    dtype: np.dtype,
    start_bpm: float,
    std_bpm: float,
    ac_size: float,
    max_tempo: float | None,
    prior: Any,
) -> _TempoSearch:
    samples = int(checks.positive("ac_size", ac_size) * sample_rate)
    size = checks.integer("ac_size in frames", samples // hop, 2, MAX_FFT // 2)
    per_minute = 60 * sample_rate / hop
    tempi = per_minute / np.arange(size).clip(1)
    octaves = np.log2(tempi / checks.positive("start_bpm", start_bpm))
    logs = -0.5 * (octaves / checks.positive("std_bpm", std_bpm)) ** 2
    if prior is not None:
        if not hasattr(prior, "logpdf"):
            raise TypeError(f"prior must be a distribution with a logpdf, got {prior!r:.80}")
        logs = np.array(prior.logpdf(tempi), float)
    logs[0] = -np.inf
    if max_tempo is not None:
        logs[tempi >= checks.bounded("max_tempo", max_tempo, tempi[-1])] = -np.inf
    spectra = lag_spectra(window_values("hann", size, size, dtype))
    return _TempoSearch(spectra, tempi.astype(dtype), logs.astype(dtype), per_minute)


def _estimate_tempo(e: Track, search: _TempoSearch) -> Array:
    """The lag at which the windows' mean normalised autocorrelation best suits the prior."""
    xp, size, n = e.xp, len(search.tempi), search.spectra.analysis.n_fft
    power = transform_frames(with_ramps(e, size), search.spectra).data
    # The transform is linear, so it is taken once, of the mean of the normalised spectra.
    energy = matrix_product(bin_multiplicity(n, e.dtype)[None], power, e.runtime)
    sums = apply_weights.sums(power, safe_divide(xp.ones_like(energy), energy), runtime=e.runtime)[
        ..., 0
    ]
    sums = dft(sums.astype(complex_dtype(e.dtype)), "irfft", n, runtime=e.runtime)
    mean = sums[..., :size] / xp.maximum(e.row_lengths[..., None], 1).astype(e.dtype)
    lag = (xp.log1p(1e6 * xp.maximum(mean, 0)) + search.prior).argmax(-1, keepdims=True)
    return xp.where(xp.isnan(mean[..., :1]), np.nan, take_time(search.tempi, lag))


def _tempo(x: Track, flux: Flux | None, search: _TempoSearch) -> Array:
    return _estimate_tempo(
        onset_envelope_of(x.with_data(x.runtime.stop_gradient(x.data)), flux), search
    )


def _beats(
    x: Track,
    flux: Flux | None,
    search: _TempoSearch,
    given: Array | None,
    tightness: float,
    *,
    clock: FrameUnits,
    longest: int,
    trim: bool,
) -> tuple[Array, Track]:
    xp, e = x.xp, onset_envelope_of(x.with_data(x.runtime.stop_gradient(x.data)), flux)
    bpm = _estimate_tempo(e, search) if given is None else given
    period = xp.nan_to_num(xp.round(search.per_minute / x.runtime.stop_gradient(bpm)))
    period = xp.clip(xp.atleast_1d(period), 1, longest)
    scores = _local_scores(e, period, longest // 2)
    operands = period[..., 0].astype(np.int32), xp.asarray(tightness, e.dtype), longest
    beats = list_frames(e, best_chain(scores, *operands))
    least = _trim_threshold(beats, scores) if trim else 0
    is_strong, times = scores.fill_padding() > least, xp.arange(e.size, dtype=np.int32)
    first = xp.where(is_strong, times, e.size).min(-1, keepdims=True, initial=e.size)
    last = xp.where(is_strong, times, -1).max(-1, keepdims=True, initial=-1)
    beats = keep_events(beats, (beats.data >= first) & (beats.data <= last))
    return xp.where(e.fill_padding().any(-1, keepdims=True), bpm, 0), in_callers_units(
        beats, e, clock
    )


def _local_scores(e: Track, period: Array, reach: int) -> Track:
    """The envelope over its deviation, through a Gaussian whose deviation is 1/32 of the period."""
    deviation = e.with_data((e.data - e.mean()) ** 2).mean(ddof=1) ** 0.5
    scaled = e.fill_padding() / e.xp.where(deviation > 0, deviation, 1)
    reach = min(reach, e.size)
    taps = e.xp.exp(-0.5 * (32 * np.arange(-reach, reach + 1, dtype=e.dtype) / period) ** 2)
    return e.with_data(correlate(scaled, taps, reach, e.size, e.runtime))


def _trim_threshold(beats: Track, scores: Track) -> Array:
    """Half the root mean square of the beats' scores, once each has half of its neighbours'."""
    values = beats.with_data(take_time(scores.data, beats.data)).fill_padding()
    smooth = values + (shift_time(values, 1) + shift_time(values, -1)) / 2
    count = beats.xp.minimum(beats.lengths + 2, scores.row_lengths)
    return beats.with_data(smooth**2, count).mean() ** 0.5 / 2
