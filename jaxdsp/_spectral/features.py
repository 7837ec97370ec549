"""Features made from spectrograms: cepstra, deltas and normalisations."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import scipy

from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, cast
from jaxdsp._core.extension import extended
from jaxdsp._core.guarded import raised
from jaxdsp._core.track import Signal, Track, take_time
from jaxdsp._kernels.correlate import correlate
from jaxdsp._spectral.decibels import power_to_db
from jaxdsp._spectral.mel import melspectrogram

_DELTA_MODES = {"interp": "edge", "nearest": "edge", "mirror": "reflect", "constant": "constant"}


def mfcc(
    x: Signal,
    sample_rate: float,
    n_fft: int = 2048,
    hop_length: int | None = None,
    *,
    n_mfcc: int = 20,
    dct_type: int = 2,
    norm: str | None = "ortho",
    lifter: float = 0,
    mel_norm: str | float | None = "slaney",
    top_db: float | None = 80.0,
    **mel_options: Any,
) -> Signal:
    """Mel-frequency cepstral coefficients, with librosa's values.

    Args:
        x: Shape `(..., samples)`.
        n_mfcc: How many coefficients to keep; at most `n_mels`.
        dct_type: 1 to 4.
        norm: The DCT's normalisation.
        lifter: If above 0, scales coefficient `n` by `1 + lifter / 2 * sin(pi (n + 1) / lifter)`.
        mel_norm: `melspectrogram`'s `norm`.
        top_db: As for `power_to_db`.
        **mel_options: These and the other arguments go to `melspectrogram`.

    Returns:
        Shape `(..., n_mfcc, frames)`.

    Example:
        >>> dsp.mfcc(jnp.ones(1600), 16000, 400, 160, n_mfcc=13, n_mels=40).shape
        (13, 11)
    """
    mel = melspectrogram(x, sample_rate, n_fft, hop_length, norm=mel_norm, **mel_options)
    decibels = Track.of(power_to_db(mel, top_db=top_db))
    bands = checks.integer("n_mels", decibels.data.shape[-2], 1, 4096)
    count, kind = (
        checks.integer("n_mfcc", n_mfcc, 1, bands),
        checks.integer("dct_type", dct_type, 1, 4),
    )
    norm = checks.choice("norm", norm, (None, "backward", "ortho", "forward"))
    matrix = cepstral_matrix(bands, count, kind, norm, checks.number("lifter", lifter, 0), 1)
    return _project(cast(matrix, decibels.dtype), decibels)


@functools.lru_cache(maxsize=16)
def cepstral_matrix(
    bands: int, count: int, kind: int, norm: str | None, lifter: float, first: int
) -> np.ndarray:
    """The first rows of a DCT, liftered with coefficients numbered from `first`."""
    matrix = scipy.fft.dct(np.eye(bands), kind, axis=0, norm=norm)[:count]
    if lifter:
        matrix *= 1 + lifter / 2 * np.sin(np.pi * (first + np.arange(count))[:, None] / lifter)
    return matrix


@jax.jit
def _project(matrix: Array, x: Track) -> Signal:
    return x.with_data(jnp.matmul(matrix, x.data, precision="highest")).signal()


def delta(data: Signal, *, width: int = 9, order: int = 1, mode: str = "interp") -> Signal:
    """A smoothed derivative along time, with the values of `librosa.feature.delta`.

    Args:
        data: Shape `(..., frames)`.
        width: The odd number of frames to fit over, at least 3.
        order: Which derivative; below `width`.
        mode: The edges: "interp", "nearest", "mirror" or "constant". With "interp", a clip shorter
            than `width` has its last frame repeated to that length.

    Returns:
        The shape of `data`.

    Example:
        >>> dsp.delta(2 * jnp.arange(4.0), width=3).round(4)
        Array([2., 2., 2., 2.], dtype=float32)
    """
    if (width := checks.integer("width", width, 3, 2**12)) % 2 == 0:
        raise ValueError(f"width must be odd, got {width}")
    order = checks.integer("order", order, 1, min(width - 1, 8))
    return _delta(Track.of(data, "data"), width, order, checks.choice("mode", mode, _DELTA_MODES))


@functools.partial(jax.jit, static_argnums=(1, 2, 3))
def _delta(x: Track, width: int, order: int, mode: str) -> Signal:
    half, lengths = width // 2, x.per_row(x.lengths)[..., None]
    size = max(x.size, width)
    taps = scipy.signal.savgol_coeffs(width, order, deriv=order, use="dot").astype(x.dtype)
    y = correlate(extended(x, half, width, _DELTA_MODES[mode]), taps, 0, size)
    if mode == "interp":
        # The fitted polynomial's highest derivative is constant over the first and last windows.
        steps, last = jnp.arange(size), jnp.maximum(lengths - 1 - half, half)
        y = jnp.where(
            steps < half, y[..., half, None], jnp.where(steps > last, take_time(y, last), y)
        )
    return x.with_data(y[..., : x.size]).zeroed()


def cmvn(x: Signal, *, variance: bool = True, ddof: int = 0, eps: float = 1e-5) -> Signal:
    """Standardises each band over its clip's valid frames: `(x - mean) / (deviation + eps)`.

    Args:
        x: Shape `(..., frames)`.
        variance: Whether to divide as well as subtract.
        ddof: 0 for the plain deviation, 1 for the unbiased variance's.
        eps: Keeps a constant band, or a single frame, at zero.

    Returns:
        The shape of `x`.

    Example:
        >>> dsp.cmvn(jnp.array([[1.0, 5.0]])).round(3)
        Array([[-1.,  1.]], dtype=float32)
    """
    options = (
        checks.flag("variance", variance),
        checks.integer("ddof", ddof, 0, 1),
        checks.positive("eps", eps),
    )
    return _cmvn(Track.of(x), *options)


def standardised(x: Track, variance: bool, ddof: int, eps: float) -> Signal:
    """`cmvn` for checked arguments."""
    # Measuring from the first frame makes a constant band exactly zero.
    centred = x.with_data(x.filled() - x.filled()[..., :1])
    centred = x.with_data(x.with_data(centred.data - centred.mean()).filled())
    if not variance:
        return centred.signal()
    spread = x.with_data(centred.data**2).mean(ddof)
    return x.with_data(centred.data / (raised(spread, 0.5) + eps)).signal()


_cmvn = jax.jit(standardised, static_argnums=(1, 2, 3))
