"""The shape of each frame's spectrum, with librosa's values."""

import itertools
from typing import Unpack

import jax.numpy as jnp
import numpy as np

from jaxdsp._boundary import Kind, Signal, Track, replayable, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, namespace
from jaxdsp._core.recording import recorded_whole
from jaxdsp._core.safe_math import maximum_or_nan, safe_divide, safe_power
from jaxdsp._ops.elementwise.op import Elementwise
from jaxdsp._ops.stft.transform import FrameTransform
from jaxdsp._runtime import Operation
from jaxdsp._spectral.decibels import checked_floors
from jaxdsp._spectral.sources import checked_source, describe_frames
from jaxdsp._spectral.stft import StftOptions


@replayable
def spectral_centroid(
    x: Kind | ArrayLike | None = None,
    sample_rate: float | None = None,
    n_fft: int = 2048,
    hop_length: int = 512,
    *,
    S: Kind | ArrayLike | None = None,
    **stft_options: Unpack[StftOptions],
) -> Kind:
    """The mean frequency in Hz, weighted by magnitude. It is 0 for silence.

    Args:
        x: Shape `(..., samples)`.
        sample_rate: In Hz.
        n_fft: The frame length, which is also that of the FFT.
        hop_length: The step between frames, in samples.
        S: Magnitudes, `(..., bins, frames)`, in place of `x`.
        **stft_options: `win_length`, `window`, `center` and `pad_mode`, which go to `stft`.

    Returns:
        Shape `(..., 1, frames)`.

    See Also:
        `spectral_bandwidth` is the spread about it.

    Example:
        >>> tone = np.sin(2 * np.pi * 1000 / 16000 * np.arange(2048))
        >>> round(float(dsp.spectral_centroid(tone, 16000, center=False)[0, 0]))
        1000
    """
    return run(_centroid, *_checked_magnitudes(x, S, sample_rate, n_fft, hop_length, stft_options))


@replayable
def spectral_bandwidth(
    x: Kind | ArrayLike | None = None,
    sample_rate: float | None = None,
    n_fft: int = 2048,
    hop_length: int = 512,
    *,
    S: Kind | ArrayLike | None = None,
    p: float = 2.0,
    norm: bool = True,
    **stft_options: Unpack[StftOptions],
) -> Kind:
    """The spread in Hz about the centroid: `(sum S |f - centroid|^p)^(1/p)`.

    Args:
        x: Shape `(..., samples)`.
        sample_rate: In Hz.
        n_fft: The frame length, which is also that of the FFT.
        hop_length: The step between frames, in samples.
        S: Magnitudes, `(..., bins, frames)`, in place of `x`.
        p: The order of the mean.
        norm: Whether each frame's magnitudes S are scaled to sum to 1.
        **stft_options: `win_length`, `window`, `center` and `pad_mode`, which go to `stft`.

    Returns:
        Shape `(..., 1, frames)`.

    See Also:
        `spectral_centroid` and `spectral_rolloff`.

    Example:
        >>> dsp.spectral_bandwidth(jnp.ones((3, 16000)), 16000).shape
        (3, 1, 32)
    """
    operands = _checked_magnitudes(x, S, sample_rate, n_fft, hop_length, stft_options)
    return run(_bandwidth, *operands, p=checks.positive("p", p), norm=checks.flag("norm", norm))


@replayable
def spectral_rolloff(
    x: Kind | ArrayLike | None = None,
    sample_rate: float | None = None,
    n_fft: int = 2048,
    hop_length: int = 512,
    *,
    S: Kind | ArrayLike | None = None,
    roll_percent: float = 0.85,
    **stft_options: Unpack[StftOptions],
) -> Kind:
    """The lowest bin frequency, in Hz, up to which a share of the summed magnitude lies.

    Args:
        x: Shape `(..., samples)`.
        sample_rate: In Hz.
        n_fft: The frame length, which is also that of the FFT.
        hop_length: The step between frames, in samples.
        S: Magnitudes, `(..., bins, frames)`, in place of `x`.
        roll_percent: The share, between 0 and 1.
        **stft_options: `win_length`, `window`, `center` and `pad_mode`, which go to `stft`.

    Returns:
        Shape `(..., 1, frames)`.

    See Also:
        `spectral_centroid` and `spectral_bandwidth`.

    Example:
        >>> tone = np.sin(2 * np.pi * 1000 / 16000 * np.arange(2048))
        >>> dsp.spectral_rolloff(tone, 16000, roll_percent=0.5, center=False)
        Array([[1000.]], dtype=float32)
    """
    operands = _checked_magnitudes(x, S, sample_rate, n_fft, hop_length, stft_options)
    return run(_rolloff, *operands, checks.number("roll_percent", roll_percent, 0, 1))


@replayable
def spectral_flatness(
    x: Kind | ArrayLike | None = None,
    n_fft: int = 2048,
    hop_length: int = 512,
    *,
    S: Kind | ArrayLike | None = None,
    amin: float = 1e-10,
    power: float = 2.0,
    **stft_options: Unpack[StftOptions],
) -> Kind:
    """The spectrum's geometric mean over its arithmetic mean: near 0 for a tone, 1 if flat.

    Args:
        x: Shape `(..., samples)`.
        n_fft: The frame length, which is also that of the FFT.
        hop_length: The step between frames, in samples.
        S: Magnitudes, `(..., bins, frames)`, in place of `x`.
        amin: The least value of a bin.
        power: The exponent of the magnitudes.
        **stft_options: `win_length`, `window`, `center` and `pad_mode`, which go to `stft`.

    Returns:
        Shape `(..., 1, frames)`.

    See Also:
        `spectral_contrast` compares peaks and valleys in each octave.

    Example:
        >>> dsp.spectral_flatness(jnp.eye(16)[8], 16, center=False).round(3)
        Array([[1.]], dtype=float32)
    """
    power = checks.positive("power", power)
    track, transform, _ = checked_source(x, S, n_fft, hop_length, power, stft_options)
    floors = checked_floors(track.dtype, None, amin)
    return run(_flatness, track, transform, floors, power=1.0 if transform else power)


def _checked_magnitudes(
    x: Signal | None,
    S: Signal | None,
    sample_rate: float | None,
    n_fft: int,
    hop_length: int,
    options: StftOptions,
) -> tuple[Track, FrameTransform | None, float]:
    """The signal, its transform, and the width of a bin in Hz."""
    track, transform, n_fft = checked_source(x, S, n_fft, hop_length, 1.0, options)
    return track, transform, checks.positive("sample_rate", sample_rate) / n_fft


def _bins(S: Array) -> Array:
    return np.arange(S.shape[-2], dtype=S.dtype)[:, None]


def _sum_over_bins(values: Array) -> Array:
    return values.sum(-2, keepdims=True)


def _mean_bin(S: Array) -> Array:
    return safe_divide(_sum_over_bins(S * _bins(S)), _sum_over_bins(S))


def _centroid(x: Track, transform: FrameTransform | None, width: float) -> Track:
    return describe_frames(x, transform, lambda S: width * _mean_bin(S))


@Elementwise
def _spread(S: Array, bins: Array, centre: Array, *, p: float) -> Array:
    return S * safe_power(namespace(S).abs(bins - centre), p)


def _bandwidth(
    x: Track, transform: FrameTransform | None, width: float, *, p: float, norm: bool
) -> Track:
    def describe(S: Array) -> Array:
        moment = _sum_over_bins(_spread(S, _bins(S), _mean_bin(S), runtime=x.runtime, p=p))
        return width * safe_power(safe_divide(moment, _sum_over_bins(S)) if norm else moment, 1 / p)

    return describe_frames(x, transform, describe)


@recorded_whole
def _add_bin_by_bin(S: np.ndarray) -> np.ndarray:
    """`np.cumsum` over the bins, which by itself takes one frame at a time and is far slower."""
    if S.size < 200 * S.shape[-2]:
        return np.cumsum(S, -2)
    running = S.copy()
    for below, above in itertools.pairwise(np.moveaxis(running, -2, 0)):
        above += below
    return running


_running_sum_over_bins = Operation(
    on_jax=lambda S: jnp.cumsum(S, -2), on_numpy=lambda S, runtime: _add_bin_by_bin(S)
)


def _rolloff(x: Track, transform: FrameTransform | None, width: float, share: float) -> Track:
    def describe(S: Array) -> Array:
        running = _running_sum_over_bins(S, runtime=x.runtime)
        level = share * running[..., -1:, :]
        return x.xp.where(
            x.xp.isnan(level), np.nan, width * _sum_over_bins((running < level).astype(S.dtype))
        )

    return describe_frames(x, transform, describe)


def _flatness(x: Track, transform: FrameTransform | None, floors: Array, *, power: float) -> Track:
    def describe(S: Array) -> Array:
        both = _floored_and_logs(S, floors[0], runtime=x.runtime, power=power)
        level, logs = (v.mean(-2, keepdims=True) for v in both)
        return x.xp.exp(logs - x.xp.log(level))

    return describe_frames(x, transform, describe)


@Elementwise
def _floored_and_logs(S: Array, floor: Array, *, power: float) -> tuple[Array, Array]:
    xp = namespace(S)
    return (values := maximum_or_nan(safe_power(S, power), floor)), xp.log(values)
