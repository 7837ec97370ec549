"""Spectra of unevenly spaced samples, in the notation of Zechmeister and Kürster (2009)."""

from typing import Literal

import jax
import numpy as np

from jaxdsp._boundary import Signal, Track, answers_in_kind, as_operand, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import (
    Array,
    ArrayLike,
    as_array,
    complex_of,
    in_precision_of,
    is_traced,
    namespace,
    standard_promotion,
)
from jaxdsp._ops.elementwise.op import Elementwise
from jaxdsp._signal.arguments import DOUBLE, unwrap_signal, with_time_last

Normalize = Literal[False, True, "power", "normalize", "amplitude"]


@answers_in_kind
@standard_promotion
def lombscargle(
    x: Signal,
    y: Signal,
    freqs: ArrayLike,
    *,
    precenter: bool = False,
    normalize: Normalize = False,
    weights: Signal | None = None,
    floating_mean: bool = False,
) -> Array:
    """The Lomb-Scargle periodogram of values `y` at times `x`, for angular frequencies `freqs`.

    Args:
        x: The times, `(..., samples)`. The leading axes of `x`, `y` and `weights` broadcast.
        y: The values, `(..., samples)`.
        freqs: In radians for each unit of time, with one axis.
        precenter: Whether to subtract the mean of `y` first.
        normalize: False or "power" for power; True or "normalize" for a share of the variance;
            "amplitude" for each frequency's complex amplitude.
        weights: A weight of at least 0 for each sample; by default all equal.
        floating_mean: Whether to fit an offset at each frequency too.

    Returns:
        Shape `(..., len(freqs))`.

    See Also:
        `periodogram` is faster for evenly spaced samples.

    References:
        M. Zechmeister and M. Kürster, "The generalised Lomb-Scargle periodogram", 2009.

    Example:
        >>> t = jnp.arange(50.0) ** 1.1
        >>> int(dsp.signal.lombscargle(t, jnp.sin(2 * t), [1.0, 2.0, 3.0]).argmax())
        1
    """
    times, origin = _checked_times(x)
    values, shares = (
        None
        if v is None
        else with_time_last(v, -1, DOUBLE, name=name, beside=times, complex_ok=False).track
        for name, v in (("y", y), ("weights", weights))
    )
    given = {n: v for n, v in (("x", times), ("y", values), ("weights", shares)) if v is not None}
    if values is None or len({v.size for v in given.values()}) > 1 or times.size == 0:
        shapes = ", ".join(f"{name} {v.data.shape}" for name, v in given.items())
        raise ValueError(f"x, y and any weights must have one length, above 0; got {shapes}")
    checks.broadcast(**{name: v.data.shape[:-1] for name, v in given.items()})
    if shares is not None and not (is_traced(shares.data) or shares.is_padded):
        amounts = checks.within("weights", shares.data, 0)
        checks.positive("the sum of the weights", amounts.sum(-1).min(initial=1))
    if (angular := as_operand("freqs", freqs, times)).ndim != 1 or not angular.size:
        raise ValueError(f"freqs must have shape (n,) with n above 0, got {angular.shape}")
    chosen = checks.choice("normalize", normalize, Normalize)
    delays = None
    if origin is not None and chosen == "amplitude":
        delays = in_precision_of(
            origin * checks.coefficients("freqs", freqs) % (2 * np.pi), times.dtype
        )
    return run(
        _periodogram,
        times,
        values,
        shares,
        angular,
        delays,
        centred=checks.flag("precenter", precenter),
        floating=checks.flag("floating_mean", floating_mean),
        form=chosen if isinstance(chosen, str) else "normalize" if chosen else "power",
    )


def _checked_times(x: Signal) -> tuple[Track, np.ndarray | None]:
    """The times, and the origin `(..., 1)` that they are counted from, if that is not zero.

    In float32 a date would leave no digits for the phase. So concrete times that a program must
    round are counted from the first.
    """
    times = with_time_last(x, -1, DOUBLE, complex_ok=False).track
    if times.dtype == np.float64 or isinstance(unwrap_signal(x), jax.Array) or not times.size:
        return times, None
    exact = np.asarray(as_array("x", unwrap_signal(x)), np.float64)
    origin = np.nan_to_num(exact[..., :1], posinf=0, neginf=0)
    return times.with_data((exact - origin).astype(times.dtype)), origin


def _periodogram(
    x: Track,
    y: Track,
    weights: Track | None,
    angular: Array,
    delays: Array | None,
    *,
    centred: bool,
    floating: bool,
    form: str,
) -> Array:
    xp, least = x.xp, np.finfo(x.dtype).epsneg
    valid = x.mask & y.mask & (True if weights is None else weights.mask)
    count = valid.sum(-1, keepdims=True).astype(x.dtype)
    t, v, w = (
        xp.where(valid, a, 0).astype(x.dtype)
        for a in (x.data, y.data, 1 if weights is None else weights.data)
    )
    w = w / xp.where(count > 0, w.sum(-1, keepdims=True), 1)
    if floating or centred:
        v = v - (
            (w * v).sum(-1, keepdims=True)
            if floating
            else v.sum(-1, keepdims=True) / xp.maximum(count, 1)
        )
    t, w, wv = (a[..., None, :] for a in (t, w, w * v))

    def sums(tau: Array) -> list[Array]:
        C, S, CC, CS, YC, YS = (
            a[..., 0]
            for a in _terms.sums(t, angular[:, None], tau[..., None], w, wv, runtime=x.runtime)
        )
        return [CC - floating * C * C, 1 - CC - floating * S * S, CS - floating * C * S, YC, YS]

    # Turning by tau makes the sine and the cosine orthogonal.
    CC, SS, CS, *_ = sums(xp.zeros_like(angular))
    tau = xp.arctan2(2 * CS, xp.where((CS == 0) & (CC == SS), 1, CC - SS)) / 2
    CC, SS, _, YC, YS = sums(tau)
    a, b = YC / xp.maximum(CC, least), YS / xp.maximum(SS, least)
    if form == "amplitude":
        return complex_of(a, b) * xp.exp(1j * (tau if delays is None else tau + delays))
    if form == "power":
        return (a * YC + b * YS) * count / 2
    YY = (wv[..., 0, :] * v).sum(-1, keepdims=True)
    return (a * YC + b * YS) / xp.where(YY == 0, 1, YY)


@Elementwise
def _terms(t: Array, angular: Array, tau: Array, w: Array, wy: Array) -> tuple[Array, ...]:
    xp, turns = namespace(t), (t * angular - tau) * (0.5 / np.pi)
    # One tangent, of a quarter of the angle, gives both functions by doubling twice.
    q = xp.tan((turns - xp.floor(turns + 0.5)) * (np.pi / 2))
    scale = 1 / (1 + q * q)
    c, s = (1 - q * q) * scale, 2 * q * scale
    c, s = (c - s) * (c + s), 2 * c * s
    return w * c, w * s, w * c * c, w * c * s, wy * c, wy * s
