"""Smoothing by a penalty on differences (Whittaker, 1923)."""

from typing import Any, Literal, NamedTuple

import numpy as np

from jaxdsp._boundary import Signal, Track, answers_in_kind, as_operand, refuse_any, run
from jaxdsp._boundary.padded import Weights
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, cast
from jaxdsp._ops.whittaker.op import MOST_ORDER, likeliest_penalty, smooth
from jaxdsp._signal.arguments import DOUBLE, check_own_rank, with_time_last


class Smoothed(NamedTuple):
    """The smooth signal, and the penalty that gave it."""

    x: Any
    lamb: Any


@answers_in_kind
def whittaker_henderson(
    signal: Signal,
    *,
    lamb: Literal["reml"] | ArrayLike = "reml",
    order: int = 2,
    weights: Weights | None = None,
) -> Smoothed:
    """The x that minimises `sum(weights * (signal - x)**2) + lamb * sum(diff(x, order)**2)`.

    Args:
        signal: Real, shape `(samples,)`. A `Padded` holds one for each of its lengths.
        lamb: The penalty, at least 0, which may be traced; or "reml" for the one of the greatest
            restricted likelihood, which gradients take as a constant.
        order: The order of the differences, up to 8. With 2 this is the Hodrick-Prescott filter.
        weights: Like `signal`, and at least 0. Where one is 0 the sample is filled in, and may be
            NaN. They may be traced.

    Returns:
        A named tuple of `x`, with the shape of `signal`, and `lamb`.

    See Also:
        `savgol_filter` fits locally, and `cspline1d` smooths with a spline.

    References:
        P. H. C. Eilers, "A perfect smoother", 2003.

    Example:
        >>> gap = jnp.array([1.0, 2, jnp.nan, 4])
        >>> dsp.signal.whittaker_henderson(gap, lamb=1.0, weights=[1, 1, 0, 1]).x.round(4)
        Array([1., 2., 3., 4.], dtype=float32)
    """
    y = with_time_last(signal, -1, DOUBLE, name="signal", complex_ok=False).track
    check_own_rank("signal", y, 1)
    order = checks.integer("order", order, 1, MOST_ORDER)
    checks.integer("the length of signal", y.size, order + 1)
    w = np.ones(y.size, y.dtype) if weights is None else as_operand("weights", weights, y)
    if w.shape not in (y.data.shape, (y.size,)):
        raise ValueError(f"weights must have the shape of signal, {y.data.shape}; got {w.shape}")
    penalty = None
    if isinstance(lamb, str):
        checks.choice("lamb, unless it is a number,", lamb, ["reml"])
    elif (penalty := cast(checks.within("lamb", lamb, 0), y.dtype)).ndim:
        raise ValueError(f"lamb must be one number or 'reml', got shape {penalty.shape}")
    x, used, bad_weights, bad_samples = run(_whittaker, y, w, penalty, order=order)
    refuse_any(
        bad_weights, f"weights must be finite and at least 0, with {order} or more above 0{{place}}"
    )
    refuse_any(bad_samples, "signal must be finite wherever its weight is not 0{place}")
    return Smoothed(x, used[()] if isinstance(used, np.ndarray) else used)


def _whittaker(
    y: Track, weights: Array, lamb: Array | None, *, order: int
) -> tuple[Track, Array, Array, Array]:
    xp, lengths = y.xp, y.row_lengths
    weights = xp.where(y.mask, weights, 0)
    data = xp.where(weights == 0, 0, y.data)
    too_few = (weights > 0).sum(-1) < xp.minimum(lengths, order)
    bad_weights = too_few | ~((weights >= 0) & (weights < np.inf)).all(-1)
    if lamb is None:
        lamb = likeliest_penalty(data, weights, lengths, order, y.runtime)
    x = smooth(weights * data, weights, xp.maximum(lamb, 1e-30), order, y.runtime)
    x = xp.where(bad_weights[..., None], np.nan, xp.where(lamb[..., None] == 0, data, x))
    return y.with_data(x), lamb, bad_weights, ~xp.isfinite(data).all(-1)
