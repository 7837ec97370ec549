"""Quadratic and cubic B-splines through evenly spaced samples (Unser, Aldroubi and Eden, 1993)."""

import math
from typing import Any

import numpy as np

from jaxdsp._boundary import Signal, SignalKind, Track, answers_in_kind, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import (
    Array,
    ArrayLike,
    in_precision_of,
    is_traced,
    namespace,
    standard_promotion,
)
from jaxdsp._core.products import add_all
from jaxdsp._core.slicing import take_time
from jaxdsp._signal.arguments import DOUBLE, with_time_last
from jaxdsp._signal.smoothing.symmetric import (
    PolePair,
    checked_number,
    decay_steps,
    run_first_order,
    run_second_order,
)

# With a weaker penalty, the smoothing filter's poles are real.
_WEAKEST = 1 / 144


@answers_in_kind
@standard_promotion
def cspline1d(signal: SignalKind | ArrayLike, lamb: ArrayLike = 0.0) -> SignalKind:
    """The coefficients of the cubic spline through a signal, which is mirrored at its ends.

    Args:
        signal: Shape `(..., samples)`.
        lamb: 0 to pass through every sample, or from 1/144 up to smooth them. It may be traced, and
            must then be above that.

    Returns:
        The shape of `signal`.

    See Also:
        `cspline1d_eval` reads the spline between the samples.

    References:
        M. Unser, A. Aldroubi and M. Eden, "B-spline signal processing", 1993.

    Example:
        >>> dsp.signal.cspline1d(jnp.zeros(21).at[10].set(1))[9:12]
        Array([-0.464...,  1.732..., -0.464...], dtype=float32)
    """
    x = with_time_last(signal, -1, DOUBLE, name="signal").track
    penalty = checked_number("lamb", lamb)
    if not is_traced(penalty) and penalty == 0:
        return _interpolating(x, math.sqrt(3) - 2, 6)
    penalty = checks.within("lamb, unless it is 0,", penalty, _WEAKEST)
    xp = namespace(penalty)
    root = xp.sqrt(3 + 144 * penalty)
    xi = 1 + 24 * penalty * (root - 4)
    radius = (1 - (1 + xp.sqrt(xi)) / (24 * penalty)) * xp.sqrt(24 * penalty * (2 + root) / xi)
    poles = PolePair(radius, xp.arctan2(xp.sqrt(144 * penalty - 1), xp.sqrt(xi)))
    # For its second output, scipy weights the first two samples in this order.
    own = poles.causal(np.array([[0, -1], [0, 1]]))
    return run_second_order(x, poles, *poles.mirror_weights(decay_steps(x, radius)), own)


@answers_in_kind
def qspline1d(signal: SignalKind | ArrayLike, lamb: float = 0.0) -> SignalKind:
    """The coefficients of the quadratic spline through a signal, which is mirrored at its ends.

    Args:
        signal: Shape `(..., samples)`.
        lamb: Must be 0, as in scipy.

    Returns:
        The shape of `signal`.

    See Also:
        `qspline1d_eval` reads the spline between the samples, and `cspline1d` can smooth.

    References:
        M. Unser, A. Aldroubi and M. Eden, "B-spline signal processing", 1993.

    Example:
        >>> dsp.signal.qspline1d(jnp.zeros(21).at[10].set(1))[9:12]
        Array([-0.242...,  1.414..., -0.242...], dtype=float32)
    """
    x = with_time_last(signal, -1, DOUBLE, name="signal").track
    if checks.number("lamb", lamb):
        raise ValueError(f"lamb must be 0, got {lamb}; only cspline1d can smooth")
    return _interpolating(x, math.sqrt(8) - 3, 8)


@answers_in_kind
def cspline1d_eval(cj: Signal, newx: ArrayLike, dx: float = 1.0, x0: float = 0) -> Array:
    """A cubic spline's values. Beyond its first and last knots it is mirrored.

    Args:
        cj: Its coefficients, `(..., knots)`.
        newx: The positions, of any shape. They may be traced.
        dx: The distance between knots.
        x0: The position of the first.

    Returns:
        The leading axes of `cj`, and then the shape of `newx`.

    See Also:
        `cspline1d` gives the coefficients.

    Example:
        >>> cj = dsp.signal.cspline1d(jnp.arange(30.0) ** 2)
        >>> dsp.signal.cspline1d_eval(cj, [14.5]).round(2)
        Array([210.25], dtype=float32)
    """
    return _read(with_time_last(cj, -1, name="cj").track, newx, dx, x0, 3)


@answers_in_kind
def qspline1d_eval(cj: Signal, newx: ArrayLike, dx: float = 1.0, x0: float = 0) -> Array:
    """A quadratic spline's values. Beyond its first and last knots it is mirrored.

    Args:
        cj: Its coefficients, `(..., knots)`.
        newx: The positions, of any shape. They may be traced.
        dx: The distance between knots.
        x0: The position of the first.

    Returns:
        The leading axes of `cj`, and then the shape of `newx`.

    See Also:
        `qspline1d` gives the coefficients.

    Example:
        >>> cj = dsp.signal.qspline1d(jnp.arange(30.0) ** 2)
        >>> dsp.signal.qspline1d_eval(cj, [14.5]).round(2)
        Array([210.25], dtype=float32)
    """
    return _read(with_time_last(cj, -1, newx, name="cj").track, newx, dx, x0, 2)


def _interpolating(x: Track, pole: float, scale: int) -> Any:
    """Inverts the B-spline's own samples, (z + scale - 2 + 1 / z) / scale."""
    weights = pole ** (1.0 + decay_steps(x, np.array(-pole)))
    return run_first_order(x, np.array(-scale * pole), np.array(pole), weights)


@standard_promotion
def _read(x: Track, newx: ArrayLike, dx: float, x0: float, degree: int) -> Array:
    if checks.number("dx", dx) == 0:
        raise ValueError("dx must be other than 0, got 0")
    checks.integer("the length of cj", x.size)
    offsets = (checks.coefficients("newx", newx) - checks.number("x0", x0)) / float(dx)
    positions = namespace(offsets).abs(offsets)
    if not is_traced(positions):
        checks.number("the farthest of newx, in knots,", positions.max(initial=0), 0, 2**30)
    # A position is split while it is still in double precision.
    knots = namespace(positions).floor(positions)
    shares = in_precision_of(positions - knots, x.dtype)
    return run(_sum_splines, x, knots.astype(np.int32), shares, degree=degree)


def _sum_splines(x: Track, knots: Array, shares: Array, *, degree: int) -> Array:
    xp, shape, last = x.xp, x.data.shape[:-1] + knots.shape, x.row_lengths[..., None] - 1
    period = xp.maximum(2 * last, 1)
    knots, shares = knots.reshape(-1) % period, shares.reshape(-1)
    mirrored = knots >= last
    knots, shares = (
        xp.where(mirrored, period - 1 - knots, knots),
        xp.where(mirrored, 1 - shares, shares),
    )

    def term(offset: int) -> Array:
        places = xp.minimum(xp.maximum(knots + offset, 0), last)
        return take_time(x.data, places) * _b_spline(shares - offset, degree)

    return add_all(map(term, range(-1, 3))).reshape(shape)


def _b_spline(t: Array, degree: int) -> Array:
    """The centred B-spline of degree 2 or 3, as two truncated powers."""
    xp, inwards = namespace(t), (degree + 1) / 2 - namespace(t).where(t < 0, -t, t)
    outer, inner = (xp.maximum(inwards - i, 0) ** degree for i in (0, 1))
    return (outer - (degree + 1) * inner) / math.factorial(degree)
