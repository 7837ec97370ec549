"""Pitch and voicing by probabilistic YIN (Mauch and Dixon, 2014)."""

import functools
import math

import numpy as np

from jaxdsp._analysis.yin import Lags, checked_lags, describe_differences
from jaxdsp._boundary import Kind, Track, as_track, replayable, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, namespace
from jaxdsp._framing.extension import PadMode
from jaxdsp._ops.elementwise.op import Elementwise
from jaxdsp._ops.troughs.op import pitch_probabilities
from jaxdsp._ops.troughs.reference import Candidates
from jaxdsp._ops.viterbi.op import Chain, likeliest_path

# What is left for the unvoiced states of a clear note would otherwise be a matter of rounding.
_LEAST_UNVOICED = 1e-6
_MOST_BINS, _MOST_STEPS = 2**14, 2**25


@replayable
def pyin(
    x: Kind | ArrayLike,
    sample_rate: float,
    frame_length: int = 2048,
    hop_length: int | None = None,
    *,
    fmin: float,
    fmax: float,
    n_thresholds: int = 100,
    beta_parameters: tuple[float, float] = (2, 18),
    boltzmann_parameter: float = 2,
    resolution: float = 0.1,
    max_transition_rate: float = 35.92,
    switch_prob: float = 0.01,
    no_trough_prob: float = 0.01,
    fill_na: float | None = math.nan,
    center: bool = True,
    pad_mode: PadMode = "constant",
    transition_min_prob: float | None = 1e-4,
) -> tuple[Kind, Kind, Kind]:
    """The likeliest track of pitch and voicing, with librosa's values. Its gradient is zero.

    Args:
        x: Shape `(..., samples)`.
        sample_rate: In Hz.
        frame_length: Samples in a frame; best two periods of `fmin` or more.
        hop_length: The step between frames; by default a quarter of a frame.
        fmin: The lowest pitch, in Hz. Its period must fit in a frame.
        fmax: The highest, at most half the sample rate.
        n_thresholds: How many values of `yin`'s threshold to try, up to 1.
        beta_parameters: The two parameters of the thresholds' beta distribution.
        boltzmann_parameter: How strongly the first trough below a threshold is preferred.
        resolution: The step between pitches, in semitones.
        max_transition_rate: The fastest change of pitch, in octaves a second.
        switch_prob: The probability that the voicing changes at a frame.
        no_trough_prob: The probability of the deepest trough, where none is below a threshold.
        fill_na: The pitch of an unvoiced frame, or None for a best guess.
        center: Whether to extend the signal so that frame `t` is centred on sample
            `t * hop_length`.
        pad_mode: How the ends are extended: "constant" (zeros), "reflect", "symmetric" or "edge".
        transition_min_prob: Less likely steps are forbidden, unless the voicing could then not
            change. None allows all, as librosa did before 1.0.

    Returns:
        The pitch in Hz, whether it is voiced, and the probability of that; each `(..., frames)`. A
        NaN makes its frames' probability NaN, and leaves the whole track NaN and unvoiced.

    See Also:
        `yin` is faster, and has a gradient.

    References:
        M. Mauch and S. Dixon, "pYIN: a fundamental frequency estimator using probabilistic
        threshold distributions", 2014.

    Example:
        >>> note = np.sin(2 * np.pi * 220 / 16000 * np.arange(8000)) * (np.arange(8000) < 4000)
        >>> f0, voiced, _ = dsp.pyin(note, 16000, fmin=110, fmax=880)
        >>> f0[3::10].round(), voiced[3::10]
        (Array([220.,  nan], dtype=float32), Array([ True, False], dtype=bool))
    """
    track, rate = as_track(x), checks.positive("sample_rate", sample_rate)
    lags = checked_lags(track, rate, frame_length, hop_length, fmin, fmax, center, pad_mode)
    semitone = math.ceil(1 / checks.number("resolution", resolution, 1e-3, 1))
    bins = math.floor(12 * semitone * math.log2(fmax / fmin)) + 1
    if not isinstance(beta_parameters, tuple | list) or len(beta_parameters) != 2:
        raise ValueError(f"beta_parameters must be two numbers, got {beta_parameters!r:.80}")
    alpha, beta = (checks.positive("each of beta_parameters", v) for v in beta_parameters)
    candidates = Candidates(
        checks.integer("the number of pitches at this resolution", bins, 1, _MOST_BINS),
        checks.integer("n_thresholds", n_thresholds, 1, 10**4),
        (alpha, beta),
        lags.shortest,
        math.log2(rate / fmin),
        12 * semitone,
        math.exp(-checks.number("boltzmann_parameter", boltzmann_parameter, 1e-3, 80)),
        checks.number("no_trough_prob", no_trough_prob, 0, 1),
    )
    octaves = checks.number("max_transition_rate", max_transition_rate, 0, 10**6)
    chain = _pitch_chain(
        bins,
        round(octaves * 12 * lags.framing.hop / rate) * semitone + 1,
        checks.number("switch_prob", switch_prob, 1e-30, 1 - 1e-15),
        checks.number("transition_min_prob", transition_min_prob or 0, 0, 1),
        track.dtype,
    )
    if fill_na is not None and fill_na == fill_na:
        fill_na = checks.number("fill_na", fill_na)
    return run(_pyin, track, chain, float(fmin), fill_na, lags=lags, candidates=candidates)


@functools.lru_cache(maxsize=2)
def _pitch_chain(bins: int, span: int, switch: float, least: float, dtype: np.dtype) -> Chain:
    """Voiced and then unvoiced pitches, with a triangle over `span` bins for each one's moves.

    `switch` is the probability that the voicing changes, and steps below `least` are forbidden.
    """
    reach = min(span // 2, bins - 1)
    checks.integer("the pitches times the moves from each", bins * (2 * reach + 1), 1, _MOST_STEPS)
    triangle = 1 - abs(np.arange(-reach, reach + 1)) / ((span + 1) / 2)
    totals = np.convolve(np.ones(bins), triangle)[reach : reach + bins]
    voicing = np.array([[1 - switch, switch], [switch, 1 - switch]])
    with np.errstate(divide="ignore"):
        moves = np.log(triangle / totals[:, None]).astype(dtype)
    steps = np.log(voicing).astype(dtype)[..., None, None] + moves
    # Unlikely moves are pruned, unless that would keep some pitch from changing its voicing.
    if 0 < least < voicing.min() / totals.max():
        steps[steps < math.log(least)] = -np.inf
    anywhere = np.zeros(2 * bins, dtype)
    return Chain(anywhere, steps, anywhere)


@Elementwise
def _log(probabilities: Array) -> Array:
    return namespace(probabilities).log(probabilities)


def _pyin(
    x: Track, chain: Chain, fmin: float, fill: float | None, *, lags: Lags, candidates: Candidates
) -> tuple[Track, ...]:
    xp, bins, counts = x.xp, candidates.bins, lags.framing.count(x.lengths)

    def observe(d: Array) -> tuple[Array, Array]:
        pitches = pitch_probabilities(d, candidates, x.runtime)
        total = xp.minimum(pitches.sum(-1, keepdims=True), 1)
        unvoiced = xp.log(xp.fmax(1 - total, _LEAST_UNVOICED) / bins)
        # The unvoiced states share one column.
        observed = xp.concatenate([_log(pitches, runtime=x.runtime), unvoiced], -1)
        return observed, xp.where(xp.isnan(d[..., :1]), np.nan, total)

    observed, total = describe_differences(
        x.with_data(x.runtime.stop_gradient(x.data)), lags, observe
    )
    probability, reach = x.with_data(total[..., 0], counts), chain.steps.shape[-1] // 2
    states = likeliest_path(observed, probability.row_lengths, chain, reach, x.runtime)
    has_nan = xp.isnan(probability.fill_padding()).any(-1, keepdims=True)
    voiced = (states < bins) & probability.mask & ~has_nan
    hz = fmin * 2 ** ((states % bins).astype(x.dtype) / candidates.octave)
    hz = xp.where(has_nan, np.nan, hz if fill is None else xp.where(voiced, hz, fill))
    return probability.with_data(hz), probability.with_data(voiced, zeroed=True), probability
