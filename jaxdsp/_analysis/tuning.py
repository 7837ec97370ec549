"""How far a recording lies from the equal-tempered scale of A = 440 Hz."""

import math

import numpy as np

from jaxdsp._boundary import Track
from jaxdsp._core.dtypes import Array, namespace
from jaxdsp._core.safe_math import parabola_vertex
from jaxdsp._ops.elementwise.op import Elementwise
from jaxdsp._ops.stft.transform import FrameTransform
from jaxdsp._ops.votes.op import strong_votes
from jaxdsp._spectral.sources import describe_frames

# Tuning is read from peaks in this band that reach this share of their frame's highest bin, and is
# one of this many values.
_BAND, _PEAK_SHARE, _TUNINGS = (150, 4000), 0.1, 100


@Elementwise
def _peaks(
    before: Array, at: Array, after: Array, least: Array, bins: Array, *, width: float, classes: int
) -> tuple[Array, Array]:
    """Each bin's height if it is a peak or NaN, or 0; and its offset from the scale, in slots."""
    xp, shift = namespace(at), parabola_vertex(before, at, after)
    peak = (at > before) & (at >= after) & (at > least)
    offsets = (classes * xp.log2(width * (bins + shift) / 440) + 0.5) % 1
    heights = xp.where(peak, at + (after - before) * shift / 4, 0 * at)
    return heights, xp.where(peak, xp.minimum(offsets * _TUNINGS, _TUNINGS - 1), 0)


def _sum_pairs_of_bins(values: Array) -> Array:
    """No two peaks are neighbours, so the sum of a pair of bins is one peak's value or zero."""
    pairs = values[..., :-1:2, :] + values[..., 1::2, :]
    odd = values[..., 2 * pairs.shape[-2] :, :]
    return namespace(values).concatenate([pairs, odd], -2) if odd.shape[-2] else pairs


def estimate_tuning(
    x: Track, transform: FrameTransform | None, width: float, classes: int, n_fft: int
) -> Array:
    """For each row, the commonest offset from the scale among the stronger half of the peaks.

    It is a fraction of one of `classes` in an octave. `width` is that of a bin, in Hz.
    """
    xp, batch = x.xp, x.data.shape[: -1 if transform else -2]
    low = math.ceil(_BAND[0] / width)
    high = min(math.ceil(_BAND[1] / width), n_fft // 2)
    if low >= high or 0 in x.data.shape:
        return xp.zeros(batch, x.dtype)

    def describe(S: Array) -> tuple[Array, Array]:
        around = (S[..., low + step : high + step, :] for step in (-1, 0, 1))
        least, bins = _PEAK_SHARE * S.max(-2, keepdims=True), np.arange(low, high, dtype=S.dtype)
        heights, slots = _peaks(
            *around, least, bins[:, None], runtime=x.runtime, width=width, classes=classes
        )
        return _sum_pairs_of_bins(heights), _sum_pairs_of_bins(slots).astype(np.uint8)

    constant = x.with_data(x.runtime.stop_gradient(x.data), zeroed=x.zeroed)
    heights, slots = describe_frames(constant, transform, describe)
    flat = (
        v.reshape(*batch, math.prod(v.shape[-2:])) for v in (heights.fill_padding(), slots.data)
    )
    tally = strong_votes(*flat, _TUNINGS, runtime=x.runtime)
    tuning = xp.where(tally.any(-1), tally.argmax(-1).astype(x.dtype) / _TUNINGS - 0.5, 0)
    return xp.where(xp.isnan(heights.fill_padding().sum((-2, -1))), np.nan, tuning)
