"""scipy's `spectrogram`, `stft` and `istft`."""

import dataclasses
from typing import Any, Literal

import numpy as np

from jaxdsp._boundary import SignalKind, Track, answers_in_kind, as_track, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, complex_dtype, is_traced
from jaxdsp._core.slicing import resize_time
from jaxdsp._core.windows import Window, window_values
from jaxdsp._framing.extension import Continuation, extrapolate
from jaxdsp._framing.framing import MAX_FFT, Framing, add_frames
from jaxdsp._ops.elementwise.op import apply_weights
from jaxdsp._ops.swap_axes.op import move_callers_axis
from jaxdsp._ops.synthesis.op import synthesis
from jaxdsp._signal.arguments import checked_axis, common_dtype, given_dtype, with_time_last
from jaxdsp._signal.segments import checked_segments, empty_spectrum, truncate_size
from jaxdsp._spectral.inverse import window_power
from jaxdsp._spectral.segments import Detrend, Scaling, Segments, segment_spectra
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
    """The spectrum of each segment.

    For librosa's meaning of the name, see `jaxdsp.spectrogram`.

    Args:
        x: The signal.
        fs: The sample rate.
        window: A name or tuple for `scipy.signal.get_window`, a function of the length, or the
            values.
        nperseg: The segment length: by default 256, or the length of an array `window`.
        noverlap: The samples that segments share; by default an eighth.
        nfft: The length of the FFT; by default `nperseg`.
        detrend: What to take out of each segment: "constant", "linear" or False; or a function.
        return_onesided: Whether a real signal gives only the non-negative frequencies.
        scaling: "density" for power per Hz, or "spectrum" for power.
        axis: The axis of time. For a `Padded` it must be the last.
        mode: "psd", "complex", "magnitude", "angle", or "phase" for unwrapped angles.

    Returns:
        The frequencies, the times, and the spectra: frequency along `axis`, and segments last.

    See Also:
        `ShortTimeFFT` is scipy's newer interface, and `welch` averages the segments.

    Example:
        >>> hz, seconds, power = dsp.signal.spectrogram(jnp.zeros(1000), 100)
        >>> power.shape, float(seconds[0])
        ((129, 4), 1.28)
    """
    signal = with_time_last(x, axis)
    fs = checks.positive("fs", fs)
    mode = checks.choice("mode", mode, SpectrogramMode)
    per_hz = fs if checks.choice("scaling", scaling, Scaling) == "density" else None
    if signal.track.size == 0 and not signal.track.is_padded:
        return (empty := empty_spectrum(signal))[0], *empty
    segments = checked_segments(
        signal.track,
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
    times = (np.arange(framing.count(signal.track.size)) * framing.hop + framing.size / 2) / fs
    spectra = run(_spectrogram, signal.track, segments, per_hz, mode=mode)
    return segments.frequencies(fs), times, signal.move_back(spectra)


def _warn_if_two_sided(segments: Segments, return_onesided: bool) -> None:
    if return_onesided and not segments.onesided:
        checks.warn("x is complex, so its spectrum is two-sided; say so with return_onesided=False")


def _spectrogram(x: Track, segments: Segments, fs: float | None, *, mode: SpectrogramMode) -> Track:
    xp, power = x.xp, {"psd": 2.0, "magnitude": 1.0}.get(mode)
    S = segment_spectra(x, segments.scale_by(segments.gain(fs) ** -0.5), power)
    if mode == "psd" and segments.onesided:
        weights = segments.bin_multiplicity()[:, None]
        return S.with_data(apply_weights(S.data, weights, runtime=x.runtime), zeroed=True)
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
    """The scaled short-time Fourier transform.

    For librosa's meaning of the name, see `jaxdsp.stft`.

    Args:
        x: The signal.
        fs: The sample rate.
        window: A name or tuple for `scipy.signal.get_window`, a function of the length, or the
            values.
        nperseg: The segment length: by default 256, or the length of an array `window`.
        noverlap: The samples that segments share; by default half.
        nfft: The length of the FFT; by default `nperseg`.
        detrend: What to take out of each segment: "constant", "linear" or False; or a function.
        return_onesided: Whether a real signal gives only the non-negative frequencies.
        boundary: How the ends are extended by half a segment: "zeros", "even", "odd", "constant" or
            None.
        padded: Whether zeros complete the last segment.
        axis: The axis of time. For a `Padded` it must be the last.
        scaling: "spectrum" for amplitudes, or "psd" for the root of a power density.

    Returns:
        The frequencies, the times, and the spectra: frequency along `axis`, and segments last.

    See Also:
        `istft` is the inverse.

    References:
        J. B. Allen and L. R. Rabiner, "A unified approach to short-time Fourier analysis and
        synthesis", 1977.

    Example:
        >>> dsp.signal.stft(jnp.ones(1000))[2][0, 4].real.round(4)
        Array(1., dtype=float32)
    """
    signal = with_time_last(x, axis)
    fs = checks.positive("fs", fs)
    boundary = checks.choice("boundary", boundary, Boundary)
    per_hz = fs if checks.choice("scaling", scaling, StftScaling) == "psd" else None
    if signal.track.size == 0 and not signal.track.is_padded:
        return (empty := empty_spectrum(signal))[0], *empty
    segments = checked_segments(
        signal.track, window, nperseg, noverlap, nfft, detrend, return_onesided, axis=int(axis)
    )
    _warn_if_two_sided(segments, return_onesided)
    size, hop = segments.framing.size, segments.framing.hop
    margin, spare = size // 2 * (boundary is not None), (hop - 1) * checks.flag("padded", padded)
    framing = Framing(size, hop, margin, margin + spare)
    times = (np.arange(framing.count(signal.track.size)) * hop + size / 2 * (boundary is None)) / fs
    segments = dataclasses.replace(segments, framing=framing)
    y = run(_stft, signal.track, segments, per_hz, mode=_CONTINUATIONS.get(boundary))
    return segments.frequencies(fs), times, signal.move_back(y)


def _stft(x: Track, segments: Segments, fs: float | None, *, mode: Continuation | None) -> Track:
    if mode:
        framing = segments.framing
        x = extrapolate(x, framing.left, framing.left, mode)
        inner = Framing(framing.size, framing.hop, 0, framing.right - framing.left)
        segments = dataclasses.replace(segments, framing=inner)
    return segment_spectra(x, segments.scale_by(1 / _level(segments.window, fs)))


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
    """The signal whose `stft` is nearest to given spectra.

    Args:
        Zxx: The spectra.
        fs: The sample rate.
        window: A name or tuple for `scipy.signal.get_window`, a function of the length, or the
            values.
        nperseg: The segment length; by default what the number of bins implies.
        noverlap: The samples that segments share; by default half.
        nfft: The length of the FFT; by default what the number of bins implies.
        input_onesided: Whether `Zxx` has only the non-negative frequencies.
        boundary: Whether `stft` extended the ends.
        time_axis: The axis of the segments.
        freq_axis: The axis of the frequencies.
        scaling: "spectrum" for amplitudes, or "psd" for the root of a power density.

    Returns:
        The times and the signal.

    See Also:
        `stft`, which must have had the same window and segments.

    References:
        D. Griffin and J. Lim, "Signal estimation from modified short-time Fourier transform", 1984.

    Example:
        >>> Z = dsp.signal.stft(jnp.arange(512.0))[2]
        >>> round(float(dsp.signal.istft(Z)[1][100]), 2)
        100.0
    """
    Z, time, bins = frames_last(Zxx, "Zxx", ("freq_axis", freq_axis), ("time_axis", time_axis))
    onesided, fs = checks.flag("input_onesided", input_onesided), checks.positive("fs", fs)
    per_hz = fs if checks.choice("scaling", scaling, StftScaling) == "psd" else None
    usual = 2 * (Z.data.shape[-2] - 1) if onesided else Z.data.shape[-2]
    size = checks.integer(
        "nperseg", usual if nperseg is None else truncate_size(nperseg), 1, MAX_FFT
    )
    n = usual + (onesided and size == usual + 1) if nfft is None else truncate_size(nfft)
    overlap = (
        size // 2
        if noverlap is None
        else checks.integer("noverlap", truncate_size(noverlap), 0, size - 1)
    )
    margin = size // 2 * bool(boundary)
    framing = Framing(size, size - overlap, margin, margin)
    values = window_values(window, size, size, Z.dtype)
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
    return np.arange(length) / fs, move_callers_axis(
        y, Z.data.ndim - 2, time - (bins < time), Z.runtime
    )


def frames_last(
    S: Any, name: str, bins: tuple[str, int], frames: tuple[str, int], *others: Any
) -> tuple[Track, int, int]:
    """Complex spectra as `(..., bins, frames)`, and the axes that frames and bins had."""
    dtype = complex_dtype(common_dtype(given_dtype(name, S), *(v.dtype for v in others)))
    track = as_track(S, name, rank=2, complex_ok=True, promoted=dtype)
    rank = track.data.ndim
    f, t = checked_axis(*bins, rank), checked_axis(*frames, rank)
    if f == t or (track.is_padded and (f, t) != (rank - 2, rank - 1)):
        raise ValueError(
            f"{bins[0]} and {frames[0]} must differ, and be -2 and -1 for a Padded; "
            f"got {bins[1]} and {frames[1]}"
        )
    data = move_callers_axis(track.data, t, rank - 1, track.runtime)
    data = move_callers_axis(data, f - (t < f), rank - 2, track.runtime)
    return track.with_data(data), t, f


def overlap_add_spectra(S: Track, segments: Segments, size: int, lengths: Array) -> Array:
    """The windowed inverse transforms of `S`, added into `lengths` of `size` samples."""
    n, framing = segments.n_fft, segments.framing
    bins = n // 2 + 1 if segments.onesided else n
    data = S.data if S.data.shape[-2] == bins else resize_time(S.data.mT, bins).mT
    add = synthesis if segments.onesided else two_sided_synthesis
    valid = (S.per_row(lengths, 2), S.per_row(S.lengths, 2))
    frames_at = Framing(n, framing.hop, framing.left)
    return add(data, *valid, resize_time(segments.window / n, n), frames_at, size, S.runtime)


def _istft(Z: Track, segments: Segments, fs: float | None) -> Track:
    framing, window = segments.framing, segments.window
    size, lengths = framing.span(Z.size), framing.span(Z.xp.asarray(Z.lengths))
    y = overlap_add_spectra(Z, segments.scale_by(_level(window, fs)), size, lengths)
    power = window_power(window, Z.per_row(Z.lengths, 2), Z.size, framing.hop, runtime=Z.runtime)
    power = resize_time(power[..., framing.left :], size)
    return Z.with_data(
        apply_weights(y, 1 / Z.xp.where(power > _UNCOVERED, power, 1), runtime=Z.runtime), lengths
    )
