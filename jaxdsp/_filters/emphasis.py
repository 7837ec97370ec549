"""First-order pre-emphasis and its inverse, with librosa's values."""

from typing import Any, Literal, overload

import jax
import numpy as np

from jaxdsp._boundary import (
    Kind,
    Signal,
    State,
    Track,
    as_operand,
    as_track,
    check_time_is_last,
    replayable,
    run,
)
from jaxdsp._boundary.parts import complex_if_any_is
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, namespace
from jaxdsp._core.slicing import resize_time
from jaxdsp._filters.lfilter import (
    FilterPlan,
    apply_plan,
    apply_plan_with_state,
    checked_state,
    plan_filter,
    state_array,
)


@overload
def preemphasis(
    x: Kind | ArrayLike,
    *,
    coef: ArrayLike = ...,
    zi: ArrayLike | None = ...,
    return_zf: Literal[False] = ...,
) -> Kind: ...
@overload
def preemphasis(
    x: Kind | ArrayLike,
    *,
    coef: ArrayLike = ...,
    zi: ArrayLike | None = ...,
    return_zf: Literal[True],
) -> tuple[Kind, jax.Array]: ...
@replayable
def preemphasis(
    x: Kind | ArrayLike,
    *,
    coef: ArrayLike = 0.97,
    zi: State | None = None,
    return_zf: bool = False,
) -> Any:
    """Computes `x[n] - coef * x[n - 1]`.

    Args:
        x: Shape `(..., samples)`.
        coef: A number, or an array that broadcasts with the leading axes of `x`; it may be traced.
        zi: What is added to the first sample, as a number or `(..., 1)`. By default librosa's
            `2 * x[0] - x[1]`; pass 0 to keep the first sample, as torchaudio does.
        return_zf: Whether to return the `zi` for the next chunk as well.

    Returns:
        Shape `(..., samples)`, and with `return_zf` the state `(..., 1)`.

    See Also:
        `deemphasis` is the inverse.

    Example:
        >>> dsp.preemphasis(jnp.array([2.0, 2.0, 4.0]), coef=0.5, zi=0)
        Array([2., 1., 3.], dtype=float32)
    """
    return _emphasise(x, coef, zi, return_zf, inverse=False)


@overload
def deemphasis(
    x: Kind | ArrayLike,
    *,
    coef: ArrayLike = ...,
    zi: ArrayLike | None = ...,
    return_zf: Literal[False] = ...,
) -> Kind: ...
@overload
def deemphasis(
    x: Kind | ArrayLike,
    *,
    coef: ArrayLike = ...,
    zi: ArrayLike | None = ...,
    return_zf: Literal[True],
) -> tuple[Kind, jax.Array]: ...
@replayable
def deemphasis(
    x: Kind | ArrayLike,
    *,
    coef: ArrayLike = 0.97,
    zi: State | None = None,
    return_zf: bool = False,
) -> Any:
    """Computes `y[n] = x[n] + coef * y[n - 1]`.

    Args:
        x: Shape `(..., samples)`.
        coef: A number, or an array that broadcasts with the leading axes of `x`; it may be traced.
        zi: What is added to the first sample, as a number or `(..., 1)`. The default undoes the
            default of `preemphasis`.
        return_zf: Whether to return the `zi` for the next chunk as well.

    Returns:
        Shape `(..., samples)`, and with `return_zf` the state `(..., 1)`.

    See Also:
        `preemphasis` is the inverse.

    Example:
        >>> dsp.deemphasis(jnp.array([2.0, 1.0, 3.0]), coef=0.5, zi=0)
        Array([2., 2., 4.], dtype=float32)
    """
    return _emphasise(x, coef, zi, return_zf, inverse=True)


def _emphasise(
    x: Signal, coef: ArrayLike, zi: ArrayLike | None, return_zf: bool, inverse: bool
) -> Any:
    track = as_track(x, complex_ok=True, precise=True)
    given, coef = coef, checks.coefficients("coef", coef, complex_ok=True)
    batch = checks.broadcast(coef=coef.shape, x=track.data.shape[:-1])
    if zi is None:
        check_time_is_last(track)
    else:
        zi = state_array(zi)
        zi = checked_state(zi[(None,) * (len(batch) + 1 - zi.ndim)], (*batch, 1))
        zi = as_operand("zi", zi, track, complex_ok=True)
    plan = (
        plan_filter(np.ones(1), _taps(coef), track) if inverse else _plan_taps(given, track.dtype)
    )
    final = checks.flag("return_zf", return_zf)
    return run(
        _apply_emphasis, complex_if_any_is(track, coef, zi), plan, zi, inverse=inverse, final=final
    )


def _taps(coef: Array) -> Array:
    xp = namespace(coef)
    return xp.concatenate([xp.ones_like(coef)[..., None], -coef[..., None]], -1)


@checks.cached
def _plan_taps(coef: ArrayLike, dtype: np.dtype) -> FilterPlan:
    taps = _taps(checks.coefficients("coef", coef, complex_ok=True))
    return plan_filter(taps, np.ones(1), Track(np.zeros(0, dtype)))


def _apply_emphasis(
    x: Track, plan: FilterPlan, zi: Array | None, *, inverse: bool, final: bool
) -> Any:
    coef = -(plan.a if inverse else plan.b)[..., 1]
    start = _default_start(x, coef, inverse) if zi is None else zi
    return (apply_plan_with_state if final else apply_plan)(x, plan, start)


def _default_start(x: Track, coef: Array, inverse: bool) -> Array:
    if not inverse and x.shortest >= 2:
        return 2 * x.data[..., :1] - x.data[..., 1:2]
    xp, start = x.xp, resize_time(x.with_data(x.data[..., :2]).fill_padding(), 2)
    first, second, alone = start[..., 0], start[..., 1], x.row_lengths < 2
    if inverse:
        return xp.where(alone, -first / 2, (second - (2 - coef) * first) / (3 - coef))[..., None]
    return xp.where(alone, first, 2 * first - second)[..., None]
