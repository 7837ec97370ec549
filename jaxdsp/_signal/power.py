"""Power spectra, cross spectra and coherence."""

import dataclasses
from typing import Any

import numpy as np

from jaxdsp._boundary import Signal, Track, answers_in_kind, run
from jaxdsp._boundary.parts import complex_if_any_is
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array
from jaxdsp._core.slicing import resize_time
from jaxdsp._core.windows import Window
from jaxdsp._framing.framing import Framing
from jaxdsp._signal.arguments import TimeLast, given_dtype, unwrap_signal, with_time_last
from jaxdsp._signal.segments import checked_segments, empty_spectrum, truncate_size
from jaxdsp._spectral.segments import (
    Average,
    Detrend,
    Scaling,
    Segments,
    power_spectrum,
    squared_coherence,
)


@answers_in_kind
def periodogram(
    x: Signal,
    fs: float = 1.0,
    window: Window = "boxcar",
    nfft: int | None = None,
    detrend: Detrend = "constant",
    return_onesided: bool = True,
    scaling: Scaling = "density",
    axis: int = -1,
) -> tuple[np.ndarray, Array]:
    """The power spectrum of a whole signal, as one segment.

    Args:
        x: The signal.
        fs: The sample rate.
        window: A name or tuple for `scipy.signal.get_window`, a function of the length, or the
            values.
        nfft: A length to crop or zero-pad `x` to; by default its own. A `Padded` needs it.
        detrend: What to take out of each segment: "constant", "linear" or False; or a function.
        return_onesided: Whether a real signal gives only the non-negative frequencies.
        scaling: "density" for power per Hz, or "spectrum" for power.
        axis: The axis of time. For a `Padded` it must be the last.

    Returns:
        The frequencies, and the power at each along `axis`.

    See Also:
        `welch` averages segments, which lowers the variance.

    Example:
        >>> dsp.signal.periodogram(jnp.array([1.0, -1, 1, -1]), scaling="spectrum")[1]
        Array([0., 0., 1.], dtype=float32)
    """
    signal = with_time_last(x, axis)
    if signal.track.is_padded and nfft is None:
        raise ValueError("nfft must be given for a Padded, got None")
    if signal.track.size == 0 and not signal.track.is_padded:
        return empty_spectrum(signal)
    n = signal.track.size if nfft is None else checks.integer("nfft", truncate_size(nfft))
    size = n if signal.track.is_padded else min(n, signal.track.size)
    window = "boxcar" if window is None else window
    segments = checked_segments(signal.track, window, size, 0, n, detrend, return_onesided)
    first = dataclasses.replace(segments, framing=Framing(size, max(signal.track.size, size)))
    return _average_power(signal, None, first, fs, scaling, "mean")


@answers_in_kind
def welch(
    x: Signal,
    fs: float = 1.0,
    window: Window = "hann_periodic",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Detrend = "constant",
    return_onesided: bool = True,
    scaling: Scaling = "density",
    axis: int = -1,
    average: Average = "mean",
) -> tuple[np.ndarray, Array]:
    """The average power spectrum of overlapping segments.

    A row of a `Padded` that is shorter than a segment keeps the frequencies of the others, and has
    the window squeezed to its length.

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
        scaling: "density" for power per Hz, or "spectrum" for power.
        axis: The axis of time. For a `Padded` it must be the last.
        average: How segments are combined: "mean" or "median".

    Returns:
        The frequencies, and the power at each along `axis`.

    See Also:
        `csd` takes two signals, and `spectrogram` keeps each segment.

    References:
        P. Welch, "The use of fast Fourier transform for the estimation of power spectra", 1967.

    Example:
        >>> hz, power = dsp.signal.welch(jnp.exp(-0.5j * jnp.pi * jnp.arange(1024)), 8000)
        >>> float(hz[power.argmax()])
        -2000.0
    """
    signal = with_time_last(x, axis)
    if signal.track.size == 0 and not signal.track.is_padded:
        return empty_spectrum(signal)
    segments = checked_segments(
        signal.track, window, nperseg, noverlap, nfft, detrend, return_onesided
    )
    return _average_power(signal, None, segments, fs, scaling, average)


@answers_in_kind
def csd(
    x: Signal,
    y: Signal,
    fs: float = 1.0,
    window: Window = "hann_periodic",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Detrend = "constant",
    return_onesided: bool = True,
    scaling: Scaling = "density",
    axis: int = -1,
    average: Average = "mean",
) -> tuple[np.ndarray, Array]:
    """`welch` of conj(X) Y. The other axes broadcast, and the shorter signal ends in zeros.

    Args:
        x: The signal.
        y: The second signal.
        fs: The sample rate.
        window: A name or tuple for `scipy.signal.get_window`, a function of the length, or the
            values.
        nperseg: The segment length: by default 256, or the length of an array `window`.
        noverlap: The samples that segments share; by default half.
        nfft: The length of the FFT; by default `nperseg`.
        detrend: What to take out of each segment: "constant", "linear" or False; or a function.
        return_onesided: Whether a real signal gives only the non-negative frequencies.
        scaling: "density" for power per Hz, or "spectrum" for power.
        axis: The axis of time. For a `Padded` it must be the last.
        average: How segments are combined: "mean" or "median".

    Returns:
        The frequencies, and the complex cross power at each along `axis`.

    See Also:
        `coherence` divides it by the two powers.

    References:
        P. Welch, "The use of fast Fourier transform for the estimation of power spectra", 1967.

    Example:
        >>> dsp.signal.csd(jnp.ones((3, 1, 512)), jnp.ones((4, 512)))[1].shape
        (3, 4, 129)
    """
    signal, other, length = _checked_pair(x, y, axis)
    if not (signal.track.size and other.size):
        return empty_spectrum(signal if other.size else TimeLast(other, signal.axis))
    options = window, nperseg, noverlap, nfft, detrend, return_onesided
    segments = checked_segments(signal.track, *options, length=length)
    return _average_power(
        signal, None if y is unwrap_signal(x) else other, segments, fs, scaling, average
    )


@answers_in_kind
def coherence(
    x: Signal,
    y: Signal,
    fs: float = 1.0,
    window: Window = "hann_periodic",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Detrend = "constant",
    axis: int = -1,
) -> tuple[np.ndarray, Array]:
    """The magnitude-squared coherence, `|Pxy|² / (Pxx Pyy)`, or 0 where either is silent.

    Args:
        x: The signal.
        y: The second signal.
        fs: The sample rate.
        window: A name or tuple for `scipy.signal.get_window`, a function of the length, or the
            values.
        nperseg: The segment length: by default 256, or the length of an array `window`.
        noverlap: The samples that segments share; by default half.
        nfft: The length of the FFT; by default `nperseg`.
        detrend: What to take out of each segment: "constant", "linear" or False; or a function.
        axis: The axis of time. For a `Padded` it must be the last.

    Returns:
        The frequencies, and a value from 0 to 1 for each along `axis`.

    See Also:
        `csd` and `welch` give the three terms.

    References:
        P. Welch, "The use of fast Fourier transform for the estimation of power spectra", 1967.

    Example:
        >>> x = jax.random.normal(jax.random.key(0), (4096,))
        >>> round(float(dsp.signal.coherence(x, -2 * x)[1].min()), 3)
        1.0
    """
    signal, other, length = _checked_pair(x, y, axis)
    if not (signal.track.size and other.size):
        return empty_spectrum(signal if other.size else TimeLast(other, signal.axis))
    segments = checked_segments(
        signal.track, window, nperseg, noverlap, nfft, detrend, True, length=length
    )
    hz = segments.frequencies(checks.positive("fs", fs))
    return hz, _move_back(signal, run(_coherence, signal.track, other, segments))


def _checked_pair(x: Signal, y: Signal, axis: int) -> tuple[TimeLast, Track, int]:
    given_dtype("y", y)
    signal = with_time_last(x, axis, y)
    other = with_time_last(y, axis, x, name="y", beside=signal.track).track
    checks.broadcast(x=signal.track.data.shape[:-1], y=other.data.shape[:-1])
    signal, other = (
        TimeLast(complex_if_any_is(signal.track, other.data), signal.axis),
        complex_if_any_is(other, signal.track.data),
    )
    return signal, other, max(signal.track.size, other.size)


def _move_back(signal: TimeLast, result: Array) -> Any:
    """The other signal may have added axes in front."""
    return signal.move_back(result, before=result.ndim - signal.track.data.ndim)


def _average_power(
    signal: TimeLast,
    other: Track | None,
    segments: Segments,
    fs: float,
    scaling: Scaling,
    average: Average,
) -> tuple[np.ndarray, Array]:
    rate, median = checks.positive("fs", fs), checks.choice("average", average, Average) == "median"
    per_hz = rate if checks.choice("scaling", scaling, Scaling) == "density" else None
    power = run(_power, signal.track, other, segments, per_hz, median=median)
    return segments.frequencies(rate), _move_back(signal, power)


def _power(
    x: Track, y: Track | None, segments: Segments, fs: float | None, *, median: bool
) -> Array:
    x, y = (x, None) if y is None else _with_common_lengths(x, y)
    return power_spectrum(x, y, segments, fs, median=median)


def _coherence(x: Track, y: Track, segments: Segments) -> Array:
    return squared_coherence(*_with_common_lengths(x, y), segments)


def _with_common_lengths(x: Track, y: Track) -> tuple[Track, Track]:
    """Extends the shorter of each pair of rows by zeros."""
    xp, size = x.xp, max(x.size, y.size)
    a, b = (resize_time(v.fill_padding(), size) for v in (x, y))
    if not (x.is_padded or y.is_padded):
        return x.unpadded_like(a), x.unpadded_like(b)
    a, b = xp.broadcast_arrays(a, b)
    lengths = xp.broadcast_to(xp.maximum(x.row_lengths, y.row_lengths), a.shape[:-1])
    return Track(a, lengths, x.runtime, True), Track(b, lengths, x.runtime, True)
