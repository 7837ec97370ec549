"""Loudness and true peak, as ITU-R BS.1770 defines them."""

import dataclasses
import math

import jax
import numpy as np

from jaxdsp._analysis.levels import frame_sums
from jaxdsp._analysis.weighting import Layout, checked_weights, k_weighting
from jaxdsp._boundary import (
    Kind,
    Signal,
    Track,
    as_track,
    check_time_is_last,
    replayable,
    run,
    with_rank,
)
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, cast, namespace
from jaxdsp._core.slicing import split_time, take_time
from jaxdsp._filters.state_space import apply_sections, to_state_space
from jaxdsp._framing.blocks import map_segments
from jaxdsp._framing.framing import Framing
from jaxdsp._ops.resample.kaiser import INTERPOLATING, KaiserSinc
from jaxdsp._ops.resample.op import resample
from jaxdsp._ops.resample.polyphase import Polyphase
from jaxdsp._runtime import Runtime

_OFFSET = -0.691  # Cancels the weighting's gain at 997 Hz.
_ABSOLUTE_GATE, _RELATIVE_GATE, _RANGE_GATE = 10 ** ((-70 - _OFFSET) / 10), 0.1, 0.01
# Block lengths, in steps of 100 ms.
_MOMENTARY, _SHORT_TERM = 4, 30
_PEAK_RUN = 1024


@replayable
def loudness(
    x: Signal,
    sample_rate: float,
    *,
    channel_weights: ArrayLike | None = None,
    layout: Layout | None = None,
) -> jax.Array:
    """The gated, integrated loudness in LUFS.

    A last block that is incomplete is left out, as the recommendation says.

    Args:
        x: Shape `(..., channels, samples)`, at full scale 1. One clip `(samples,)` is mono, and so
            is each row of a `Padded` that has a length for every row.
        sample_rate: In Hz, from 1000.
        channel_weights: A factor for each channel's power. The defaults are for mono, L R, L R C, L
            R C Ls Rs and L R C LFE Ls Rs; other counts need it, or a `layout`.
        layout: The name of each channel, as `io.info` gives them, in place of their weights.

    Returns:
        Shape `(...)`. It is -inf for silence, and for a clip shorter than 400 ms.

    See Also:
        `normalize_loudness` scales a clip to a target, and `momentary_loudness` follows it over
        time.

    References:
        ITU-R BS.1770, "Algorithms to measure audio programme loudness and true-peak audio level".

    Example:
        >>> sine = np.sin(2 * np.pi * 997 / 48000 * np.arange(48000))
        >>> round(float(dsp.loudness(sine, 48000)), 2)
        -3.01
    """
    return run(_integrated_loudness, *_checked_meter(x, sample_rate, channel_weights, layout))


@replayable
def momentary_loudness(
    x: Kind | ArrayLike,
    sample_rate: float,
    *,
    hop_length: int | None = None,
    channel_weights: ArrayLike | None = None,
    layout: Layout | None = None,
) -> Kind:
    """The ungated loudness of each whole 400 ms.

    Args:
        x: Shape `(..., channels, samples)`, at full scale 1. One clip `(samples,)` is mono, and so
            is each row of a `Padded` that has a length for every row.
        sample_rate: In Hz, from 1000.
        hop_length: The samples from one block to the next; by default 100 ms. To read a burst's
            greatest loudness within the 0.1 LU of EBU Tech 3341, take 10 ms or less.
        channel_weights: A factor for each channel's power. The defaults are for mono, L R, L R C, L
            R C Ls Rs and L R C LFE Ls Rs; other counts need it, or a `layout`.
        layout: The name of each channel, as `io.info` gives them, in place of their weights.

    Returns:
        LUFS, shape `(..., blocks)`. Block `i` starts at sample `i * hop_length`.

    See Also:
        `short_term_loudness` has longer blocks, and `loudness` is one value for the clip.

    References:
        ITU-R BS.1770, "Algorithms to measure audio programme loudness and true-peak audio level".

        EBU Tech 3341, "Loudness metering".

    Example:
        >>> dsp.momentary_loudness(jnp.ones((2, 16000)), 16000).shape
        (7,)
    """
    track, meter = _checked_meter(x, sample_rate, channel_weights, layout)
    return run(_block_loudness, track, meter, blocks=meter.blocks(_MOMENTARY, hop_length))


@replayable
def short_term_loudness(
    x: Kind | ArrayLike,
    sample_rate: float,
    *,
    hop_length: int | None = None,
    channel_weights: ArrayLike | None = None,
    layout: Layout | None = None,
) -> Kind:
    """The ungated loudness of each whole 3 seconds.

    Args:
        x: Shape `(..., channels, samples)`, at full scale 1. One clip `(samples,)` is mono, and so
            is each row of a `Padded` that has a length for every row.
        sample_rate: In Hz, from 1000.
        hop_length: The samples from one block to the next; by default 100 ms.
        channel_weights: A factor for each channel's power. The defaults are for mono, L R, L R C, L
            R C Ls Rs and L R C LFE Ls Rs; other counts need it, or a `layout`.
        layout: The name of each channel, as `io.info` gives them, in place of their weights.

    Returns:
        LUFS, shape `(..., blocks)`. Block `i` starts at sample `i * hop_length`.

    See Also:
        `momentary_loudness` has shorter blocks, and `loudness_range` is the spread of these.

    References:
        ITU-R BS.1770, "Algorithms to measure audio programme loudness and true-peak audio level".

        EBU Tech 3341, "Loudness metering".

    Example:
        >>> dsp.short_term_loudness(jnp.ones((2, 64000)), 16000).shape
        (11,)
    """
    track, meter = _checked_meter(x, sample_rate, channel_weights, layout)
    return run(_block_loudness, track, meter, blocks=meter.blocks(_SHORT_TERM, hop_length))


@replayable
def loudness_range(
    x: Signal,
    sample_rate: float,
    *,
    channel_weights: ArrayLike | None = None,
    layout: Layout | None = None,
) -> jax.Array:
    """The spread of `short_term_loudness` in LU, by EBU Tech 3342.

    It runs from the 10th to the 95th percentile of the blocks that are above -70 LUFS, and less
    than 20 LU below the mean power of those.

    Args:
        x: Shape `(..., channels, samples)`, at full scale 1. One clip `(samples,)` is mono, and so
            is each row of a `Padded` that has a length for every row.
        sample_rate: In Hz, from 1000.
        channel_weights: A factor for each channel's power. The defaults are for mono, L R, L R C, L
            R C Ls Rs and L R C LFE Ls Rs; other counts need it, or a `layout`.
        layout: The name of each channel, as `io.info` gives them, in place of their weights.

    Returns:
        Shape `(...)`. It is 0 for silence, and for a clip shorter than 3 seconds.

    See Also:
        `short_term_loudness` gives the blocks.

    References:
        EBU Tech 3342, "Loudness range".

    Example:
        >>> sine = np.sin(np.arange(160_000.0))
        >>> round(float(dsp.loudness_range(np.concatenate([sine, sine / 10**0.5]), 16000)))
        10
    """
    return run(_loudness_range, *_checked_meter(x, sample_rate, channel_weights, layout))


@replayable
def true_peak(x: Signal, sample_rate: float) -> jax.Array:
    """The highest peak of any channel, between samples too, in dB of full scale.

    The signal is oversampled four times, or twice from 96 kHz, or not at all from 192 kHz.

    Args:
        x: Shape `(..., channels, samples)`, as for `loudness`.
        sample_rate: In Hz.

    Returns:
        Shape `(...)`. It is -inf for silence.

    See Also:
        `normalize_loudness` can keep it under a ceiling.

    References:
        ITU-R BS.1770, "Algorithms to measure audio programme loudness and true-peak audio level".

    Example:
        >>> x = np.hanning(400) * np.tile([1, 1, -1, -1], 100)
        >>> round(float(dsp.true_peak(x, 48000)), 1)
        3.0
    """
    check_time_is_last(track := as_track(x, full_scale=True), _PEAK_RUN)
    return run(_true_peak, track, rate=checks.positive("sample_rate", sample_rate))


@replayable
def normalize_loudness(
    x: Kind | ArrayLike,
    sample_rate: float,
    target: ArrayLike = -23.0,
    *,
    max_true_peak: float | None = None,
    channel_weights: ArrayLike | None = None,
    layout: Layout | None = None,
) -> Kind:
    """Scales each clip to a loudness. A clip whose `loudness` is -inf gets no such gain.

    Args:
        x: Shape `(..., channels, samples)`, at full scale 1. One clip `(samples,)` is mono.
        sample_rate: In Hz.
        target: In LUFS. It may be traced, and may be an array that broadcasts to `(...)`.
        max_true_peak: In dB. If given, the gain is lowered to keep `true_peak` within it.
        channel_weights: A factor for each channel's power. The defaults are for mono, L R, L R C, L
            R C Ls Rs and L R C LFE Ls Rs; other counts need it, or a `layout`.
        layout: The name of each channel, as `io.info` gives them, in place of their weights.

    Returns:
        The shape of `x`. Nothing is clipped.

    See Also:
        `loudness` and `true_peak` are the meters that it uses.

    References:
        ITU-R BS.1770, "Algorithms to measure audio programme loudness and true-peak audio level".

    Example:
        >>> y = dsp.normalize_loudness(jnp.sin(jnp.arange(16000.0)), 16000, -16.0)
        >>> round(float(dsp.loudness(y, 16000)), 2)
        -16.0
    """
    track, meter = _checked_meter(x, sample_rate, channel_weights, layout)
    target = cast(checks.coefficients("target", target), track.dtype)
    checks.fits("target", target.shape, track.data.shape[: -1 if _is_mono(track) else -2])
    ceiling = None if max_true_peak is None else checks.number("max_true_peak", max_true_peak)
    return run(_normalize, track, meter, target, ceiling)


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class _Meter:
    weights: Array
    rate: float = jax.tree.static()

    def blocks(self, steps: int, hop_length: int | None = None) -> Framing:
        """Blocks of so many steps of 100 ms, by default one step apart."""
        step = math.floor(self.rate / 10 + 0.5)
        hop = step if hop_length is None else checks.integer("hop_length", hop_length)
        return Framing(steps * step, hop)


def _is_mono(x: Track) -> bool:
    return x.data.ndim == 1 + x.clip_rank


def _with_channels(x: Track) -> Track:
    return x.with_data(x.data[..., None, :]) if _is_mono(x) else x


def _checked_meter(
    x: Signal, sample_rate: float, weights: ArrayLike | None, layout: Layout | None
) -> tuple[Track, _Meter]:
    track = as_track(x, full_scale=True)
    rate = checks.number("sample_rate", sample_rate, 1000, 10**7)
    check_time_is_last(track, int(rate))
    weights = checked_weights(weights, layout, 1 if _is_mono(track) else track.data.shape[-2])
    return track, _Meter(cast(weights, track.dtype), rate)


def _block_power(x: Track, meter: _Meter, blocks: Framing) -> Track:
    x = _with_channels(x)
    sums = frame_sums(
        apply_sections(x, to_state_space(k_weighting(meter.rate), x)), blocks, squared=True
    )
    return sums.with_data((sums.data * meter.weights[:, None]).sum(-2) / blocks.size)


def _decibels(power: Array) -> Array:
    xp = namespace(power)
    return xp.where(power == 0, -np.inf, 10 * xp.log10(xp.where(power == 0, 1, power)))


def _mean_above(power: Array, gate: Array | float) -> Array:
    xp, kept = namespace(power), ~(power <= gate)  # A NaN passes, and so shows in the result.
    count = xp.maximum(kept.sum(-1, keepdims=True), 1).astype(power.dtype)
    return xp.where(kept, power, 0).sum(-1, keepdims=True) / count


def _gate(power: Array, share: float, floor: Array | float = _ABSOLUTE_GATE) -> Array:
    return namespace(power).maximum(share * _mean_above(power, floor), floor)


def _integrated_loudness(x: Track, meter: _Meter) -> Array:
    power = _block_power(x, meter, meter.blocks(_MOMENTARY)).fill_padding()
    return _OFFSET + _decibels(_mean_above(power, _gate(power, _RELATIVE_GATE))[..., 0])


def _loudness_range(x: Track, meter: _Meter) -> Array:
    xp, power = x.xp, _block_power(x, meter, meter.blocks(_SHORT_TERM)).fill_padding()
    gate = _gate(power, _RANGE_GATE)
    kept = (power > gate).sum(-1, keepdims=True, dtype=np.int32)
    ranks = power.shape[-1] - kept + ((kept - 1) * np.array([10, 95], np.int32) + 50) // 100
    order = xp.argsort(x.runtime.stop_gradient(power), -1)
    levels = _decibels(xp.where(kept > 0, take_time(power, take_time(order, ranks)), 1))
    return xp.where(xp.isnan(gate[..., 0]), np.nan, levels[..., 1] - levels[..., 0])


def _block_loudness(x: Track, meter: _Meter, *, blocks: Framing) -> Track:
    power = _block_power(x, meter, blocks)
    return power.with_data(_OFFSET + _decibels(power.data))


def _true_peak(x: Track, *, rate: float) -> Array:
    up = 4 if rate < 96000 else 2 if rate < 192000 else 1
    filter_ = Polyphase(up, 1, KaiserSinc(up, 1, INTERPOLATING))

    def peaks(x: Track) -> Array:
        size = checks.integer("the oversampled length", -(-x.size // _PEAK_RUN) * _PEAK_RUN * up, 0)
        fine = resample(x, filter_, size, x.lengths * up) if up > 1 else x
        runs = split_time(fine.fill_padding(), up * _PEAK_RUN)
        return x.xp.maximum(runs.max(-1), -runs.min(-1))

    x = _with_channels(x)
    peak = map_segments(x, peaks, _PEAK_RUN, filter_.taps, up).max((-2, -1), initial=0)
    # XLA's maximum may pass over a NaN, and it is cheaper to look before oversampling.
    return 2 * _decibels(x.xp.where(x.xp.isnan(x.fill_padding()).any((-2, -1)), np.nan, peak))


def _normalize(x: Track, meter: _Meter, target: Array, ceiling: float | None) -> Track:
    power = _block_power(x, meter, meter.blocks(_MOMENTARY)).fill_padding()
    gate = _gate_after_gain(x.runtime, *x.runtime.stop_gradient((power, target)))
    level = _OFFSET + _decibels(_mean_above(power, gate)[..., 0])
    gain = x.xp.where(level == -np.inf, 0, target - level)
    if ceiling is not None:
        gain = x.xp.minimum(gain, ceiling - _true_peak(x, rate=meter.rate))
    factor = x.xp.exp(math.log(10) / 20 * with_rank(gain, x.data.ndim))
    return x.with_data(x.fill_padding() * factor)


def _gate_after_gain(runtime: Runtime, power: Array, target: Array) -> Array:
    """The power, `(..., 1)`, that a block must exceed to count once the clip is at `target`.

    A gain carries blocks across the absolute gate, which changes the loudness and so the gain.
    Each round moves that gate the same way as the one before, until no block crosses it.
    """
    xp, share = namespace(power), (10 ** ((-70 - target) / 10))[..., None]

    def move_gates(gates: tuple[Array, Array]) -> tuple[tuple[Array, Array], Array]:
        absolute = gates[0]
        both = _gate(power, _RELATIVE_GATE, absolute)
        mean = _mean_above(power, both)
        # A target below the gate could never be measured, and is met as the clip measures now.
        new = xp.where((mean > 0) & (share < 1), mean * share, absolute)
        return (new, both), ((power > absolute) != (power > new)).any()

    start = xp.asarray(_ABSOLUTE_GATE, power.dtype)
    return runtime.until_settled(move_gates, (start, start), power.shape[-1] + 1)[1]
