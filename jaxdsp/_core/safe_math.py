"""Roots and quotients that are zero, with a zero gradient, where the formula gives 0 * inf."""

from typing import Any

import numpy as np

from jaxdsp._core.dtypes import Array, namespace
from jaxdsp._core.products import add_all


def safe_power(x: Array, exponent: float) -> Array:
    """`x ** exponent` for `x` of at least zero and a positive exponent."""
    if exponent in (1, 2):
        return x if exponent == 1 else x * x
    xp = namespace(x)
    safe = xp.where(x == 0, 1, x)
    return xp.where(x == 0, 0, xp.sqrt(safe) if exponent == 0.5 else safe**exponent)


def safe_scale(square: Array) -> Array:
    """A power of two for values with about this square, after which no square leaves the range."""
    xp, up = namespace(square), 2.0 ** (80 if square.dtype == np.float32 else 640)
    return xp.where(square < 1 / up, up, xp.where(square > up, 1 / up, 1)).astype(square.dtype)


def rough_level(x: Any) -> Array:
    """Each row's peak, `(..., 1)`, to within the few decades that `safe_scale` can bear."""
    if isinstance(x, np.ndarray) and x.dtype.kind == "f":
        return np.maximum(x.max(-1, keepdims=True, initial=0), -x.min(-1, keepdims=True, initial=0))
    return abs(x).sum(-1, keepdims=True) * 2.0**-16  # XLA sums faster than it finds a maximum.


def magnitude(z: Array, epsilon: Array | float | None = None) -> Array:
    """The absolute value of real or complex numbers, with any `epsilon` added to its square."""
    if z.dtype.kind != "c":
        return namespace(z).abs(z)
    terms = [z.real, z.imag] if epsilon is None else [z.real, z.imag, epsilon**0.5]
    scale = safe_scale(add_all(v * v for v in terms))
    return safe_power(add_all((v * scale) ** 2 for v in terms), 0.5) / scale


def magnitude_power(z: Array, power: float, epsilon: Array | float | None = None) -> Array:
    """(|z|² + epsilon) ** (power / 2) of complex numbers."""
    if power != 2:
        return safe_power(magnitude(z, epsilon), power)
    square = z.real**2 + z.imag**2
    return square if epsilon is None else square + epsilon


def safe_divide(top: Array, bottom: Array) -> Array:
    """`top / bottom`, or zero where `bottom` is so small that a derivative would overflow."""
    xp = namespace(top, bottom)
    vanishing = abs(bottom) < np.finfo(bottom.dtype).tiny ** 0.5
    return xp.where(vanishing, 0, top / xp.where(vanishing, 1, bottom))


def inverse_level(level: Array) -> Array:
    """The gain that brings a level to 1, or 1 where that gain would overflow."""
    return 1 / namespace(level).where(level < np.finfo(level.dtype).tiny, 1, level)


def parabola_vertex(before: Array, at: Array, after: Array) -> Array:
    """How far from the middle point the parabola through three turns; 0 if beyond the others."""
    slope, bend = (after - before) / 2, after + before - 2 * at
    return safe_divide(-slope, namespace(at).where(abs(slope) < abs(bend), bend, 0))


def maximum_or_nan(a: Array, b: Array | float) -> Array:
    """The elementwise maximum, or NaN if either is. Use it for values that come from a signal."""
    if (xp := namespace(a, b)) is np:
        return np.maximum(a, b)
    # JAX 0.10 on the CPU drops the NaN of a `maximum` that it fuses into a sum, even the caller's.
    return xp.where((a < b) | (b != b), b, a)


def peak_or_nan(x: Array, axes: tuple[int, ...]) -> Array:
    """The maximum of values of at least zero, or NaN if one is. The axes are kept."""
    peak = x.max(axes, keepdims=True, initial=0)
    if namespace(x) is np:
        return peak
    # XLA's vectorised maximum on the CPU may pass over a NaN. A sum does not.
    return namespace(x).where(namespace(x).isnan(x.sum(axes, keepdims=True)), np.nan, peak)


def nan_statistic(statistic: str, x: Array, axes: tuple[int, ...]) -> Array:
    """The "max", "min", "mean" or "median" of the numbers, or NaN for none. The axes are kept."""
    if (xp := namespace(x)) is not np:
        return getattr(xp, "nan" + statistic)(x, axis=axes, keepdims=True)
    # NumPy's own functions would warn of a slice with no numbers.
    if not (missing := np.isnan(x)).any():
        return getattr(np, statistic)(x, axis=axes, keepdims=True)
    none = missing.all(axes, keepdims=True)
    found = getattr(np, "nan" + statistic)(np.where(none, 0, x), axis=axes, keepdims=True)
    return np.where(none, np.nan, found)
