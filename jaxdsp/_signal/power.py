"""Power spectra, cross spectra and coherence."""

import dataclasses
from typing import Any

import numpy as np

from jaxdsp._core import checks
from jaxdsp._core.boundary import run
from jaxdsp._core.dtypes import Array
from jaxdsp._core.framing import Framing
from jaxdsp._core.hosting import answers_in_kind
from jaxdsp._core.padded import Signal
from jaxdsp._core.parts import complex_with
from jaxdsp._core.slicing import resized
from jaxdsp._core.track import Track
from jaxdsp._core.windows import Window
from jaxdsp._signal.arguments import Along, along, bare, own_dtype
from jaxdsp._signal.segments import checked_segments, nothing, truncated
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
    """`welch` with one segment: all of `x`, or its first `nfft` samples. A `Padded` needs `nfft`.

    Example:
        >>> dsp.signal.periodogram(jnp.array([1.0, -1, 1, -1]), scaling="spectrum")[1]
        Array([0., 0., 1.], dtype=float32)
    """
    it = along(x, axis)
    if it.track.is_padded and nfft is None:
        raise ValueError("nfft must be given for a Padded, got None")
    if it.track.size == 0 and not it.track.is_padded:
        return nothing(it)
    n = it.track.size if nfft is None else checks.integer("nfft", truncated(nfft))
    size = n if it.track.is_padded else min(n, it.track.size)
    window = "boxcar" if window is None else window
    segments = checked_segments(it.track, window, size, 0, n, detrend, return_onesided)
    first = dataclasses.replace(segments, framing=Framing(size, max(it.track.size, size)))
    return _averaged(it, None, first, fs, scaling, "mean")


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
    """The frequencies, and the average power of overlapping segments at each (Welch, 1967).

    A row of a `Padded` that is shorter than a segment keeps the frequencies of the others, and has
    the window squeezed to its length.

    Example:
        >>> hz, power = dsp.signal.welch(jnp.exp(-0.5j * jnp.pi * jnp.arange(1024)), 8000)
        >>> float(hz[power.argmax()])
        -2000.0
    """
    it = along(x, axis)
    if it.track.size == 0 and not it.track.is_padded:
        return nothing(it)
    segments = checked_segments(it.track, window, nperseg, noverlap, nfft, detrend, return_onesided)
    return _averaged(it, None, segments, fs, scaling, average)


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

    Example:
        >>> dsp.signal.csd(jnp.ones((3, 1, 512)), jnp.ones((4, 512)))[1].shape
        (3, 4, 129)
    """
    it, other, length = _checked_pair(x, y, axis)
    if not (it.track.size and other.size):
        return nothing(it if other.size else Along(other, it.axis))
    options = window, nperseg, noverlap, nfft, detrend, return_onesided
    segments = checked_segments(it.track, *options, length=length)
    return _averaged(it, None if y is bare(x) else other, segments, fs, scaling, average)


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
    """The frequencies, and `|Pxy|² / (Pxx Pyy)` at each, or 0 where either is silent. See `csd`.

    Example:
        >>> x = jax.random.normal(jax.random.key(0), (4096,))
        >>> round(float(dsp.signal.coherence(x, -2 * x)[1].min()), 3)
        1.0
    """
    it, other, length = _checked_pair(x, y, axis)
    if not (it.track.size and other.size):
        return nothing(it if other.size else Along(other, it.axis))
    segments = checked_segments(
        it.track, window, nperseg, noverlap, nfft, detrend, True, length=length
    )
    hz = segments.frequencies(checks.positive("fs", fs))
    return hz, _back(it, run(_coherence, it.track, other, segments))


def _checked_pair(x: Signal, y: Signal, axis: int) -> tuple[Along, Track, int]:
    own_dtype("y", y)
    it = along(x, axis, y)
    other = along(y, axis, x, name="y", beside=it.track).track
    checks.broadcast(x=it.track.data.shape[:-1], y=other.data.shape[:-1])
    it, other = (
        Along(complex_with(it.track, other.data), it.axis),
        complex_with(other, it.track.data),
    )
    return it, other, max(it.track.size, other.size)


def _back(it: Along, result: Array) -> Any:
    """The other signal may have added axes in front."""
    return it.back(result, before=result.ndim - it.track.data.ndim)


def _averaged(
    it: Along,
    other: Track | None,
    segments: Segments,
    fs: float,
    scaling: Scaling,
    average: Average,
) -> tuple[np.ndarray, Array]:
    rate, median = checks.positive("fs", fs), checks.choice("average", average, Average) == "median"
    per_hz = rate if checks.choice("scaling", scaling, Scaling) == "density" else None
    power = run(_power, it.track, other, segments, per_hz, median=median)
    return segments.frequencies(rate), _back(it, power)


def _power(
    x: Track, y: Track | None, segments: Segments, fs: float | None, *, median: bool
) -> Array:
    x, y = (x, None) if y is None else _alike(x, y)
    return power_spectrum(x, y, segments, fs, median=median)


def _coherence(x: Track, y: Track, segments: Segments) -> Array:
    return squared_coherence(*_alike(x, y), segments)


def _alike(x: Track, y: Track) -> tuple[Track, Track]:
    """Both, with the shorter of each pair of rows extended by zeros."""
    xp, size = x.xp, max(x.size, y.size)
    a, b = (resized(v.filled(), size) for v in (x, y))
    if not (x.is_padded or y.is_padded):
        return x.plain(a), x.plain(b)
    a, b = xp.broadcast_arrays(a, b)
    lengths = xp.broadcast_to(xp.maximum(x.row_lengths, y.row_lengths), a.shape[:-1])
    return Track(a, lengths, x.runtime, True), Track(b, lengths, x.runtime, True)
