"""scipy's `spectrogram`, `stft` and `istft`."""

import dataclasses
from typing import Any, Literal

import numpy as np

from jaxdsp._core import checks
from jaxdsp._core.boundary import as_track, run
from jaxdsp._core.dtypes import Array, ArrayLike, complex_dtype, is_traced
from jaxdsp._core.extension import Continuation, continued
from jaxdsp._core.framing import MAX_FFT, Framing, add_frames
from jaxdsp._core.hosting import answers_in_kind
from jaxdsp._core.padded import SignalKind
from jaxdsp._core.slicing import resized
from jaxdsp._core.track import Track
from jaxdsp._core.windows import Window, window_values
from jaxdsp._kernels.elementwise import weighted
from jaxdsp._kernels.swap_axes import moved
from jaxdsp._kernels.synthesis import synthesis
from jaxdsp._signal.arguments import along, checked_axis, common_dtype, own_dtype
from jaxdsp._signal.segments import checked_segments, nothing, truncated
from jaxdsp._spectral.inverse import window_power
from jaxdsp._spectral.segments import Detrend, Scaling, Segments, spectra
from jaxdsp._spectral.two_sided import two_sided_synthesis

SpectrogramMode = Literal["psd", "complex", "magnitude", "angle", "phase"]
Boundary = Literal["even", "odd", "constant", "zeros", None]
StftScaling = Literal["spectrum", "psd"]
_CONTINUATIONS: dict[Boundary, Continuation] = {
    "even": "reflect",
    "odd": "antireflect",
    "constant": "edge",
}
# Windows whose squares sum to less than this cover nothing.
_UNCOVERED = 1e-10


@answers_in_kind
def spectrogram(
    x: SignalKind | ArrayLike,
    fs: float = 1.0,
    window: Window = ("tukey_periodic", 0.25),
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Detrend = "constant",
    return_onesided: bool = True,
    scaling: Scaling = "density",
    axis: int = -1,
    mode: SpectrogramMode = "psd",
) -> tuple[np.ndarray, np.ndarray, SignalKind]:
    """The frequencies, the times, and each segment's spectrum: along `axis`, with segments last.

    For librosa's meaning of the name, see `jaxdsp.spectrogram`.

    Example:
        >>> hz, seconds, power = dsp.signal.spectrogram(jnp.zeros(1000), 100)
        >>> power.shape, float(seconds[0])
        ((129, 4), 1.28)
    """
    it, fs, mode = (
        along(x, axis),
        checks.positive("fs", fs),
        checks.choice("mode", mode, SpectrogramMode),
    )
    per_hz = fs if checks.choice("scaling", scaling, Scaling) == "density" else None
    if it.track.size == 0 and not it.track.is_padded:
        return (empty := nothing(it))[0], *empty
    segments = checked_segments(
        it.track,
        window,
        nperseg,
        noverlap,
        nfft,
        detrend,
        return_onesided,
        shared=8,
        axis=int(axis),
    )
    _warn_if_two_sided(segments, return_onesided)
    framing = segments.framing
    times = (np.arange(framing.count(it.track.size)) * framing.hop + framing.size / 2) / fs
    return (
        segments.frequencies(fs),
        times,
        it.back(run(_spectrogram, it.track, segments, per_hz, mode=mode)),
    )


def _warn_if_two_sided(segments: Segments, return_onesided: bool) -> None:
    if return_onesided and not segments.onesided:
        checks.warn("x is complex, so its spectrum is two-sided; say so with return_onesided=False")


def _spectrogram(x: Track, segments: Segments, fs: float | None, *, mode: SpectrogramMode) -> Track:
    xp, power = x.xp, {"psd": 2.0, "magnitude": 1.0}.get(mode)
    S = spectra(x, segments.scaled(segments.gain(fs) ** -0.5), power)
    if mode == "psd" and segments.onesided:
        return S.with_data(weighted(x.runtime, S.data, segments.folding()[:, None]), zeroed=True)
    if mode not in ("angle", "phase"):
        return S
    angles = xp.angle(xp.where(S.data == 0, 1, S.data))
    return S.with_data(xp.unwrap(angles, axis=-2) if mode == "phase" else angles)


@answers_in_kind
def stft(
    x: SignalKind | ArrayLike,
    fs: float = 1.0,
    window: Window = "hann_periodic",
    nperseg: int | None = 256,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Detrend = False,
    return_onesided: bool = True,
    boundary: Boundary = "zeros",
    padded: bool = True,
    axis: int = -1,
    scaling: StftScaling = "spectrum",
) -> tuple[np.ndarray, np.ndarray, SignalKind]:
    """The frequencies, the times, and the scaled STFT: along `axis`, with segments last.

    For librosa's meaning of the name, see `jaxdsp.stft`.

    Example:
        >>> dsp.signal.stft(jnp.ones(1000))[2][0, 4].real.round(4)
        Array(1., dtype=float32)
    """
    it, fs, boundary = (
        along(x, axis),
        checks.positive("fs", fs),
        checks.choice("boundary", boundary, Boundary),
    )
    per_hz = fs if checks.choice("scaling", scaling, StftScaling) == "psd" else None
    if it.track.size == 0 and not it.track.is_padded:
        return (empty := nothing(it))[0], *empty
    segments = checked_segments(
        it.track, window, nperseg, noverlap, nfft, detrend, return_onesided, axis=int(axis)
    )
    _warn_if_two_sided(segments, return_onesided)
    size, hop = segments.framing.size, segments.framing.hop
    margin, spare = size // 2 * (boundary is not None), (hop - 1) * checks.flag("padded", padded)
    framing = Framing(size, hop, margin, margin + spare)
    times = (np.arange(framing.count(it.track.size)) * hop + size / 2 * (boundary is None)) / fs
    segments = dataclasses.replace(segments, framing=framing)
    y = run(_stft, it.track, segments, per_hz, mode=_CONTINUATIONS.get(boundary))
    return segments.frequencies(fs), times, it.back(y)


def _stft(x: Track, segments: Segments, fs: float | None, *, mode: Continuation | None) -> Track:
    if mode:
        framing = segments.framing
        x = continued(x, framing.left, framing.left, mode)
        inner = Framing(framing.size, framing.hop, 0, framing.right - framing.left)
        segments = dataclasses.replace(segments, framing=inner)
    return spectra(x, segments.scaled(1 / _level(segments.window, fs)))


def _level(window: Array, fs: float | None) -> Array:
    """What the STFT is divided by."""
    return window.sum() if fs is None else (fs * (window * window.conj()).real.sum()) ** 0.5


@answers_in_kind
def istft(
    Zxx: SignalKind | ArrayLike,
    fs: float = 1.0,
    window: Window = "hann_periodic",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    input_onesided: bool = True,
    boundary: bool = True,
    time_axis: int = -1,
    freq_axis: int = -2,
    scaling: StftScaling = "spectrum",
) -> tuple[np.ndarray, SignalKind]:
    """The times and the signal whose `stft` is nearest to `Zxx`.

    Example:
        >>> Z = dsp.signal.stft(jnp.arange(512.0))[2]
        >>> round(float(dsp.signal.istft(Z)[1][100]), 2)
        100.0
    """
    Z, time, bins = frames_last(Zxx, "Zxx", ("freq_axis", freq_axis), ("time_axis", time_axis))
    onesided, fs = checks.flag("input_onesided", input_onesided), checks.positive("fs", fs)
    per_hz = fs if checks.choice("scaling", scaling, StftScaling) == "psd" else None
    usual = 2 * (Z.data.shape[-2] - 1) if onesided else Z.data.shape[-2]
    size = checks.integer("nperseg", usual if nperseg is None else truncated(nperseg), 1, MAX_FFT)
    n = usual + (onesided and size == usual + 1) if nfft is None else truncated(nfft)
    overlap = (
        size // 2
        if noverlap is None
        else checks.integer("noverlap", truncated(noverlap), 0, size - 1)
    )
    margin = size // 2 * bool(boundary)
    framing, values = (
        Framing(size, size - overlap, margin, margin),
        window_values(window, size, size, Z.dtype),
    )
    length = checks.integer("the inverse's length", framing.span(Z.size), 0)
    if not is_traced(values):
        count = min(Z.size, 2 * (size // framing.hop) + 3)
        cover = add_frames(np.broadcast_to(values**2, (count, size)), framing.hop)
        if (cover[margin : len(cover) - margin] <= _UNCOVERED).any():
            checks.warn(
                "window leaves some samples uncovered (NOLA fails), so they cannot be recovered"
            )
    segments = Segments(values, framing, checks.integer("nfft", n, size, MAX_FFT), None, onesided)
    y = run(_istft, Z, segments, per_hz)
    return np.arange(length) / fs, moved(y, Z.data.ndim - 2, time - (bins < time), Z.runtime)


def frames_last(
    S: Any, name: str, bins: tuple[str, int], frames: tuple[str, int], *others: Any
) -> tuple[Track, int, int]:
    """Complex spectra as `(..., bins, frames)`, and the axes that frames and bins had."""
    dtype = complex_dtype(common_dtype(own_dtype(name, S), *(v.dtype for v in others)))
    track = as_track(S, name, rank=2, complex_ok=True, promoted=dtype)
    rank = track.data.ndim
    f, t = checked_axis(*bins, rank), checked_axis(*frames, rank)
    if f == t or (track.is_padded and (f, t) != (rank - 2, rank - 1)):
        raise ValueError(
            f"{bins[0]} and {frames[0]} must differ, and be -2 and -1 for a Padded; "
            f"got {bins[1]} and {frames[1]}"
        )
    data = moved(
        moved(track.data, t, rank - 1, track.runtime), f - (t < f), rank - 2, track.runtime
    )
    return track.with_data(data), t, f


def overlap_added(S: Track, segments: Segments, size: int, lengths: Array) -> Array:
    """The windowed inverse transforms of `S`, added into `lengths` of `size` samples."""
    n, framing = segments.n_fft, segments.framing
    bins = n // 2 + 1 if segments.onesided else n
    data = (
        S.data
        if S.data.shape[-2] == bins
        else resized(S.data.swapaxes(-1, -2), bins).swapaxes(-1, -2)
    )
    add = synthesis if segments.onesided else two_sided_synthesis
    valid, placed = (
        (S.per_row(lengths, 2), S.per_row(S.lengths, 2)),
        Framing(n, framing.hop, framing.left),
    )
    return add(data, *valid, resized(segments.window / n, n), placed, size, S.runtime)


def _istft(Z: Track, segments: Segments, fs: float | None) -> Track:
    framing, window = segments.framing, segments.window
    size, lengths = framing.span(Z.size), framing.span(Z.xp.asarray(Z.lengths))
    y = overlap_added(Z, segments.scaled(_level(window, fs)), size, lengths)
    power = window_power(window, Z.per_row(Z.lengths, 2), Z.size, framing.hop, Z.runtime)
    power = resized(power[..., framing.left :], size)
    return Z.with_data(
        weighted(Z.runtime, y, 1 / Z.xp.where(power > _UNCOVERED, power, 1)), lengths
    )
