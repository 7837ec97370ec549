"""Filtering by a transfer function of any order."""

import dataclasses
import functools
from typing import Any, overload

import jax
import numpy as np

from jaxdsp._core import checks, plain
from jaxdsp._core.boundary import as_operand, as_track, run
from jaxdsp._core.dtypes import (
    Array,
    ArrayLike,
    as_array,
    is_complex,
    is_traced,
    matched,
    real_dtype,
    standard_promotion,
)
from jaxdsp._core.padded import Kind
from jaxdsp._core.parts import complex_with
from jaxdsp._core.runtime import Runtime
from jaxdsp._core.slicing import plus_start, resized, take_time, tiled
from jaxdsp._core.track import IN_FLOAT64, Track
from jaxdsp._core.transfers import sealed_if_guarded
from jaxdsp._design.factoring import factor
from jaxdsp._design.origins import origin_of
from jaxdsp._design.sections import Sections
from jaxdsp._design.steady_state import direct_form_state
from jaxdsp._design.transfer import as_sections, normalised
from jaxdsp._filters.realisation import Realisation, filtered, filtered_from, realised
from jaxdsp._filters.states import (
    Coordinates,
    direct_form_coordinates,
    has_single_state,
    is_unrounded,
    state_rounding,
)
from jaxdsp._kernels.allpole import allpole
from jaxdsp._kernels.cascade import cascade
from jaxdsp._kernels.correlate import convolve
from jaxdsp._kernels.rational import rational

# With a direct form more sensitive than this, scipy's state in float32 costs about -100 dB.
_MOST_SENSITIVITY = 3e4


@overload
def lfilter(b: ArrayLike, a: ArrayLike, x: Kind | ArrayLike, *, zi: None = None) -> Kind: ...
@overload
def lfilter(
    b: ArrayLike, a: ArrayLike, x: Kind | ArrayLike, *, zi: ArrayLike
) -> tuple[Kind, jax.Array]: ...
def lfilter(b: ArrayLike, a: ArrayLike, x: Kind | ArrayLike, *, zi: ArrayLike | None = None) -> Any:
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
        The filtered signal, `(..., samples)`. With `zi`, also the state after each row's last
        valid sample.

    Example:
        >>> dsp.lfilter([1], [1, -0.5], jnp.ones(4))
        Array([1.   , 1.5  , 1.75 , 1.875], dtype=float32)
    """
    return lfilter_track(b, a, as_track(x, complex_ok=True, precise=True), zi)


def lfilter_track(b: ArrayLike, a: ArrayLike, track: Track, zi: ArrayLike | None = None) -> Any:
    """`lfilter` for a checked signal."""
    designed, (b, a) = origin_of(b, a), normalised(b, a)
    batch = checks.broadcast(b=b.shape[:-1], a=a.shape[:-1], x=track.data.shape[:-1])
    order = max(b.shape[-1], a.shape[-1]) - 1
    if zi is None:
        return run(filtered_by, complex_with(track, b, a), planned(b, a, track, designed=designed))
    state = checked_state(zi, (*batch, order))
    track = complex_with(track, b, a, state)
    if sensitive := _plan_for_sensitive_state(b, a, track):
        plan, from_scipy = sensitive
        state = (from_scipy @ state[..., None])[..., 0] if is_unrounded(state, track) else state
    else:
        plan = planned(b, a, track, state, designed)
        if order == 2 and plan.sections and plan.sections.stretch and is_unrounded(state, track):
            state = plan.sections.stretched(state[..., None, :])[..., 0, :]
    return run(apply_filter, track, plan, as_operand("zi", state, track, complex_ok=True))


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
        coordinates: Those of a caller's state, where they are not scipy's.
        stride: The common factor of the denominator's lags.
    """

    b: Array
    a: Array
    sections: Realisation | None = None
    free: tuple[Realisation, Array] | None = None
    poles: Realisation | None = None
    remainders: tuple[Array, ...] = ()
    coordinates: Coordinates | None = None
    stride: int = jax.tree.static(default=1)


@sealed_if_guarded
@standard_promotion
def planned(
    b: Array, a: Array, x: Track, zi: Array | None = None, designed: Sections | None = None
) -> FilterPlan:
    """Plans a normalised transfer function, which may have been `designed` as sections.

    Up to second order, one made without `zi` takes any state in scipy's form.
    """
    sos, rounded = as_sections(b, a), (matched(b, x.dtype), matched(a, x.dtype))
    if zi is not None and sos is not None and sos.shape[-2] == 1:
        return FilterPlan(*rounded, realised(designed or sos, x, rounding=state_rounding(x)))
    if zi is None and designed is not None:
        return FilterPlan(*rounded, realised(designed, x))
    if is_complex(b, a):
        lost = () if is_traced(b, a) else (b - rounded[0], a - rounded[1])
        return FilterPlan(*rounded, remainders=tuple(matched(c, x.dtype) for c in lost))
    if sos is None:
        poles = as_sections(np.ones(1), a)
        stride = 1 if is_traced(a) else np.gcd.reduce(np.nonzero(a)[-1], initial=0).item() or 1
        return FilterPlan(
            *rounded, poles=None if poles is None else realised(poles, x), stride=stride
        )
    if zi is None:
        return FilterPlan(*rounded, realised(sos, x))
    _, decay, state_map, _ = factor(b, a)  # type: ignore[misc]
    states, free = (zi[..., None] * state_map).sum(-2), realised(decay, x, rounding=0)
    start = free.from_scipy(states.reshape(*states.shape[:-1], free.sections, 2))
    return FilterPlan(*rounded, realised(sos, x), (free, start))


def _plan_for_sensitive_state(b: Array, a: Array, x: Track) -> tuple[FilterPlan, Array] | None:
    """If float32 cannot hold scipy's state: a plan with other coordinates, and the map to those."""
    if not has_single_state(x) or a.shape[-1] <= 3 or is_traced(b, a) or is_complex(b, a):
        return None
    found = _coordinates(b.shape, a.shape, b.tobytes(), a.tobytes(), real_dtype(x.dtype))
    if found is None:
        return None
    plan = planned(b, a, x)
    return dataclasses.replace(plan, coordinates=found[0]), found[1]


@functools.lru_cache(maxsize=64)
def _coordinates(
    b_shape: tuple[int, ...], a_shape: tuple[int, ...], b_raw: bytes, a_raw: bytes, dtype: np.dtype
) -> tuple[Coordinates, Array] | None:
    b, a = np.frombuffer(b_raw).reshape(b_shape), np.frombuffer(a_raw).reshape(a_shape)
    factors = None if as_sections(b, a) is None else factor(b, a)
    if factors is None or not (sensitive := factors.sensitivity > _MOST_SENSITIVITY).any():
        return None
    sections = realised(factors.sos, IN_FLOAT64)
    steady = direct_form_state(b, a, b.sum(-1) / np.where(a.sum(-1) == 0, 1, a.sum(-1)))
    (to_kernel, from_kernel), from_scipy = direct_form_coordinates(
        sections, np.asarray(steady), sensitive
    )
    return Coordinates(to_kernel.astype(dtype), from_kernel.astype(dtype)), from_scipy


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
    if plan.sections is not None and plan.coordinates is not None:
        start = (plan.coordinates.to_kernel * zi[..., None, :]).sum(-1)
        start = start.reshape(*start.shape[:-1], plan.sections.sections, 2)
        y, final = cascade(x, start, plan.sections.systems)
        flat = final.reshape(*final.shape[:-2], 1, 2 * plan.sections.sections)
        zf = (plan.coordinates.from_kernel * flat).sum(-1)
        return y, x.xp.where((x.row_lengths == 0)[..., None], zi, zf)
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
