"""Spectra of detrended segments, and their averages (Welch, 1967)."""

import dataclasses
from collections.abc import Callable
from typing import Any, Literal

import jax
import numpy as np

from jaxdsp._boundary import Track
from jaxdsp._boundary.parts import on_real_and_imag
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, complex_of, in_precision_of, namespace, real_dtype
from jaxdsp._core.products import add_all
from jaxdsp._core.safe_math import nan_statistic
from jaxdsp._core.slicing import resize_time, take_time
from jaxdsp._framing.framing import Framing, map_frames
from jaxdsp._ops.elementwise.op import Elementwise
from jaxdsp._ops.fft.reference import bin_multiplicity
from jaxdsp._ops.stft.op import transform_frames
from jaxdsp._ops.stft.transform import Analysis, FrameTransform
from jaxdsp._spectral.trend import Trend, remove_trend
from jaxdsp._spectral.two_sided import two_sided_spectra

Detrend = Trend | Literal[False] | Callable[[Any], Any] | None
Scaling = Literal["density", "spectrum"]
Average = Literal["mean", "median"]


def checked_detrend(name: str, value: Any, axis: int | None = None) -> Detrend:
    """A `Detrend`, with None for none.

    As in scipy, a function is given one segment at a time; or with an `axis`, all of them, with
    their samples along that.
    """
    if callable(value):
        return _DetrendFunction(value, axis)
    return checks.choice(name, value, ("constant", "linear", False, None)) or None


@dataclasses.dataclass(frozen=True)
class _DetrendFunction:
    """A caller's function, as one of `(..., count, size)`."""

    fn: Callable[[Any], Any]
    axis: int | None

    def __call__(self, frames: Array) -> Array:
        xp = namespace(frames)

        def edit(part: Array) -> Array:
            if (result := xp.asarray(self.fn(part.copy()))).shape != part.shape:
                raise ValueError(f"detrend must keep the shape {part.shape}, got {result.shape}")
            return in_precision_of(result, frames.dtype)

        if self.axis is not None:
            return xp.moveaxis(edit(xp.moveaxis(frames, -1, self.axis)), self.axis, -1)
        return map_frames(edit, frames)


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Segments:
    """Where segments lie, and how each is transformed."""

    window: Array
    framing: Framing = jax.tree.static()
    n_fft: int = jax.tree.static()
    detrend: Detrend = jax.tree.static()
    onesided: bool = jax.tree.static()

    def frequencies(self, fs: float) -> np.ndarray:
        """The frequency of each bin."""
        return (np.fft.rfftfreq if self.onesided else np.fft.fftfreq)(self.n_fft, 1 / fs)

    def gain(self, fs: float | None) -> Array:
        """What a power is divided by, `(..., 1)`: for a density at this rate, or for a spectrum."""
        if fs is None:
            return namespace(self.window).abs(self.window.sum(-1, keepdims=True)) ** 2
        return fs * (self.window * self.window.conj()).real.sum(-1, keepdims=True)

    def bin_multiplicity(self) -> np.ndarray:
        """How many frequencies each bin stands for."""
        dtype = real_dtype(self.window.dtype)
        return bin_multiplicity(self.n_fft, dtype) if self.onesided else np.ones(1, dtype)

    def scale_by(self, factor: Array) -> "Segments":
        """These segments, with their spectra multiplied by a factor."""
        return dataclasses.replace(self, window=self.window * factor)


def segment_spectra(x: Track, segments: Segments, power: float | None = None) -> Track:
    """Each segment's spectrum, or a power of its magnitude, as `(..., bins, count)`."""
    framing, detrend, size = segments.framing, segments.detrend, segments.framing.size
    if detrend and detrend != "constant":
        # The edited segments are laid end to end.
        count, frames = framing.count(x.size), x.with_data(x.fill_padding(), zeroed=True)
        cut = framing.cut(frames, count)
        cut = (
            detrend(cut) if callable(detrend) else remove_trend(x.unpadded_like(cut), detrend).data
        )
        x = x.with_data(cut.reshape(*cut.shape[:-2], count * size), framing.count(x.lengths) * size)
        framing = Framing(size, size)
    analysis = Analysis(framing, power, detrend == "constant", extra_zeros=segments.n_fft - size)
    return (transform_frames if segments.onesided else two_sided_spectra)(
        x, FrameTransform(segments.window, analysis)
    )


def whole_segments(x: Track, segments: Segments) -> tuple[Track, Segments]:
    """Makes each clip that is too short one segment long, with the window squeezed to the clip."""
    xp, size, lengths = x.xp, segments.framing.size, x.row_lengths[..., None]
    if x.shortest >= size:
        return x, segments
    data, short = resize_time(x.fill_padding(), max(x.size, size)), lengths < size
    if (trend := segments.detrend) and not callable(trend):
        # Once the clip has no trend, neither has the clip followed by zeros.
        head = x.with_data(data[..., : min(x.size, size)], xp.minimum(x.lengths, size))
        flat = xp.where(
            short, resize_time(remove_trend(head, trend).fill_padding(), size), data[..., :size]
        )
        data = xp.concatenate([flat, data[..., size:]], axis=-1)
    window = xp.where(short & (lengths > 1), _squeeze_window(x, segments.window), segments.window)
    window = xp.where(lengths == 1, np.eye(1, size, dtype=window.dtype)[0], window)
    return x.with_data(data, xp.maximum(x.lengths, size)), dataclasses.replace(
        segments, window=window
    )


def _squeeze_window(x: Track, window: Array) -> Array:
    """A periodic window at each clip's length, by Lagrange's cubic, and then zeros."""
    size, lengths = window.shape[-1], x.row_lengths[..., None]
    steps, dtype = x.xp.arange(size, dtype=np.int32), real_dtype(window.dtype)
    places = steps.astype(dtype) * (size / x.xp.clip(lengths, 1, size).astype(dtype))
    whole = x.xp.floor(x.xp.minimum(places, size))
    u, whole = places - whole, whole.astype(np.int32)
    outer, inner = u * (u - 1) / 6, (u + 1) * (u - 2) / 2
    weights = -outer * (u - 2), inner * (u - 1), -inner * u, outer * (u + 1)
    values = add_all(k * take_time(window, (whole + i) % size) for i, k in enumerate(weights, -1))
    return x.xp.where(steps < lengths, values, 0)


def power_spectrum(
    x: Track, y: Track | None, segments: Segments, fs: float | None, *, median: bool
) -> Array:
    """The average of conj(X) Y, or of |X|² with no `y`, which otherwise has the lengths of `x`."""
    x, fitted = whole_segments(x, segments)
    if y is None:
        powers = segment_spectra(x, fitted, 2.0)
        average = _median(powers) if median else powers.mean()[..., 0]
    else:
        X, Y = segment_spectra(x, fitted), segment_spectra(whole_segments(y, segments)[0], fitted)
        if median:
            average = on_real_and_imag(_median, X.broadcast_with(X.data.conj() * Y.data))
        else:
            sums = complex_of(*_cross_terms.sums(X.data, Y.data, runtime=x.runtime))
            average = sums[..., 0] / X.row_lengths.astype(real_dtype(sums.dtype))
    return average * (fitted.bin_multiplicity() / fitted.gain(fs))


def squared_coherence(x: Track, y: Track, segments: Segments) -> Array:
    """|Pxy|² / (Pxx Pyy), or zero where either has no power."""
    pairs = (whole_segments(v, segments) for v in (x, y))
    X, Y = (segment_spectra(v, fitted.scale_by(v.safe_scale())).data for v, fitted in pairs)
    real, imag, *powers = (v[..., 0] for v in _cross_and_power_terms.sums(X, Y, runtime=x.runtime))
    silent = (powers[0] == 0) | (powers[1] == 0)
    own, other = (x.xp.sqrt(x.xp.where(silent, 1, power)) for power in powers)
    return (real / own / other) ** 2 + (imag / own / other) ** 2


def _cross(X: Array, Y: Array) -> tuple[Array, Array]:
    return X.real * Y.real + X.imag * Y.imag, X.real * Y.imag - X.imag * Y.real


_cross_terms = Elementwise(_cross)


@Elementwise
def _cross_and_power_terms(X: Array, Y: Array) -> tuple[Array, ...]:
    return *_cross(X, Y), X.real**2 + X.imag**2, Y.real**2 + Y.imag**2


def _median(powers: Track) -> Array:
    # The median of n exponential variables is biased by 1 - 1/2 + 1/3 ..., up to an odd term.
    xp, k = powers.xp, np.arange(1, powers.size + 1)
    biases = xp.asarray(np.cumsum((-1.0) ** (k + 1) / k).astype(powers.dtype))
    middle = nan_statistic("median", powers.fill_padding(np.nan), (-1,))[..., 0]
    middle = middle / biases[(powers.row_lengths - 1) // 2 * 2]
    return xp.where(xp.isnan(powers.data).any(-1), np.nan, middle)
