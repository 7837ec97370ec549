"""Pitch by YIN (de Cheveigné and Kawahara, 2002)."""

import math

import numpy as np
import scipy

from jaxdsp._core import checks
from jaxdsp._core.boundary import as_track, run
from jaxdsp._core.dtypes import Array, ArrayLike, namespace
from jaxdsp._core.extension import PadMode
from jaxdsp._core.framing import Framing, checked_framing
from jaxdsp._core.padded import Kind
from jaxdsp._core.runtime import Runtime
from jaxdsp._core.safe_math import quotient
from jaxdsp._core.slicing import delayed, resized, take_time
from jaxdsp._core.track import Track
from jaxdsp._kernels.fft import transform


def yin(
    x: Kind | ArrayLike,
    sample_rate: float,
    frame_length: int = 2048,
    hop_length: int | None = None,
    *,
    fmin: float,
    fmax: float,
    trough_threshold: float = 0.1,
    center: bool = True,
    pad_mode: PadMode = "constant",
) -> Kind:
    """The fundamental frequency of each frame in Hz, with librosa's values.

    Every frame gets an estimate, voiced or not.

    Args:
        x: Shape `(..., samples)`.
        sample_rate: In Hz.
        frame_length: Samples in a frame; best two periods of `fmin` or more.
        hop_length: By default a quarter of a frame. `center` and `pad_mode` are as for `stft`.
        fmin: The lowest pitch, in Hz. Its period must fit in a frame.
        fmax: The highest, at most half the sample rate.
        trough_threshold: The first dip of the normalised difference below this is the period.
            Failing that, the deepest is.

    Returns:
        Shape `(..., frames)`.

    Example:
        >>> tone = np.sin(2 * np.pi * 200 / 16000 * np.arange(2048))
        >>> dsp.yin(tone, 16000, fmin=80, fmax=800, center=False).round()
        Array([200.], dtype=float32)
    """
    track, rate = as_track(x), checks.positive("sample_rate", sample_rate)
    size = checks.integer("frame_length", frame_length, 4)
    hop = size // 4 if hop_length is None else hop_length
    framing = checked_framing(size, hop, center, pad_mode)
    fmin, fmax = checks.positive("fmin", fmin), checks.number("fmax", fmax, 0, rate / 2)
    if not rate / (size - 1) < fmin < fmax:
        raise ValueError(
            f"fmin must be above {rate / (size - 1):g}, for a period to fit in frame_length, and "
            f"below fmax ({fmax:g}); got {fmin:g}"
        )
    threshold = checks.number("trough_threshold", trough_threshold, 0)
    checks.result_shape((*track.data.shape[:-1], framing.count(track.size), size))
    periods = math.floor(rate / fmax), math.ceil(rate / fmin)
    return run(_yin, track, rate, threshold, framing=framing, periods=periods)


def vertex(before: Array, at: Array, after: Array) -> Array:
    """How far from the middle point the parabola through three turns; 0 if beyond the others."""
    slope, bend = (after - before) / 2, after + before - 2 * at
    return quotient(-slope, namespace(at).where(abs(slope) < abs(bend), bend, 0))


def _normalised_difference(frames: Array, longest: int, runtime: Runtime) -> Array:
    """For lags from 1: d(k) = sum_n (x[n] - x[n + k])², divided by its mean up to k."""
    n = 2 * scipy.fft.next_fast_len(math.ceil((frames.shape[-1] + longest) / 2), real=True)
    spectra = transform(resized(frames, n), "rfft", n, runtime=runtime)
    r = transform(spectra * spectra.conj(), "irfft", n, 1 / n, runtime)
    d = 2 * (r[..., :1] - r[..., 1 : longest + 1]) - (frames[..., :longest] ** 2).cumsum(-1)
    return quotient(d * np.arange(1, longest + 1, dtype=d.dtype), d.cumsum(-1))


def _yin(
    x: Track, rate: float, threshold: float, *, framing: Framing, periods: tuple[int, int]
) -> Track:
    frames, (shortest, longest) = framing.cut(x, framing.count(x.size)), periods
    xp, d = x.xp, _normalised_difference(frames, longest, x.runtime)[..., shortest - 1 :]
    lags, before, after = np.arange(d.shape[-1]), delayed(d, 1), delayed(d, -1)
    trough = xp.where(lags == 0, d < after, (d < before) & ((d <= after) | (lags == lags[-1])))
    best = xp.where(trough & (d < threshold), -np.inf, d).argmin(-1, keepdims=True)
    shift = vertex(*(take_time(d, best + step) for step in (-1, 0, 1)))
    period = shortest + best.astype(x.dtype) + xp.where((best > 0) & (best < lags[-1]), shift, 0)
    return x.with_data(rate / period[..., 0], framing.count(x.lengths))
