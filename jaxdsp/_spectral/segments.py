"""Spectra of detrended segments, and their averages (Welch, 1967)."""

import dataclasses
from collections.abc import Callable
from typing import Any, Literal

import jax
import numpy as np

from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, complex_of, matched, namespace, real_dtype
from jaxdsp._core.framing import Framing
from jaxdsp._core.parts import by_parts
from jaxdsp._core.products import total
from jaxdsp._core.safe_math import skipping_nan
from jaxdsp._core.slicing import resized, take_time
from jaxdsp._core.track import Track
from jaxdsp._kernels.elementwise import Elementwise
from jaxdsp._kernels.fft import bin_multiplicity
from jaxdsp._kernels.framed import Analysis, FrameTransform, framed
from jaxdsp._spectral.trend import Trend, detrended
from jaxdsp._spectral.two_sided import two_sided

Detrend = Trend | Literal[False] | Callable[[Any], Any] | None
Scaling = Literal["density", "spectrum"]
Average = Literal["mean", "median"]


def checked_detrend(name: str, value: Any, axis: int | None = None) -> Detrend:
    """A `Detrend`, with None for none.

    As in scipy, a function is given one segment at a time; or with an `axis`, all of them, with
    their samples along that.
    """
    if callable(value):
        return _Edit(value, axis)
    return checks.choice(name, value, ("constant", "linear", False, None)) or None


@dataclasses.dataclass(frozen=True)
class _Edit:
    """A caller's function, as one of `(..., count, size)`."""

    fn: Callable[[Any], Any]
    axis: int | None

    def __call__(self, frames: Array) -> Array:
        xp = namespace(frames)

        def edited(part: Array) -> Array:
            if (result := xp.asarray(self.fn(part.copy()))).shape != part.shape:
                raise ValueError(f"detrend must keep the shape {part.shape}, got {result.shape}")
            return matched(result, frames.dtype)

        if self.axis is not None:
            return xp.moveaxis(edited(xp.moveaxis(frames, -1, self.axis)), self.axis, -1)
        if xp is not np:
            return jax.vmap(edited, -2, -2)(frames)
        return np.stack([*map(edited, xp.moveaxis(frames, -2, 0))], -2) if frames.size else frames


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
        """Of the bins."""
        return (np.fft.rfftfreq if self.onesided else np.fft.fftfreq)(self.n_fft, 1 / fs)

    def gain(self, fs: float | None) -> Array:
        """What a power is divided by, `(..., 1)`: for a density at this rate, or for a spectrum."""
        if fs is None:
            return abs(self.window.sum(-1, keepdims=True)) ** 2
        return fs * (self.window * self.window.conj()).real.sum(-1, keepdims=True)

    def folding(self) -> np.ndarray:
        """How many frequencies each bin stands for."""
        dtype = real_dtype(self.window.dtype)
        return bin_multiplicity(self.n_fft, dtype) if self.onesided else np.ones(1, dtype)

    def scaled(self, factor: Array) -> "Segments":
        """The same, with results that are so many times larger."""
        return dataclasses.replace(self, window=self.window * factor)


def spectra(x: Track, segments: Segments, power: float | None = None) -> Track:
    """Each segment's spectrum, or a power of its magnitude, as `(..., bins, count)`."""
    framing, detrend, size = segments.framing, segments.detrend, segments.framing.size
    if detrend and detrend != "constant":
        # The edited segments are laid end to end.
        count, frames = framing.count(x.size), x.with_data(x.filled(), zeroed=True)
        cut = framing.cut(frames, count)
        cut = detrend(cut) if callable(detrend) else detrended(x.plain(cut), detrend).data
        x = x.with_data(cut.reshape(*cut.shape[:-2], count * size), framing.count(x.lengths) * size)
        framing = Framing(size, size)
    analysis = Analysis(framing, power, detrend == "constant", extra_zeros=segments.n_fft - size)
    return (framed if segments.onesided else two_sided)(
        x, FrameTransform(segments.window, analysis)
    )


def whole_segments(x: Track, segments: Segments) -> tuple[Track, Segments]:
    """Makes each clip that is too short one segment long, with the window squeezed to the clip."""
    xp, size, lengths = x.xp, segments.framing.size, x.row_lengths[..., None]
    if (x.runtime.threads or not x.is_padded) and (lengths >= size).all():
        return x, segments
    data, short = resized(x.filled(), max(x.size, size)), lengths < size
    if (trend := segments.detrend) and not callable(trend):
        # Once the clip has no trend, neither has the clip followed by zeros.
        head = x.with_data(data[..., : min(x.size, size)], xp.minimum(x.lengths, size))
        flat = xp.where(short, resized(detrended(head, trend).filled(), size), data[..., :size])
        data = xp.concatenate([flat, data[..., size:]], axis=-1)
    window = xp.where(short & (lengths > 1), _squeezed(x, segments.window), segments.window)
    window = xp.where(lengths == 1, np.eye(1, size, dtype=window.dtype)[0], window)
    return x.with_data(data, xp.maximum(x.lengths, size)), dataclasses.replace(
        segments, window=window
    )


def _squeezed(x: Track, window: Array) -> Array:
    """A periodic window at each clip's length, by Lagrange's cubic, and then zeros."""
    size, lengths = window.shape[-1], x.row_lengths[..., None]
    steps, dtype = x.xp.arange(size, dtype=np.int32), real_dtype(window.dtype)
    places = steps.astype(dtype) * (size / x.xp.clip(lengths, 1, size).astype(dtype))
    whole = x.xp.floor(x.xp.minimum(places, size))
    u, whole = places - whole, whole.astype(np.int32)
    outer, inner = u * (u - 1) / 6, (u + 1) * (u - 2) / 2
    weights = -outer * (u - 2), inner * (u - 1), -inner * u, outer * (u + 1)
    values = total(k * take_time(window, (whole + i) % size) for i, k in enumerate(weights, -1))
    return x.xp.where(steps < lengths, values, 0)


def power_spectrum(
    x: Track, y: Track | None, segments: Segments, fs: float | None, *, median: bool
) -> Array:
    """The average of conj(X) Y, or of |X|² with no `y`, which otherwise has the lengths of `x`."""
    x, fitted = whole_segments(x, segments)
    if y is None:
        powers = spectra(x, fitted, 2.0)
        average = _median(powers) if median else powers.mean()[..., 0]
    else:
        X, Y = spectra(x, fitted), spectra(whole_segments(y, segments)[0], fitted)
        if median:
            average = by_parts(_median, X.broadcast_with(X.data.conj() * Y.data))
        else:
            sums = complex_of(*_crossed.sums(x.runtime, X.data, Y.data))
            average = sums[..., 0] / X.row_lengths.astype(real_dtype(sums.dtype))
    return average * (fitted.folding() / fitted.gain(fs))


def squared_coherence(x: Track, y: Track, segments: Segments) -> Array:
    """|Pxy|² / (Pxx Pyy), or zero where either has no power."""
    pairs = (whole_segments(v, segments) for v in (x, y))
    X, Y = (spectra(v, fitted.scaled(v.rescaling())).data for v, fitted in pairs)
    real, imag, *powers = (v[..., 0] for v in _with_powers.sums(x.runtime, X, Y))
    silent = (powers[0] == 0) | (powers[1] == 0)
    own, other = (x.xp.sqrt(x.xp.where(silent, 1, power)) for power in powers)
    return (real / own / other) ** 2 + (imag / own / other) ** 2


def _cross(X: Array, Y: Array) -> tuple[Array, Array]:
    return X.real * Y.real + X.imag * Y.imag, X.real * Y.imag - X.imag * Y.real


_crossed = Elementwise(_cross)


@Elementwise
def _with_powers(X: Array, Y: Array) -> tuple[Array, ...]:
    return *_cross(X, Y), X.real**2 + X.imag**2, Y.real**2 + Y.imag**2


def _median(powers: Track) -> Array:
    # The median of n exponential variables is biased by 1 - 1/2 + 1/3 ..., up to an odd term.
    xp, k = powers.xp, np.arange(1, powers.size + 1)
    biases = xp.asarray(np.cumsum((-1.0) ** (k + 1) / k).astype(powers.dtype))
    middle = skipping_nan("median", powers.filled(np.nan), (-1,))[..., 0]
    middle = middle / biases[(powers.row_lengths - 1) // 2 * 2]
    return xp.where(xp.isnan(powers.data).any(-1), np.nan, middle)
