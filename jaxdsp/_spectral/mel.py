"""Mel filter banks and mel spectrograms."""

import functools
from collections.abc import Mapping
from typing import Any, Literal, TypeAlias, TypedDict

import numpy as np
from numpy.typing import DTypeLike

from jaxdsp._boundary import Kind, Signal, Track, as_operand, replayable, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, cast
from jaxdsp._core.windows import Window
from jaxdsp._framing.extension import PadMode
from jaxdsp._framing.framing import MAX_FFT, Center
from jaxdsp._ops.conv1d.op import matrix_product
from jaxdsp._ops.stft.op import transform_frames
from jaxdsp._ops.stft.transform import FrameTransform
from jaxdsp._spectral.sources import audio_or_features, n_fft_of
from jaxdsp._spectral.stft import StftOptions, stft_for
from jaxdsp._spectral.units import hz_to_mel, mel_frequencies

_MOST_WEIGHTS = 2**27


MelNorm: TypeAlias = Literal["slaney"] | float | None


class MelOptions(TypedDict, total=False):
    """The keyword-only arguments of `melspectrogram` that keep their names in every feature."""

    n_mels: int
    fmin: float
    fmax: float | None
    htk: bool
    filters: Signal | None
    power: float
    win_length: int | None
    window: Window
    pad_mode: PadMode


def triangles(corners: Array, positions: Array) -> np.ndarray:
    """One triangle of height 1 for each run of three corners, sampled at `positions`."""
    return np.stack(
        [np.interp(positions, corners[i : i + 3], [0, 1, 0]) for i in range(len(corners) - 2)]
    )


def htk_triangles(rate: float, n_fft: int, count: int, low: float, high: float) -> np.ndarray:
    """Triangles that are straight on HTK's mel scale, as those of Kaldi and TensorFlow are."""
    first, last = hz_to_mel(np.array([low, high]), htk=True)
    positions = hz_to_mel(np.fft.rfftfreq(n_fft, 1 / rate), htk=True)
    return triangles(np.linspace(first, last, count + 2), positions)


def mel_filters(
    sample_rate: float,
    n_fft: int,
    *,
    n_mels: int = 128,
    fmin: float = 0.0,
    fmax: float | None = None,
    htk: bool = False,
    norm: MelNorm = "slaney",
    dtype: DTypeLike = np.float32,
) -> np.ndarray:
    """Triangular filters spaced on the mel scale, with librosa's values.

    Warns if a filter is so narrow, or so high, that it covers no bin.

    Args:
        sample_rate: In Hz.
        n_fft: The transform's length.
        n_mels: The number of filters.
        fmin: The lowest corner, in Hz.
        fmax: The highest corner, by default half the sample rate.
        htk: Whether to use HTK's mel scale instead of Slaney's.
        norm: "slaney" for unit area, None for unit height, or p for unit p-norm.
        dtype: The type of the result.

    Returns:
        A NumPy array of shape `(n_mels, n_fft // 2 + 1)`.

    See Also:
        `melspectrogram` applies them, and `mel_frequencies` gives their corners.

    References:
        M. Slaney, "Auditory Toolbox, version 2", 1998.

    Example:
        >>> dsp.mel_filters(16000, 400, n_mels=80).shape
        (80, 201)
    """
    if np.dtype(dtype).kind != "f":
        raise TypeError(f"dtype must be a floating-point type, got {np.dtype(dtype)}")
    return shared_filters(sample_rate, n_fft, n_mels, fmin, fmax, htk, norm, np.dtype(dtype)).copy()


def shared_filters(
    sample_rate: float,
    n_fft: int,
    n_mels: int,
    fmin: float,
    fmax: float | None,
    htk: bool,
    norm: MelNorm,
    dtype: np.dtype,
) -> np.ndarray:
    """`mel_filters` from a cache; the caller must not write to them."""
    sample_rate = checks.positive("sample_rate", sample_rate)
    n_fft = checks.integer("n_fft", n_fft, 1, MAX_FFT)
    n_mels = checks.integer("n_mels", n_mels, 1, min(2**16, _MOST_WEIGHTS // (n_fft // 2 + 1)))
    fmin = checks.number("fmin", fmin, 0)
    fmax = sample_rate / 2 if fmax is None else checks.positive("fmax", fmax)
    if fmin >= fmax:
        raise ValueError(f"fmin must be below fmax ({fmax:g}), got {fmin:g}")
    if isinstance(norm, str):
        checks.choice("norm", norm, ("slaney", None))
    elif norm is not None:
        norm = checks.exponent("norm", norm)
    filters, empty = _build_filters(
        sample_rate, n_fft, n_mels, fmin, fmax, checks.flag("htk", htk), norm, dtype
    )
    if empty:
        checks.warn(
            f"mel filters {empty} are empty; use fewer mels, a larger n_fft, or an fmax of at "
            f"most {sample_rate / 2:g}"
        )
    return filters


@functools.lru_cache(maxsize=32)
def _build_filters(
    sample_rate: float,
    n_fft: int,
    n_mels: int,
    fmin: float,
    fmax: float,
    htk: bool,
    norm: MelNorm,
    dtype: np.dtype,
) -> tuple[np.ndarray, list[int]]:
    corners = mel_frequencies(n_mels + 2, fmin=fmin, fmax=fmax, htk=htk)
    filters = triangles(corners, np.fft.rfftfreq(n_fft, 1 / sample_rate))
    empty = ~filters.any(axis=1)
    if isinstance(norm, str):
        filters *= 2 / (corners[2:] - corners[:-2])[:, None]
    elif norm is not None:
        filters /= np.where(empty, 1, np.linalg.norm(filters, norm, axis=1))[:, None]
    return filters.astype(dtype), np.flatnonzero(empty).tolist()


@replayable
def melspectrogram(
    x: Kind | ArrayLike | None = None,
    sample_rate: float | None = None,
    n_fft: int = 2048,
    hop_length: int | None = None,
    *,
    S: Kind | ArrayLike | None = None,
    n_mels: int = 128,
    fmin: float = 0.0,
    fmax: float | None = None,
    htk: bool = False,
    norm: MelNorm = "slaney",
    filters: Signal | None = None,
    power: float = 2.0,
    win_length: int | None = None,
    window: Window = "hann",
    center: Center = True,
    pad_mode: PadMode = "constant",
) -> Kind:
    """`mel_filters` applied to `spectrogram`, in one pass.

    Args:
        x: Shape `(..., samples)`.
        sample_rate: In Hz.
        n_fft: The transform's length.
        hop_length: The step between frames; by default a quarter of the window.
        S: A spectrogram, `(..., bins, frames)`, in place of `x`. It is not raised to `power`.
        n_mels: The number of filters.
        fmin: The lowest corner, in Hz.
        fmax: The highest corner, by default half the sample rate.
        htk: Whether to use HTK's mel scale instead of Slaney's.
        norm: "slaney" for unit area, None for unit height, or p for unit p-norm.
        filters: A matrix `(bands, n_fft // 2 + 1)` to use in place of the mel filters. It may be
            traced, and so learned.
        power: The exponent of the magnitudes: 1 for amplitude, or 2 for power.
        win_length: The window's length, by default `n_fft`. A shorter window is centred.
        window: A name or tuple for `scipy.signal.get_window`, a function of the length, or the
            values.
        center: Whether to extend the signal so that frame `t` is centred on sample
            `t * hop_length`.
        pad_mode: How the ends are extended: "constant" (zeros), "reflect", "symmetric" or "edge".

    Returns:
        Shape `(..., n_mels, frames)`.

    See Also:
        `power_to_db` takes the logarithm, `mfcc` goes on to cepstra, and `presets` has the features
        of well-known models.

    Example:
        >>> dsp.melspectrogram(jnp.zeros((2, 16000)), 16000, 400, 160, n_mels=80).shape
        (2, 80, 101)
    """
    arguments, track = dict(locals()), audio_or_features(x, S, symbolic_ok=True)
    if S is None:
        return run(transform_frames, track, checked_mel(track, arguments))
    bank = arguments | {"n_fft": n_fft_of(track, n_fft)}
    return run(project_frames, track, _checked_filters(track, bank))


def project_frames(x: Track, matrix: Array) -> Track:
    """The product of a matrix with each frame."""
    return x.with_data(matrix_product(cast(matrix, x.dtype), x.fill_padding(), x.runtime))


def checked_mel(x: Track, arguments: Mapping[str, Any]) -> FrameTransform:
    """The transform for `melspectrogram`'s arguments by name. Absent ones have its defaults."""
    given = {**checks.defaults(melspectrogram), **arguments}
    framing = {name: given[name] for name in ("n_fft", "hop_length", *StftOptions.__annotations__)}
    stft = stft_for(x, **framing, power=checks.positive("power", given["power"]))
    return FrameTransform(stft.window, stft.analysis, _checked_filters(x, given))


def _checked_filters(x: Track, given: Mapping[str, Any]) -> Array:
    if given["filters"] is None:
        bank = {name: given[name] for name in ("n_fft", "n_mels", "fmin", "fmax", "htk", "norm")}
        return shared_filters(given["sample_rate"], **bank, dtype=x.dtype)
    filters, bins = as_operand("filters", given["filters"], x), int(given["n_fft"]) // 2 + 1
    if filters.shape[1:] != (bins,):
        raise ValueError(f"filters must have shape (bands, {bins}), got {filters.shape}")
    return filters
