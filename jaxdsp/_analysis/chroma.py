"""Energy by pitch class, and the tuning that it is measured against (Ellis, 2007)."""

import math
from typing import Unpack

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._analysis.yin import vertex
from jaxdsp._core import checks
from jaxdsp._core.boundary import as_track, run
from jaxdsp._core.dtypes import Array, ArrayLike, cast, namespace
from jaxdsp._core.framing import MAX_FFT
from jaxdsp._core.padded import Kind
from jaxdsp._core.runtime import Runtime
from jaxdsp._core.safe_math import quotient, safe_power
from jaxdsp._core.track import Track
from jaxdsp._kernels.dense import product
from jaxdsp._kernels.elementwise import Elementwise
from jaxdsp._kernels.framed import FrameTransform, framed
from jaxdsp._spectral.stft import StftOptions, checked_spectrogram

_A0 = 27.5
_MOST_WEIGHTS = 2**26
# Tuning is read from peaks in this band that reach this share of their frame's highest bin, and is
# one of this many values.
_BAND, _PEAK_SHARE, _TUNINGS = (150, 4000), 0.1, 100


def chroma_stft(
    x: Kind | ArrayLike,
    sample_rate: float,
    n_fft: int = 2048,
    hop_length: int = 512,
    *,
    n_chroma: int = 12,
    tuning: ArrayLike | None = None,
    norm: float | None = math.inf,
    ctroct: float = 5.0,
    octwidth: float | None = 2.0,
    base_c: bool = True,
    **stft_options: Unpack[StftOptions],
) -> Kind:
    """The power spectrogram folded into one octave, with librosa's values.

    Args:
        x: Shape `(..., samples)`.
        sample_rate: In Hz.
        n_chroma: Classes in an octave.
        tuning: The offset from A = 440 Hz, as a fraction of a class. It may be traced. By default
            it is estimated for each row.
        norm: Each frame is divided by this p-norm, unless it is None.
        ctroct: The octave, counted from 27.5 Hz, that has the most weight.
        octwidth: The deviation in octaves of that Gaussian weight, or None for equal weights.
        base_c: Whether the first class is C instead of A.
        **stft_options: These, `n_fft` and `hop_length` are as for `stft`.

    Returns:
        Shape `(..., n_chroma, frames)`.

    Example:
        >>> a4 = np.sin(2 * np.pi * 440 / 22050 * np.arange(4096))
        >>> int(dsp.chroma_stft(a4, 22050)[:, 4].argmax())
        9
    """
    n_fft = checks.integer("n_fft", n_fft, 4, MAX_FFT)
    classes = checks.integer("n_chroma", n_chroma, 1, min(1200, _MOST_WEIGHTS // n_fft))
    track = as_track(x)
    transform = checked_spectrogram(track, n_fft, hop_length, 2.0, stft_options)
    offset = None if tuning is None else cast(checks.coefficients("tuning", tuning), track.dtype)
    if offset is not None and offset.ndim:
        raise ValueError(f"tuning must be one number or None, got shape {offset.shape}")
    spread = math.inf if octwidth is None else checks.positive("octwidth", octwidth)
    operands = track, transform, offset, (checks.number("ctroct", ctroct), spread)
    width = checks.positive("sample_rate", sample_rate) / n_fft
    first = 3 * (classes // 12) * checks.flag("base_c", base_c)
    norm = None if norm is None else checks.exponent("norm", norm)
    return run(_chroma, *operands, width=width, classes=classes, first=first, norm=norm)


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
    """Each bin's height if it is a peak, or 0; and its offset from the scale, in slots."""
    xp, shift = namespace(at), vertex(before, at, after)
    peak = (at > before) & (at >= after) & (at > least)
    offsets = (classes * xp.log2(width * (bins + shift) / 440) + 0.5) % 1
    heights = xp.where(peak, at + (after - before) * shift / 4, 0)
    return heights, xp.where(peak, xp.minimum(offsets * _TUNINGS, _TUNINGS - 1), 0)


def _estimated_tuning(S: Array, width: float, classes: int, n_fft: int, runtime: Runtime) -> Array:
    """The commonest offset from the scale among the stronger half of the spectral peaks."""
    xp, S, batch = runtime.xp, runtime.stop_gradient(S), S.shape[:-2]
    low = math.ceil(_BAND[0] / width)
    high = min(math.ceil(_BAND[1] / width), n_fft // 2)
    if low >= high or 0 in S.shape:
        return xp.zeros(batch, S.dtype)
    around = (S[..., low + step : high + step, :] for step in (-1, 0, 1))
    least, bins = _PEAK_SHARE * S.max(-2, keepdims=True), np.arange(low, high, dtype=S.dtype)
    peaks = _peaks(runtime, *around, least, bins[:, None], width=width, classes=classes)
    tally = _strong_votes(*(v.reshape(*batch, -1) for v in peaks))
    return xp.where(tally.any(-1), tally.argmax(-1).astype(S.dtype) / _TUNINGS - 0.5, 0)


def _norms(values: Array, p: float) -> Array:
    peak = values.max(-2, keepdims=True)
    if p == math.inf:
        return peak
    return peak * safe_power(safe_power(quotient(values, peak), p).sum(-2, keepdims=True), 1 / p)


def _chroma(
    x: Track,
    transform: FrameTransform,
    tuning: Array | None,
    gaussian: tuple[float, float],
    *,
    width: float,
    classes: int,
    first: int,
    norm: float | None,
) -> Track:
    S, (centre, spread) = framed(x, transform), gaussian
    if tuning is None:
        tuning = _estimated_tuning(S.data, width, classes, transform.framing.size, x.runtime)
    # Each bin's pitch in classes above A0. Bin 0 stands an octave and a half below bin 1.
    bins = np.arange(S.data.shape[-2] + 1.0).clip(2**-1.5)
    pitches = classes * np.log2(bins * width / _A0)
    reach = np.maximum(np.diff(pitches), 1).astype(S.dtype)
    tuning, half = tuning[..., None, None], round(classes / 2)
    gaps = (pitches[:-1] - first - np.arange(classes)[:, None] + half) % classes
    weights = x.xp.exp(-2 * (((gaps.astype(S.dtype) - tuning) % classes - half) / reach) ** 2)
    octaves = (pitches[:-1].astype(S.dtype) - tuning) / classes
    weights *= x.xp.exp(-0.5 * ((octaves - centre) / spread) ** 2) / _norms(weights, 2)
    sums = product(weights, S.data, x.runtime)
    return S.with_data(sums if norm is None else quotient(sums, _norms(sums, norm)))
