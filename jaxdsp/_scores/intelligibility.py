"""Short-time objective intelligibility, with the constants of its authors' program."""

import dataclasses
import functools
import math

import jax
import numpy as np

from jaxdsp._boundary import Signal, Track, check_time_is_last, refuse_any, replayable, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array
from jaxdsp._core.safe_math import peak_or_nan, safe_power
from jaxdsp._core.slicing import resize_time, shift_time, split_time, take_rows
from jaxdsp._framing.framing import Framing
from jaxdsp._ops.elementwise.op import Elementwise
from jaxdsp._ops.resample.polyphase import Polyphase
from jaxdsp._ops.segments.op import segment_correlations
from jaxdsp._ops.segments.reference import SEGMENT
from jaxdsp._ops.stft.op import transform_frames
from jaxdsp._ops.stft.transform import Analysis, FrameTransform
from jaxdsp._resampling.resample import apply_polyphase, rate_ratio
from jaxdsp._scores.pairs import checked_pair, if_long_enough, with_common_lengths

_RATE, _HOP, _N_FFT = 10_000, 128, 512
# A frame of the target is silent if it is this far below the loudest.
_DYNAMIC_RANGE = 10 ** (-40 / 10)


@replayable
def stoi(
    estimate: Signal, target: Signal, sample_rate: float, *, extended: bool = False
) -> jax.Array:
    """How intelligible processed speech is: about 1 for the target itself, and 0 for noise.

    It correlates the two signals' envelopes in third octaves, after dropping the frames in which
    the target is silent. The values are pystoi's. The target needs 0.4 s that is not silent.

    Args:
        estimate: Shape `(..., samples)`.
        target: The clean speech, of the same shape.
        sample_rate: In Hz.
        extended: Whether to give ESTOI, which also suits noise that comes and goes.

    Returns:
        Shape `(...)`.

    See Also:
        `si_sdr` compares waveforms.

    References:
        C. H. Taal and others, "An algorithm for intelligibility prediction of time-frequency
        weighted noisy speech", 2011. J. Jensen and C. H. Taal, "An algorithm for predicting the
        intelligibility of speech masked by modulated noise maskers", 2016.

    Example:
        >>> x = jax.random.normal(jax.random.key(0), (16000,))
        >>> round(float(dsp.metrics.stoi(0.5 * x, x, 16000)), 3)
        1.0
    """
    x, y = checked_pair(estimate, target)
    up, down = rate_ratio(checks.number("sample_rate", sample_rate, 1000, 10**6), _RATE)
    check_time_is_last(x, 2 * _HOP)
    filter_, bands = Polyphase(up, down, _OctavesSinc(up, down)), _third_octaves(x.dtype)
    extended = checks.flag("extended", extended)
    score, short, frames = run(_stoi, x, y, bands, filter_=filter_, extended=extended)
    message = f"target must have {SEGMENT} frames, or 0.4 s, that are not silent to be scored, got "
    refuse_any(short, message + "{}{place}", frames)
    return score


@dataclasses.dataclass(frozen=True)
class _OctavesSinc:
    """The `Response` of GNU Octave's `resample`, which pystoi has too. It is cut off at Nyquist."""

    up: int
    down: int
    smooth, sharp = True, False

    @property
    def reach(self) -> int:
        # Kaiser's estimate, for 60 dB and a transition that is a tenth of the band.
        return math.ceil((60 - 8) / 28.714 * 20 * max(self.up, self.down))

    def __call__(self, ticks: np.ndarray) -> np.ndarray:
        period, beta = max(self.up, self.down), 0.1102 * (60 - 8.7)
        square = 1 - (ticks / self.reach) ** 2
        window = np.i0(beta * np.sqrt(abs(square))) / np.i0(beta) * (square >= 0)
        return self.up / period * np.sinc(ticks / period) * window


@functools.cache
def _third_octaves(dtype: np.dtype) -> FrameTransform:
    """The power in 15 bands from 150 Hz up, whose edges are at the nearest bins."""
    edges = np.round(150 * 2 ** ((np.arange(16) - 0.5) / 3) * _N_FFT / _RATE)[:, None]
    bins = np.arange(_N_FFT // 2 + 1)
    bands = (bins >= edges[:-1]) & (bins < edges[1:])
    analysis = Analysis(Framing(2 * _HOP, _HOP), 2.0, extra_zeros=_N_FFT - 2 * _HOP)
    return FrameTransform(
        np.hanning(2 * _HOP + 2)[1:-1].astype(dtype), analysis, bands.astype(dtype)
    )


def _stoi(
    x: Track, y: Track, transform: FrameTransform, *, filter_: Polyphase, extended: bool
) -> tuple[Array, ...]:
    x, y = (apply_polyphase(v, filter_=filter_).with_unit_peak() for v in with_common_lengths(x, y))
    order, counts = _frames_with_speech(y, transform.window)
    ours, wanted = (_envelopes(v, order, counts, transform) for v in (x, y))
    frames = wanted.lengths
    values = segment_correlations(ours.data, wanted.data, extended, x.runtime)
    score = wanted.with_data(values, x.xp.maximum(frames - SEGMENT + 1, 0)).mean()[..., 0]
    return if_long_enough(score, frames, SEGMENT, x)


def _hops(x: Track) -> Array:
    """`(..., hops, samples)`, with enough for one segment. A frame is two hops."""
    return split_time(resize_time(x.data, max(x.size, (SEGMENT + 2) * _HOP)), _HOP)


def _frames_with_speech(y: Track, window: Array) -> tuple[Array, Array]:
    """The frames' numbers, with those that are kept first; and how many are kept."""
    xp, hops = y.xp, y.runtime.stop_gradient(_hops(y))
    first, second = _half_energies.sums(hops, window[:_HOP], window[_HOP:], runtime=y.runtime)
    # The authors' program leaves out a frame that ends on the last sample.
    valid = _HOP * (xp.arange(hops.shape[-2] - 1, dtype=np.int32) + 2) < y.row_lengths[..., None]
    energy = xp.where(valid, first[..., :-1, 0] + second[..., 1:, 0], 0)
    dropped = ~valid | (energy < _DYNAMIC_RANGE * peak_or_nan(energy, (-1,)))
    order = xp.argsort(dropped, axis=-1, stable=True).astype(np.int32)
    return order, (~dropped).sum(-1, dtype=np.int32)


@Elementwise
def _half_energies(hops: Array, rising: Array, falling: Array) -> tuple[Array, Array]:
    return (hops * rising) ** 2, (hops * falling) ** 2


def _envelopes(x: Track, order: Array, counts: Array, transform: FrameTransform) -> Track:
    """`(..., bands, frames)` of the signal that overlap-adding the kept frames gives."""
    hops, window = _hops(x), transform.window
    starts, ends = take_rows(hops, order), take_rows(hops, shift_time(order + 1, 1))
    has_earlier = (np.arange(order.shape[-1]) > 0).astype(x.dtype)[:, None]
    joined = _overlap(starts, window[:_HOP], ends, window[_HOP:], has_earlier, runtime=x.runtime)
    speech = Track(
        joined.reshape(*joined.shape[:-2], order.shape[-1] * _HOP), counts * _HOP, x.runtime
    )
    power = transform_frames(speech, transform)
    return power.with_data(safe_power(power.data, 0.5))


@Elementwise
def _overlap(
    starts: Array, rising: Array, ends: Array, falling: Array, has_earlier: Array
) -> Array:
    return starts * rising + ends * falling * has_earlier
