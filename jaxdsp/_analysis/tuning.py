"""How far a recording lies from the equal-tempered scale of A = 440 Hz."""

import math

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array, namespace
from jaxdsp._core.safe_math import vertex
from jaxdsp._core.track import Track
from jaxdsp._kernels.elementwise import Elementwise
from jaxdsp._kernels.framed import FrameTransform
from jaxdsp._spectral.given import of_each_frame

# Tuning is read from peaks in this band that reach this share of their frame's highest bin, and is
# one of this many values.
_BAND, _PEAK_SHARE, _TUNINGS = (150, 4000), 0.1, 100


def _upper_median(values: Array) -> Array:
    """Of the positive values along the last axis. Bisecting their bits is quicker than a sort."""
    bits = jax.lax.bitcast_convert_type(values.astype(np.float32), np.int32)
    wanted = ((bits > 0).sum(-1, keepdims=True) + 1) // 2

    def try_bit(found: jax.Array, bit: Array) -> tuple[jax.Array, None]:
        enough = (bits >= found + bit).sum(-1, keepdims=True) >= wanted
        return jnp.where(enough, found + bit, found), None

    start = jnp.zeros_like(wanted, np.int32)
    found, _ = jax.lax.scan(try_bit, start, 2 ** np.arange(30, -1, -1, dtype=np.int32))
    return jax.lax.bitcast_convert_type(found, np.float32)


def _strong_votes(heights: Array, slots: Array) -> Array:
    """How many of the stronger half of each row's peaks lie in each slot."""
    if isinstance(heights, np.ndarray):
        # Peaks are few, and NumPy can leave out the rest.
        votes = np.zeros((*heights.shape[:-1], _TUNINGS), np.int32)
        for row in np.ndindex(heights.shape[:-1]):
            if len(peaks := np.flatnonzero(heights[row] > 0)):
                found, middle = heights[row][peaks].astype(np.float32), len(peaks) // 2
                strong = peaks[found >= np.partition(found, middle)[middle]]
                votes[row] = np.bincount(slots[row][strong].astype(int), minlength=_TUNINGS)
        return votes
    count = jnp.vectorize(
        lambda s, w: jnp.bincount(s, w, length=_TUNINGS), signature="(n),(n)->(k)"
    )
    chosen = heights.astype(np.float32) >= _upper_median(heights)
    return count(slots.astype(np.int32), chosen.astype(np.int32))


@Elementwise
def _peaks(
    before: Array, at: Array, after: Array, least: Array, bins: Array, *, width: float, classes: int
) -> tuple[Array, Array]:
    """Each bin's height if it is a peak or NaN, or 0; and its offset from the scale, in slots."""
    xp, shift = namespace(at), vertex(before, at, after)
    peak = (at > before) & (at >= after) & (at > least)
    offsets = (classes * xp.log2(width * (bins + shift) / 440) + 0.5) % 1
    heights = xp.where(peak, at + (after - before) * shift / 4, 0 * at)
    return heights, xp.where(peak, xp.minimum(offsets * _TUNINGS, _TUNINGS - 1), 0)


def _by_pairs(values: Array) -> Array:
    """No two peaks are neighbours, so the sum of a pair of bins is one peak's value or zero."""
    pairs = values[..., :-1:2, :] + values[..., 1::2, :]
    odd = values[..., 2 * pairs.shape[-2] :, :]
    return namespace(values).concatenate([pairs, odd], -2) if odd.shape[-2] else pairs


def estimated_tuning(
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
            x.runtime, *around, least, bins[:, None], width=width, classes=classes
        )
        return _by_pairs(heights), _by_pairs(slots).astype(np.uint8)

    constant = x.with_data(x.runtime.stop_gradient(x.data), zeroed=x.zeroed)
    heights, slots = of_each_frame(constant, transform, describe)
    flat = (v.reshape(*batch, math.prod(v.shape[-2:])) for v in (heights.filled(), slots.data))
    tally = _strong_votes(*flat)
    tuning = xp.where(tally.any(-1), tally.argmax(-1).astype(x.dtype) / _TUNINGS - 0.5, 0)
    return xp.where(xp.isnan(heights.filled().sum((-2, -1))), np.nan, tuning)
