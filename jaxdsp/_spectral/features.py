"""Features made from spectrograms: cepstra, deltas and normalisations."""

import functools
from typing import Literal, Unpack

import numpy as np

from jaxdsp._boundary import Kind, Track, as_track, replayable, run
from jaxdsp._boundary.parts import on_real_and_imag
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, cast, is_complex, namespace
from jaxdsp._core.lazy import scipy
from jaxdsp._core.slicing import take_time
from jaxdsp._design.savgol import savgol_taps
from jaxdsp._framing.extension import PadMode, extend_ends
from jaxdsp._framing.framing import Center
from jaxdsp._ops.correlate.op import correlate
from jaxdsp._ops.elementwise.op import Elementwise
from jaxdsp._ops.sliding.op import standardise_locally
from jaxdsp._ops.sliding.reference import Sliding
from jaxdsp._ops.standardise.op import standardise
from jaxdsp._ops.stft.op import transform_frames
from jaxdsp._ops.stft.transform import FrameTransform
from jaxdsp._spectral.cosine import Norm
from jaxdsp._spectral.decibels import checked_floors, decibels
from jaxdsp._spectral.mel import MelNorm, MelOptions, checked_mel, melspectrogram, project_frames
from jaxdsp._spectral.sources import audio_or_features

DeltaMode = Literal["interp", "nearest", "mirror", "constant"]
_EXTENSIONS: dict[DeltaMode, PadMode] = {"mirror": "reflect", "constant": "constant"}


class MfccOptions(MelOptions, total=False):
    """What `mfcc` passes to `melspectrogram`."""

    center: Center


@replayable
def mfcc(
    x: Kind | ArrayLike | None = None,
    sample_rate: float | None = None,
    n_fft: int = 2048,
    hop_length: int | None = None,
    *,
    S: Kind | ArrayLike | None = None,
    n_mfcc: int = 20,
    dct_type: int = 2,
    norm: Norm = "ortho",
    lifter: float = 0,
    mel_norm: MelNorm = "slaney",
    top_db: float | None = 80.0,
    **mel_options: Unpack[MfccOptions],
) -> Kind:
    """Mel-frequency cepstral coefficients, with librosa's values.

    Args:
        x: Shape `(..., samples)`.
        sample_rate: The sample rate in Hz.
        n_fft: The frame length, which is also that of the FFT.
        hop_length: The step between frames; by default a quarter of the window.
        S: Mel bands in dB, `(..., n_mels, frames)`, in place of `x` and `sample_rate`.
        n_mfcc: How many coefficients to keep; at most `n_mels`.
        dct_type: The type of the cosine transform, from 1 to 4.
        norm: The cosine transform's scaling: "ortho", "forward", "backward" or None.
        lifter: If above 0, scales coefficient `n` by `1 + lifter / 2 * sin(pi (n + 1) / lifter)`.
        mel_norm: The mel filters' scaling: "slaney" for unit area, None for unit height, or p for
            unit p-norm.
        top_db: No band is lower than this far below an example's peak. None turns that off.
        **mel_options: Further arguments for `melspectrogram`, such as `n_mels`, `fmax` and
            `window`.

    Returns:
        Shape `(..., n_mfcc, frames)`.

    See Also:
        `delta` adds derivatives, `cmvn` standardises, and `presets.kaldi_mfcc` has Kaldi's values.

    References:
        S. Davis and P. Mermelstein, "Comparison of parametric representations for monosyllabic word
        recognition in continuously spoken sentences", 1980.

    Example:
        >>> dsp.mfcc(jnp.ones(1600), 16000, 400, 160, n_mfcc=13, n_mels=40).shape
        (13, 11)
    """
    track = audio_or_features(x, S, symbolic_ok=True)
    own = {"sample_rate": sample_rate, "n_fft": n_fft, "hop_length": hop_length, "norm": mel_norm}
    options = checks.options(melspectrogram, mel_options) | own
    mel = checked_mel(track, options) if S is None else None
    bands = checks.integer("n_mels", mel.rows if mel else track.data.shape[-2], 1, 4096)
    count = checks.integer("n_mfcc", n_mfcc, 1, bands)
    kind, norm = checks.integer("dct_type", dct_type, 1, 4), checks.choice("norm", norm, Norm)
    matrix = cepstral_matrix(bands, count, kind, norm, checks.number("lifter", lifter, 0), 1)
    if mel is None:
        return run(project_frames, track, cast(matrix, track.dtype))
    return run(_mfcc, track, mel, checked_floors(track.dtype, top_db), cast(matrix, track.dtype))


def _mfcc(x: Track, mel: FrameTransform, floors: Array, matrix: Array) -> Track:
    return project_frames(decibels(transform_frames(x, mel), floors), matrix)


@functools.lru_cache(maxsize=16)
def cepstral_matrix(
    bands: int, count: int, kind: int, norm: Norm, lifter: float, first: int
) -> np.ndarray:
    """The first rows of a DCT, liftered with coefficients numbered from `first`."""
    matrix = scipy.fft.dct(np.eye(bands), kind, axis=0, norm=norm)[:count]
    if lifter:
        matrix *= 1 + lifter / 2 * np.sin(np.pi * (first + np.arange(count))[:, None] / lifter)
    return matrix


@replayable
def delta(
    data: Kind | ArrayLike, *, width: int = 9, order: int = 1, mode: DeltaMode = "interp"
) -> Kind:
    """A smoothed derivative along time, with the values of `librosa.feature.delta`.

    Args:
        data: Shape `(..., frames)`.
        width: The odd number of frames to fit over, at least 3.
        order: Which derivative; below `width`.
        mode: The edges: "interp", "nearest", "mirror" or "constant". With "interp", a clip shorter
            than `width` has its last frame repeated to that length.

    Returns:
        The shape of `data`.

    See Also:
        `signal.savgol_filter` is the same fit with more choices.

    References:
        A. Savitzky and M. J. E. Golay, "Smoothing and differentiation of data by simplified least
        squares procedures", 1964.

    Example:
        >>> dsp.delta(2 * jnp.arange(4.0), width=3).round(4)
        Array([2., 2., 2., 2.], dtype=float32)
    """
    if (width := checks.integer("width", width, 3, 2**12)) % 2 == 0:
        raise ValueError(f"width must be odd, got {width}")
    order = checks.integer("order", order, 1, min(width - 1, 8))
    mode = checks.choice("mode", mode, DeltaMode)
    track = as_track(data, "data", complex_ok=True, precise=True)
    return run(_delta, track, width=width, order=order, mode=mode)


def _delta(x: Track, *, width: int, order: int, mode: DeltaMode) -> Track:
    """A Savitzky-Golay filter (1964)."""
    if is_complex(x):
        return on_real_and_imag(functools.partial(_delta, width=width, order=order, mode=mode), x)
    half, lengths = width // 2, x.row_lengths[..., None]
    size = max(x.size, width)
    xp, taps = x.xp, _derivative_taps(width, order).astype(x.dtype)
    y = correlate(
        extend_ends(x, half, width, _EXTENSIONS.get(mode, "edge")), taps, 0, size, x.runtime
    )
    if mode == "interp":
        # The fitted polynomial's highest derivative is constant over the first and last windows.
        steps, last = xp.arange(size), xp.maximum(lengths - 1 - half, half)
        y = _hold_ends(
            y, steps < half, y[..., half, None], steps > last, take_time(y, last), runtime=x.runtime
        )
    return x.with_data(y[..., : x.size])


@Elementwise
def _hold_ends(y: Array, early: Array, first: Array, late: Array, last: Array) -> Array:
    xp = namespace(y)
    return xp.where(early, first, xp.where(late, last, y))


@functools.lru_cache(maxsize=16)
def _derivative_taps(width: int, order: int) -> np.ndarray:
    return savgol_taps(width, order, order, 1.0, width // 2)


@replayable
def cmvn(
    x: Kind | ArrayLike,
    *,
    variance: bool = True,
    ddof: int = 0,
    eps: float = 1e-5,
    window: int | None = None,
    center: bool = False,
    min_window: int | None = None,
) -> Kind:
    """Standardises each band over its clip's valid frames: `(x - mean) / (deviation + eps)`.

    With a `window` the statistics slide, as in Kaldi's `apply-cmvn-sliding`, whose defaults are
    `window=600` and `variance=False`.

    Args:
        x: Shape `(..., frames)`.
        variance: Whether to divide as well as subtract.
        ddof: 0 for the plain deviation, 1 for the unbiased variance's.
        eps: Keeps a constant band, or a single frame, at zero.
        window: Each frame's statistics are those of itself and so many frames before it. By default
            they are the whole clip's.
        center: Whether to take `window` frames around each frame instead. Near an end they are the
            clip's first or last.
        min_window: Without `center`, the first frames look ahead until there are so many. By
            default 100, or `window` if that is less.

    Returns:
        The shape of `x`.

    See Also:
        `mfcc` and `presets` give the features that it is used on.

    Example:
        >>> dsp.cmvn(jnp.array([[1.0, 5.0]])).round(3)
        Array([[-1.,  1.]], dtype=float32)
        >>> dsp.cmvn(jnp.array([1.0, 3, 9, 9]), variance=False, window=1)
        Array([0., 1., 3., 0.], dtype=float32)
    """
    track, eps = as_track(x, symbolic_ok=window is None, precise=True), checks.positive("eps", eps)
    variance, ddof = checks.flag("variance", variance), checks.integer("ddof", ddof, 0, 1)
    centred = checks.flag("center", center)
    if window is None and (centred or min_window is not None):
        raise ValueError("window must be given with center or min_window, got None")
    if window is None:
        return run(standardise, track, eps if variance else None, ddof=ddof)
    width = checks.integer("window", window, 1, 2**26)
    fewest = min(100, width) if min_window is None else min_window
    fewest = checks.integer("min_window", fewest, 1, width + 1)
    sliding = Sliding(width, (width - 1) // 2, width) if centred else Sliding(width + 1, 0, fewest)
    return run(standardise_locally, track, eps if variance else None, window=sliding, ddof=ddof)
