"""The shape of each frame's spectrum, with librosa's values."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array
from jaxdsp._core.guarded import quotient, raised
from jaxdsp._core.track import Signal, Track
from jaxdsp._spectral.stft import spectrogram


def spectral_centroid(
    x: Signal,
    sample_rate: float,
    n_fft: int = 2048,
    hop_length: int = 512,
    **stft_options: Any,
) -> Signal:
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
    S = Track.of(spectrogram(x, n_fft, hop_length, power=1.0, **stft_options))
    return _centroid(S, _bin_width(sample_rate, n_fft))


def spectral_bandwidth(
    x: Signal,
    sample_rate: float,
    n_fft: int = 2048,
    hop_length: int = 512,
    *,
    p: float = 2.0,
    norm: bool = True,
    **stft_options: Any,
) -> Signal:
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
    S = Track.of(spectrogram(x, n_fft, hop_length, power=1.0, **stft_options))
    options = checks.positive("p", p), checks.flag("norm", norm)
    return _bandwidth(S, _bin_width(sample_rate, n_fft), *options)


def spectral_rolloff(
    x: Signal,
    sample_rate: float,
    n_fft: int = 2048,
    hop_length: int = 512,
    *,
    roll_percent: float = 0.85,
    **stft_options: Any,
) -> Signal:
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
    S = Track.of(spectrogram(x, n_fft, hop_length, power=1.0, **stft_options))
    share = checks.number("roll_percent", roll_percent, 0, 1)
    return _rolloff(S, _bin_width(sample_rate, n_fft), share)


def spectral_flatness(
    x: Signal,
    n_fft: int = 2048,
    hop_length: int = 512,
    *,
    amin: float = 1e-10,
    power: float = 2.0,
    **stft_options: Any,
) -> Signal:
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
    S = Track.of(spectrogram(x, n_fft, hop_length, power=power, **stft_options))
    return _flatness(S, checks.positive("amin", amin))


def _bin_width(sample_rate: float, n_fft: int) -> float:
    return checks.positive("sample_rate", sample_rate) / int(n_fft)


def _bins(S: Track) -> Array:
    return np.arange(S.data.shape[-2], dtype=S.dtype)[:, None]


def _total(values: Array) -> Array:
    return values.sum(-2, keepdims=True)


def _mean_bin(S: Track) -> Array:
    return quotient(_total(S.data * _bins(S)), _total(S.data))


@jax.jit(static_argnums=1)
def _centroid(S: Track, width: float) -> Signal:
    return S.with_data(width * _mean_bin(S)).signal()


@jax.jit(static_argnums=(1, 2, 3))
def _bandwidth(S: Track, width: float, p: float, norm: bool) -> Signal:
    moment = _total(S.data * raised(abs(_bins(S) - _mean_bin(S)), p))
    moment = quotient(moment, _total(S.data)) if norm else moment
    return S.with_data(width * raised(moment, 1 / p)).signal()


@jax.jit(static_argnums=(1, 2))
def _rolloff(S: Track, width: float, share: float) -> Signal:
    running = jnp.cumsum(S.data, -2)
    below = running < share * running[..., -1:, :]
    return S.with_data(width * _total(below.astype(S.dtype))).signal()


@jax.jit(static_argnums=1)
def _flatness(S: Track, amin: float) -> Signal:
    values = jnp.maximum(S.data, max(amin, float(np.finfo(S.dtype).tiny)))
    geometric = jnp.log(values).mean(-2, keepdims=True)
    return S.with_data(jnp.exp(geometric - jnp.log(values.mean(-2, keepdims=True)))).zeroed()
