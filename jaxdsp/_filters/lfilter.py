"""Filtering by a transfer function of any order."""

import dataclasses
import functools
from typing import Any, overload

import jax
import numpy as np

from jaxdsp._boundary import Kind, State, Track, as_operand, as_track, replayable, run
from jaxdsp._boundary.parts import complex_if_any_is
from jaxdsp._boundary.track import IN_FLOAT64
from jaxdsp._core import checks
from jaxdsp._core.dtypes import (
    Array,
    ArrayLike,
    as_array,
    in_precision_of,
    is_complex,
    is_traced,
    real_dtype,
    standard_promotion,
)
from jaxdsp._core.slicing import add_to_start, resize_time, split_time, take_time
from jaxdsp._design.factoring import factor
from jaxdsp._design.origins import origin_of
from jaxdsp._design.sections import Sections
from jaxdsp._design.steady_state import direct_form_state
from jaxdsp._design.transfer import as_sections, normalise_coefficients
from jaxdsp._filters.state_space import (
    StateSpace,
    apply_sections,
    apply_sections_with_state,
    to_state_space,
)
from jaxdsp._filters.states import (
    Coordinates,
    direct_form_coordinates,
    has_single_state,
    is_unrounded,
    state_rounding,
)
from jaxdsp._ops.allpole.op import allpole
from jaxdsp._ops.cascade.op import cascade
from jaxdsp._ops.correlate.op import convolve
from jaxdsp._ops.rational.op import rational
from jaxdsp._runtime import Runtime, plain
from jaxdsp._runtime.transfers import embed_constants_if_guarded

# With a direct form more sensitive than this, scipy's state in float32 costs about -100 dB.
_MOST_SENSITIVITY = 3e4


@overload
def lfilter(b: ArrayLike, a: ArrayLike, x: Kind | ArrayLike, *, zi: None = None) -> Kind: ...
@overload
def lfilter(
    b: ArrayLike, a: ArrayLike, x: Kind | ArrayLike, *, zi: ArrayLike
) -> tuple[Kind, jax.Array]: ...
@replayable
def lfilter(b: ArrayLike, a: ArrayLike, x: Kind | ArrayLike, *, zi: State | None = None) -> Any:
    """Filters by `b / a`, as `scipy.signal.lfilter` does. Nothing is clipped.

    Concrete coefficients above second order are factored into sections in float64, with a warning
    if they are unstable. JAX rounds those that are arguments of a jitted function, which can make a
    sharp filter unstable, and they are slower on an accelerator; for those use `sosfilt`.

    Args:
        b: The numerator, `(..., taps)`.
        a: The denominator, `(..., taps)`, or 1 for an FIR filter. `a[..., 0]` must not be 0.
        x: Shape `(..., samples)`. The leading axes of `b`, `a` and `x` broadcast.
        zi: The initial state in scipy's layout, `(..., order)`. By default zero.

    Returns:
        The filtered signal, `(..., samples)`. With `zi`, also the state after each row's last valid
        sample.

    See Also:
        `sosfilt` is safer at high orders, `filtfilt` cancels the phase, and `lfilter_zi` gives a
        steady start.

    Example:
        >>> dsp.lfilter([1], [1, -0.5], jnp.ones(4))
        Array([1.   , 1.5  , 1.75 , 1.875], dtype=float32)
    """
    return lfilter_track(b, a, as_track(x, complex_ok=True, precise=True), zi)


def lfilter_track(b: ArrayLike, a: ArrayLike, track: Track, zi: ArrayLike | None = None) -> Any:
    """`lfilter` for a checked signal."""
    designed, (b, a) = origin_of(b, a), normalise_coefficients(b, a)
    batch = checks.broadcast(b=b.shape[:-1], a=a.shape[:-1], x=track.data.shape[:-1])
    order = max(b.shape[-1], a.shape[-1]) - 1
    if zi is None:
        return run(
            apply_plan, complex_if_any_is(track, b, a), plan_filter(b, a, track, designed=designed)
        )
    state = checked_state(zi, (*batch, order))
    track = complex_if_any_is(track, b, a, state)
    if sensitive := _plan_for_sensitive_state(b, a, track):
        plan, from_scipy = sensitive
        state = (from_scipy @ state[..., None])[..., 0] if is_unrounded(state, track) else state
    else:
        plan = plan_filter(b, a, track, state, designed)
        if order == 2 and plan.sections and plan.sections.magnifier and is_unrounded(state, track):
            state = plan.sections.from_exact_scipy(state[..., None, :])[..., 0, :]
    return run(apply_plan_with_state, track, plan, as_operand("zi", state, track, complex_ok=True))


def state_array(zi: ArrayLike) -> Array:
    """`zi` as an array; in a plain call, as one that can be rearranged without compiling."""
    found = plain.numpy_views(zi := as_array("zi", zi))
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
        coordinates: Those of a caller's state, where they are not scipy's.
        stride: The common factor of the denominator's lags.
    """

    b: Array
    a: Array
    sections: StateSpace | None = None
    free: tuple[StateSpace, Array] | None = None
    poles: StateSpace | None = None
    remainders: tuple[Array, ...] = ()
    coordinates: Coordinates | None = None
    stride: int = jax.tree.static(default=1)


@embed_constants_if_guarded
@standard_promotion
def plan_filter(
    b: Array, a: Array, x: Track, zi: Array | None = None, designed: Sections | None = None
) -> FilterPlan:
    """Plans a normalised transfer function, which may have been `designed` as sections.

    Up to second order, one made without `zi` takes any state in scipy's form.
    """
    sos, rounded = as_sections(b, a), (in_precision_of(b, x.dtype), in_precision_of(a, x.dtype))
    if zi is not None and sos is not None and sos.shape[-2] == 1:
        return FilterPlan(*rounded, to_state_space(designed or sos, x, rounding=state_rounding(x)))
    if zi is None and designed is not None:
        return FilterPlan(*rounded, to_state_space(designed, x))
    if is_complex(b, a):
        rounding_errors = () if is_traced(b, a) else (b - rounded[0], a - rounded[1])
        return FilterPlan(
            *rounded, remainders=tuple(in_precision_of(c, x.dtype) for c in rounding_errors)
        )
    if sos is None:
        poles = as_sections(np.ones(1), a)
        stride = 1 if is_traced(a) else np.gcd.reduce(np.nonzero(a)[-1], initial=0).item() or 1
        return FilterPlan(
            *rounded, poles=None if poles is None else to_state_space(poles, x), stride=stride
        )
    if zi is None:
        return FilterPlan(*rounded, to_state_space(sos, x))
    _, decay, state_map, _ = factor(b, a)  # type: ignore[misc]
    states, free = (zi[..., None] * state_map).sum(-2), to_state_space(decay, x, rounding=0)
    start = free.from_scipy(states.reshape(*states.shape[:-1], free.sections, 2))
    return FilterPlan(*rounded, to_state_space(sos, x), (free, start))


def _plan_for_sensitive_state(b: Array, a: Array, x: Track) -> tuple[FilterPlan, Array] | None:
    """A plan in other coordinates, and the map to them, if float32 cannot hold scipy's state."""
    if not has_single_state(x) or a.shape[-1] <= 3 or is_traced(b, a) or is_complex(b, a):
        return None
    found = _coordinates(b.shape, a.shape, b.tobytes(), a.tobytes(), real_dtype(x.dtype))
    if found is None:
        return None
    plan = plan_filter(b, a, x)
    return dataclasses.replace(plan, coordinates=found[0]), found[1]


@functools.lru_cache(maxsize=64)
def _coordinates(
    b_shape: tuple[int, ...], a_shape: tuple[int, ...], b_raw: bytes, a_raw: bytes, dtype: np.dtype
) -> tuple[Coordinates, Array] | None:
    b, a = np.frombuffer(b_raw).reshape(b_shape), np.frombuffer(a_raw).reshape(a_shape)
    factors = None if as_sections(b, a) is None else factor(b, a)
    if factors is None or not (sensitive := factors.sensitivity > _MOST_SENSITIVITY).any():
        return None
    sections = to_state_space(factors.sos, IN_FLOAT64)
    steady = direct_form_state(b, a, b.sum(-1) / np.where(a.sum(-1) == 0, 1, a.sum(-1)))
    (to_kernel, from_kernel), from_scipy = direct_form_coordinates(
        sections, np.asarray(steady), sensitive
    )
    return Coordinates(to_kernel.astype(dtype), from_kernel.astype(dtype)), from_scipy


def apply_plan(x: Track, plan: FilterPlan, zi: Array | None = None) -> Track:
    """The output, from rest or from `zi`."""
    if plan.sections is None:
        return _zeros_then_poles(x, plan, zi)
    if plan.free is not None:
        y, (free, start) = apply_sections(x, plan.sections), plan.free
        unforced, _ = cascade(x.with_data(x.xp.zeros_like(x.data)), start, free.systems)
        return y.with_data(y.data + unforced.data)
    if zi is None:
        return apply_sections(x, plan.sections)
    start = plan.sections.from_scipy(resize_time(zi, 2)[..., None, :])
    return cascade(x, start, plan.sections.systems)[0]


def apply_plan_with_state(x: Track, plan: FilterPlan, zi: Array) -> tuple[Track, Array]:
    """The output, and the state after it."""
    if plan.sections is not None and plan.coordinates is not None:
        start = (plan.coordinates.to_kernel * zi[..., None, :]).sum(-1)
        start = start.reshape(*start.shape[:-1], plan.sections.sections, 2)
        y, final = cascade(x, start, plan.sections.systems)
        flat = final.reshape(*final.shape[:-2], 1, 2 * plan.sections.sections)
        zf = (plan.coordinates.from_kernel * flat).sum(-1)
        return y, x.xp.where((x.row_lengths == 0)[..., None], zi, zf)
    if plan.sections is not None and plan.free is None:
        y, zf = apply_sections_with_state(x, plan.sections, resize_time(zi, 2)[..., None, :])
        return y, zf[..., 0, : zi.shape[-1]]
    y = apply_plan(x, plan, zi)
    return y, _final_state(plan.b, plan.a, x, y.data, zi)


def _zeros_then_poles(x: Track, plan: FilterPlan, zi: Array | None) -> Track:
    # The direct form's state adds to the first samples of b * x.
    b, a, head = plan.b, plan.a, np.zeros(0, x.dtype) if zi is None else zi
    if plan.poles is None and plan.stride == 1 < a.shape[-1]:
        return x.broadcast_with(rational(x.fill_padding(), b, a, head, plan.remainders, x.runtime))
    drive = convolve(x.fill_padding(), b, 0, x.size, x.runtime)
    y = x.broadcast_with(drive if zi is None else add_to_start(drive, zi))
    if plan.poles is not None:
        return apply_sections(y, plan.poles)
    return y.broadcast_with(_by_phase(y.data, a, plan.stride, x.runtime)) if plan.stride > 1 else y


def _by_phase(x: Array, a: Array, stride: int, runtime: Runtime) -> Array:
    """1 / a, where all lags are multiples of `stride` as in an echo: each phase runs by itself."""
    phases = split_time(x, stride).swapaxes(-1, -2)
    y = allpole(phases, a[..., None, stride::stride, None], runtime=runtime)
    return y.swapaxes(-1, -2).reshape(*y.shape[:-2], stride * y.shape[-1])[..., : x.shape[-1]]


def _final_state(b: Array, a: Array, x: Track, y: Array, zi: Array) -> Array:
    """zf[k] = zi[N + k] + sum over j > k of (b[j] x[N + k - j] - a[j] y[N + k - j])."""
    order = zi.shape[-1]
    ahead = x.row_lengths[..., None] + np.arange(order, dtype=np.int32)
    pending = convolve(take_time(x.data, ahead - order), b, order, order, x.runtime)
    returning = convolve(take_time(y, ahead - order), a, order, order, x.runtime)
    return take_time(zi, ahead) + pending - returning
