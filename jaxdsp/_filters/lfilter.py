"""Filtering by a transfer function of any order."""

import dataclasses
from typing import Any, overload

import jax
import numpy as np

from jaxdsp._core import checks, plain
from jaxdsp._core.boundary import as_track, run
from jaxdsp._core.dtypes import (
    Array,
    ArrayLike,
    as_array,
    is_complex,
    is_traced,
    matched,
    standard_promotion,
)
from jaxdsp._core.padded import Kind
from jaxdsp._core.parts import complex_with
from jaxdsp._core.runtime import Runtime
from jaxdsp._core.slicing import plus_start, resized, take_time, tiled
from jaxdsp._core.track import Track
from jaxdsp._design.factoring import factor
from jaxdsp._design.transfer import as_sections, normalised
from jaxdsp._filters.realisation import Realisation, filtered, filtered_from, realised
from jaxdsp._kernels.allpole import allpole
from jaxdsp._kernels.cascade import cascade
from jaxdsp._kernels.correlate import convolve
from jaxdsp._kernels.rational import rational


@overload
def lfilter(b: ArrayLike, a: ArrayLike, x: Kind | ArrayLike, *, zi: None = None) -> Kind: ...
@overload
def lfilter(
    b: ArrayLike, a: ArrayLike, x: Kind | ArrayLike, *, zi: ArrayLike
) -> tuple[Kind, jax.Array]: ...
def lfilter(b: ArrayLike, a: ArrayLike, x: Kind | ArrayLike, *, zi: ArrayLike | None = None) -> Any:
    """Filters by `b / a`, as `scipy.signal.lfilter` does. Nothing is clipped.

    Concrete coefficients above second order are factored into sections in float64, with a warning
    if they are unstable. Traced ones have been rounded already, which can make a sharp filter
    unstable, and they are slower on an accelerator; for those use `sosfilt`.

    Args:
        b: The numerator, `(..., taps)`.
        a: The denominator, `(..., taps)`, or 1 for an FIR filter. `a[..., 0]` must not be 0.
        x: Shape `(..., samples)`. The leading axes of `b`, `a` and `x` broadcast.
        zi: The initial state in scipy's layout, `(..., order)`. By default zero.

    Returns:
        The filtered signal, `(..., samples)`. With `zi`, also the state after each row's last
        valid sample.

    Example:
        >>> dsp.lfilter([1], [1, -0.5], jnp.ones(4))
        Array([1.   , 1.5  , 1.75 , 1.875], dtype=float32)
    """
    return lfilter_track(b, a, as_track(x, complex_ok=True), zi)


def lfilter_track(b: ArrayLike, a: ArrayLike, track: Track, zi: ArrayLike | None = None) -> Any:
    """`lfilter` for a checked signal."""
    b, a = normalised(b, a)
    batch = checks.broadcast(b=b.shape[:-1], a=a.shape[:-1], x=track.data.shape[:-1])
    order = max(b.shape[-1], a.shape[-1]) - 1
    if zi is None:
        return run(filtered_by, complex_with(track, b, a), planned(b, a, track))
    state = checked_state(zi, (*batch, order))
    track = complex_with(track, b, a, state)
    return run(apply_filter, track, planned(b, a, track, state), matched(state, track.dtype))


def state_array(zi: ArrayLike) -> Array:
    """`zi` as an array; in a plain call, as one that can be rearranged without compiling."""
    found = plain.viewed(zi := as_array("zi", zi))
    return found.tree if found else zi


def checked_state(zi: ArrayLike, shape: tuple[int, ...]) -> Array:
    """A concrete state keeps float64 for now, because a high order amplifies its rounding."""
    zi = state_array(zi)
    fits = zi.ndim == len(shape) and zi.shape[-1] == shape[-1]
    if not fits or any(size not in (1, full) for size, full in zip(zi.shape, shape, strict=True)):
        raise ValueError(f"zi must have shape {shape}, got {zi.shape}")
    return zi


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class FilterPlan:
    """A transfer function, and the way that it is run.

    Attributes:
        sections: All of it, where it can be factored.
        free: Sections and their first state, whose output is the response to `zi`.
        poles: Otherwise, its denominator where that can be.
        remainders: What rounding took from complex coefficients, which are not factored.
        stride: The common factor of the denominator's lags.
    """

    b: Array
    a: Array
    sections: Realisation | None = None
    free: tuple[Realisation, Array] | None = None
    poles: Realisation | None = None
    remainders: tuple[Array, ...] = ()
    stride: int = jax.tree.static(default=1)


@standard_promotion
def planned(b: Array, a: Array, x: Track, zi: Array | None = None) -> FilterPlan:
    """Plans a normalised transfer function. Up to second order, the plan suits any `zi`."""
    sos, rounded = as_sections(b, a), (matched(b, x.dtype), matched(a, x.dtype))
    if is_complex(b, a):
        lost = () if is_traced(b, a) else (b - rounded[0], a - rounded[1])
        return FilterPlan(*rounded, remainders=tuple(matched(c, x.dtype) for c in lost))
    if sos is None:
        poles = as_sections(np.ones(1), a)
        stride = 1 if is_traced(a) else np.gcd.reduce(np.nonzero(a)[-1], initial=0).item() or 1
        return FilterPlan(
            *rounded, poles=None if poles is None else realised(poles, x), stride=stride
        )
    if zi is None or sos.shape[-2] == 1:
        return FilterPlan(*rounded, realised(sos, x))
    _, decay, state_map = factor(b, a)  # type: ignore[misc]
    states, free = (zi[..., None] * state_map).sum(-2), realised(decay, x, in_order=True)
    start = free.from_scipy(states.reshape(*states.shape[:-1], free.sections, 2))
    return FilterPlan(*rounded, realised(sos, x), (free, start))


def filtered_by(x: Track, plan: FilterPlan, zi: Array | None = None) -> Track:
    """The output, from rest or from `zi`."""
    if plan.sections is None:
        return _in_two_steps(x, plan, zi)
    if plan.free is not None:
        y, (free, start) = filtered(x, plan.sections), plan.free
        unforced, _ = cascade(x.with_data(x.xp.zeros_like(x.data)), start, free.systems)
        return y.with_data(y.data + unforced.data)
    if zi is None:
        return filtered(x, plan.sections)
    start = plan.sections.from_scipy(resized(zi, 2)[..., None, :])
    return cascade(x, start, plan.sections.systems)[0]


def apply_filter(x: Track, plan: FilterPlan, zi: Array) -> tuple[Track, Array]:
    """The output, and the state after it."""
    if plan.sections is not None and plan.free is None:
        y, zf = filtered_from(x, plan.sections, resized(zi, 2)[..., None, :])
        return y, zf[..., 0, : zi.shape[-1]]
    y = filtered_by(x, plan, zi)
    return y, _final_state(plan.b, plan.a, x, y.data, zi)


def _in_two_steps(x: Track, plan: FilterPlan, zi: Array | None) -> Track:
    # The direct form's state adds to the first samples of b * x.
    b, a, head = plan.b, plan.a, np.zeros(0, x.dtype) if zi is None else zi
    if plan.poles is None and plan.stride == 1 < a.shape[-1]:
        return x.broadcast_with(rational(x.filled(), b, a, head, plan.remainders, x.runtime))
    drive = convolve(x.filled(), b, 0, x.size, x.runtime)
    y = x.broadcast_with(drive if zi is None else plus_start(drive, zi))
    if plan.poles is not None:
        return filtered(y, plan.poles)
    return y.broadcast_with(_by_phase(y.data, a, plan.stride, x.runtime)) if plan.stride > 1 else y


def _by_phase(x: Array, a: Array, stride: int, runtime: Runtime) -> Array:
    """1 / a, where all lags are multiples of `stride` as in an echo: each phase runs by itself."""
    phases = tiled(x, stride).swapaxes(-1, -2)
    y = allpole(phases, a[..., None, stride::stride, None], runtime=runtime)
    return y.swapaxes(-1, -2).reshape(*y.shape[:-2], stride * y.shape[-1])[..., : x.shape[-1]]


def _final_state(b: Array, a: Array, x: Track, y: Array, zi: Array) -> Array:
    """zf[k] = zi[N + k] + sum over j > k of (b[j] x[N + k - j] - a[j] y[N + k - j])."""
    order = zi.shape[-1]
    ahead = x.row_lengths[..., None] + np.arange(order, dtype=np.int32)
    pending = convolve(take_time(x.data, ahead - order), b, order, order, x.runtime)
    returning = convolve(take_time(y, ahead - order), a, order, order, x.runtime)
    return take_time(zi, ahead) + pending - returning
