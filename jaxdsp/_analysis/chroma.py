"""Energy by pitch class (Ellis, 2007)."""

import math
from typing import Unpack

import numpy as np

from jaxdsp._analysis.tuning import estimate_tuning
from jaxdsp._boundary import Kind, Track, replayable, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, cast, namespace
from jaxdsp._core.safe_math import peak_or_nan, safe_divide, safe_power
from jaxdsp._framing.framing import MAX_FFT
from jaxdsp._ops.conv1d.op import matrix_product
from jaxdsp._ops.stft.transform import FrameTransform
from jaxdsp._spectral.sources import checked_source, describe_frames, transform_if_short
from jaxdsp._spectral.stft import StftOptions

_A0 = 27.5
_MOST_WEIGHTS = 2**26


@replayable
def chroma_stft(
    x: Kind | ArrayLike | None = None,
    sample_rate: float | None = None,
    n_fft: int = 2048,
    hop_length: int = 512,
    *,
    S: Kind | ArrayLike | None = None,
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
        n_fft: The frame length, which is also that of the FFT.
        hop_length: The step between frames, in samples.
        S: A power spectrogram, `(..., bins, frames)`, in place of `x`.
        n_chroma: Classes in an octave.
        tuning: The offset from A = 440 Hz, as a fraction of a class. It may be traced. By default
            it is estimated for each row.
        norm: Each frame is divided by this p-norm, unless it is None.
        ctroct: The octave, counted from 27.5 Hz, that has the most weight.
        octwidth: The deviation in octaves of that Gaussian weight, or None for equal weights.
        base_c: Whether the first class is C instead of A.
        **stft_options: `win_length`, `window`, `center` and `pad_mode`, which go to `stft`.

    Returns:
        Shape `(..., n_chroma, frames)`.

    See Also:
        `chroma_cqt` resolves low notes better.

    References:
        D. P. W. Ellis, "Chroma feature analysis and synthesis", 2007.

    Example:
        >>> a4 = np.sin(2 * np.pi * 440 / 22050 * np.arange(4096))
        >>> int(dsp.chroma_stft(a4, 22050)[:, 4].argmax())
        9
    """
    n_fft = checks.integer("n_fft", n_fft, 4, MAX_FFT)
    track, transform, n_fft = checked_source(x, S, n_fft, hop_length, 2.0, stft_options, False)
    classes = checks.integer("n_chroma", n_chroma, 1, min(1200, _MOST_WEIGHTS // n_fft))
    offset = None if tuning is None else cast(checks.coefficients("tuning", tuning), track.dtype)
    if offset is not None and offset.ndim:
        raise ValueError(f"tuning must be one number or None, got shape {offset.shape}")
    spread = math.inf if octwidth is None else checks.positive("octwidth", octwidth)
    operands = track, transform, offset, (checks.number("ctroct", ctroct), spread)
    width = checks.positive("sample_rate", sample_rate) / n_fft
    first = 3 * (classes // 12) * checks.flag("base_c", base_c)
    norm = None if norm is None else checks.exponent("norm", norm)
    return run(
        _chroma, *operands, n_fft=n_fft, width=width, classes=classes, first=first, norm=norm
    )


def _norms(values: Array, p: float) -> Array:
    peak = peak_or_nan(values, (-2,))
    if p == math.inf:
        return peak
    return peak * safe_power(safe_power(safe_divide(values, peak), p).sum(-2, keepdims=True), 1 / p)


def normalise_frames(values: Array, p: float | None) -> Array:
    """Each frame of `(..., classes, frames)` over its p-norm, unless that is None."""
    if p is None:
        return values
    norms = _norms(namespace(values).abs(values), p)
    return values * safe_divide(np.ones((), values.dtype), norms)


def _chroma(
    x: Track,
    transform: FrameTransform | None,
    tuning: Array | None,
    gaussian: tuple[float, float],
    *,
    n_fft: int,
    width: float,
    classes: int,
    first: int,
    norm: float | None,
) -> Track:
    source, (centre, spread) = transform_if_short(x, transform), gaussian
    if tuning is None:
        tuning = estimate_tuning(*source, width, classes, n_fft)
    # Each bin's pitch in classes above A0. Bin 0 stands an octave and a half below bin 1.
    bins = np.arange(n_fft // 2 + 2.0).clip(2**-1.5)
    pitches = classes * np.log2(bins * width / _A0)
    reach = np.maximum(np.diff(pitches), 1).astype(x.dtype)
    tuning, half = tuning[..., None, None], round(classes / 2)
    gaps = (pitches[:-1] - first - np.arange(classes)[:, None] + half) % classes
    weights = x.xp.exp(-2 * (((gaps.astype(x.dtype) - tuning) % classes - half) / reach) ** 2)
    octaves = (pitches[:-1].astype(x.dtype) - tuning) / classes
    weights *= x.xp.exp(-0.5 * ((octaves - centre) / spread) ** 2) / _norms(weights, 2)
    return describe_frames(
        *source, lambda S: normalise_frames(matrix_product(weights, S, x.runtime), norm)
    )
