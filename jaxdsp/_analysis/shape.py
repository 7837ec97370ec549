"""The shape of each frame's spectrum, with librosa's values."""

from typing import Unpack

import numpy as np

from jaxdsp._core import checks
from jaxdsp._core.boundary import as_track, run
from jaxdsp._core.dtypes import Array, ArrayLike, namespace
from jaxdsp._core.padded import Kind, Signal
from jaxdsp._core.safe_math import quotient, safe_power
from jaxdsp._core.track import Track
from jaxdsp._kernels.elementwise import Elementwise
from jaxdsp._kernels.framed import FrameTransform, framed
from jaxdsp._spectral.decibels import checked_floors
from jaxdsp._spectral.stft import StftOptions, checked_spectrogram


def spectral_centroid(
    x: Kind | ArrayLike,
    sample_rate: float,
    n_fft: int = 2048,
    hop_length: int = 512,
    **stft_options: Unpack[StftOptions],
) -> Kind:
    """The mean frequency in Hz, weighted by magnitude. It is 0 for silence.

    Args:
        x: Shape `(..., samples)`.
        sample_rate: In Hz.
        **stft_options: These, `n_fft` and `hop_length` are as for `stft`.

    Returns:
        Shape `(..., 1, frames)`.

    Example:
        >>> tone = np.sin(2 * np.pi * 1000 / 16000 * np.arange(2048))
        >>> round(float(dsp.spectral_centroid(tone, 16000, center=False)[0, 0]))
        1000
    """
    return run(_centroid, *_checked_magnitudes(x, sample_rate, n_fft, hop_length, stft_options))


def spectral_bandwidth(
    x: Kind | ArrayLike,
    sample_rate: float,
    n_fft: int = 2048,
    hop_length: int = 512,
    *,
    p: float = 2.0,
    norm: bool = True,
    **stft_options: Unpack[StftOptions],
) -> Kind:
    """The spread in Hz about the centroid: `(sum S |f - centroid|^p)^(1/p)`.

    Args:
        x: Shape `(..., samples)`.
        sample_rate: In Hz.
        p: The order of the mean.
        norm: Whether each frame's magnitudes S are scaled to sum to 1.
        **stft_options: These, `n_fft` and `hop_length` are as for `stft`.

    Returns:
        Shape `(..., 1, frames)`.

    Example:
        >>> dsp.spectral_bandwidth(jnp.ones((3, 16000)), 16000).shape
        (3, 1, 32)
    """
    operands = _checked_magnitudes(x, sample_rate, n_fft, hop_length, stft_options)
    return run(_bandwidth, *operands, p=checks.positive("p", p), norm=checks.flag("norm", norm))


def spectral_rolloff(
    x: Kind | ArrayLike,
    sample_rate: float,
    n_fft: int = 2048,
    hop_length: int = 512,
    *,
    roll_percent: float = 0.85,
    **stft_options: Unpack[StftOptions],
) -> Kind:
    """The lowest bin frequency, in Hz, up to which a share of the summed magnitude lies.

    Args:
        x: Shape `(..., samples)`.
        sample_rate: In Hz.
        roll_percent: That share, between 0 and 1.
        **stft_options: These, `n_fft` and `hop_length` are as for `stft`.

    Returns:
        Shape `(..., 1, frames)`.

    Example:
        >>> tone = np.sin(2 * np.pi * 1000 / 16000 * np.arange(2048))
        >>> dsp.spectral_rolloff(tone, 16000, roll_percent=0.5, center=False)
        Array([[1000.]], dtype=float32)
    """
    operands = _checked_magnitudes(x, sample_rate, n_fft, hop_length, stft_options)
    return run(_rolloff, *operands, checks.number("roll_percent", roll_percent, 0, 1))


def spectral_flatness(
    x: Kind | ArrayLike,
    n_fft: int = 2048,
    hop_length: int = 512,
    *,
    amin: float = 1e-10,
    power: float = 2.0,
    **stft_options: Unpack[StftOptions],
) -> Kind:
    """The spectrum's geometric mean over its arithmetic mean: near 0 for a tone, 1 if flat.

    Args:
        x: Shape `(..., samples)`.
        amin: The least value of a bin.
        power: The exponent of the magnitudes.
        **stft_options: These, `n_fft` and `hop_length` are as for `stft`.

    Returns:
        Shape `(..., 1, frames)`.

    Example:
        >>> dsp.spectral_flatness(jnp.eye(16)[8], 16, center=False).round(3)
        Array([[1.]], dtype=float32)
    """
    track, power = as_track(x, symbolic_ok=True), checks.positive("power", power)
    transform = checked_spectrogram(track, n_fft, hop_length, power, stft_options)
    return run(_flatness, track, transform, checked_floors(track.dtype, None, amin))


def _checked_magnitudes(
    x: Signal, sample_rate: float, n_fft: int, hop_length: int, options: StftOptions
) -> tuple[Track, FrameTransform, float]:
    """The signal, its transform, and the width of a bin in Hz."""
    track = as_track(x, symbolic_ok=True)
    transform = checked_spectrogram(track, n_fft, hop_length, 1.0, options)
    return track, transform, checks.positive("sample_rate", sample_rate) / transform.framing.size


def _bins(S: Track) -> Array:
    return np.arange(S.data.shape[-2], dtype=S.dtype)[:, None]


def _total(values: Array) -> Array:
    return values.sum(-2, keepdims=True)


def _mean_bin(S: Track) -> Array:
    return quotient(_total(S.data * _bins(S)), _total(S.data))


def _centroid(x: Track, transform: FrameTransform, width: float) -> Track:
    S = framed(x, transform)
    return S.with_data(width * _mean_bin(S))


@Elementwise
def _spread(S: Array, bins: Array, centre: Array, *, p: float) -> Array:
    return S * safe_power(namespace(S).abs(bins - centre), p)


def _bandwidth(x: Track, transform: FrameTransform, width: float, *, p: float, norm: bool) -> Track:
    S = framed(x, transform)
    moment = _total(_spread(S.runtime, S.data, _bins(S), _mean_bin(S), p=p))
    moment = quotient(moment, _total(S.data)) if norm else moment
    return S.with_data(width * safe_power(moment, 1 / p))


def _rolloff(x: Track, transform: FrameTransform, width: float, share: float) -> Track:
    S = framed(x, transform)
    running = S.xp.cumsum(S.data, -2)
    below = running < share * running[..., -1:, :]
    return S.with_data(width * _total(below.astype(S.dtype)))


def _flatness(x: Track, transform: FrameTransform, floors: Array) -> Track:
    S = framed(x, transform)
    level, logs = (v.mean(-2, keepdims=True) for v in _with_logs(S.runtime, S.data, floors[0]))
    return S.with_data(S.xp.exp(logs - S.xp.log(level)))


@Elementwise
def _with_logs(S: Array, floor: Array) -> tuple[Array, Array]:
    xp = namespace(S)
    return (values := xp.maximum(S, floor)), xp.log(values)
