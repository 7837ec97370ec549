"""Filtering by second-order sections."""

import functools
from typing import Any, overload

import jax
import numpy as np

from jaxdsp._boundary import Kind, State, Track, as_operand, as_track, replayable, run
from jaxdsp._boundary.parts import complex_if_any_is
from jaxdsp._boundary.track import IN_FLOAT64
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, namespace
from jaxdsp._design.origins import origin_of
from jaxdsp._design.sections import Sections
from jaxdsp._design.transfer import complex_sections
from jaxdsp._filters.lfilter import (
    FilterPlan,
    apply_plan,
    apply_plan_with_state,
    plan_filter,
    state_array,
)
from jaxdsp._filters.state_space import (
    StateSpace,
    apply_sections,
    apply_sections_with_state,
    to_state_space,
)
from jaxdsp._filters.states import is_unrounded, reordered_state, state_rounding

# Complex sections are run one after another, as transfer functions.
Cascade = StateSpace | list[FilterPlan]


@overload
def sosfilt(sos: Sections | ArrayLike, x: Kind | ArrayLike, *, zi: None = None) -> Kind: ...
@overload
def sosfilt(
    sos: Sections | ArrayLike, x: Kind | ArrayLike, *, zi: ArrayLike
) -> tuple[Kind, jax.Array]: ...
@replayable
def sosfilt(sos: Sections | ArrayLike, x: Kind | ArrayLike, *, zi: State | None = None) -> Any:
    """Filters by a cascade of second-order sections, as `scipy.signal.sosfilt` does.

    Close over scipy's float64 `sos`, since JAX rounds the arguments of a jitted function to
    float32, which spoils low cutoffs. `Sections` are safe either way.

    Args:
        sos: `Sections`, or shape `(..., sections, 6)`. Leading axes broadcast with those of `x`,
            which gives a filter for each example, or a filter bank.
        x: Shape `(..., samples)`.
        zi: The initial state in scipy's layout, `(sections, ..., 2)`. By default zero.

    Returns:
        The filtered signal, `(..., samples)`. With `zi`, also the state after each row's last valid
        sample.

    See Also:
        `design` makes `Sections`, `sosfiltfilt` cancels the phase, and `stream.sosfilt` takes
        chunks.

    Example:
        >>> dsp.sosfilt([[1, 0, 0, 1, -0.5, 0]], jnp.ones(4))
        Array([1.   , 1.5  , 1.75 , 1.875], dtype=float32)
    """
    return sosfilt_track(sos, as_track(x, complex_ok=True, precise=True), zi)


def sosfilt_track(sos: Sections | ArrayLike, track: Track, zi: ArrayLike | None = None) -> Any:
    """`sosfilt` for a checked signal."""
    sos = origin_of(sos) or sos
    if zi is None:
        return run(apply_cascade, track, checked_cascade(sos, track))
    rounding = state_rounding(track)
    filter_, state = checked_cascade(sos, track, rounding), state_array(zi)
    *leading, count = cascade_shape(filter_)
    batch = checks.broadcast(sos=tuple(leading), x=track.data.shape[:-1])
    if state.shape != (expected := (count, *batch, 2)):
        raise ValueError(f"zi must have shape {expected}, got {state.shape}")
    if isinstance(filter_, StateSpace) and is_unrounded(state, track):
        state = _from_scipys_state(np.asarray(state), sos, filter_, rounding)
    state = as_operand("zi", state, track, rank=0, complex_ok=True)
    return run(_sosfilt_with_state, complex_if_any_is(track, state), filter_, state)


def _from_scipys_state(
    zi: np.ndarray, sos: Sections | ArrayLike, filter_: StateSpace, rounding: float
) -> Array:
    """Converts a state in double precision to what it would be in single; see `states.py`."""
    z: Array = np.moveaxis(zi, 0, -2)
    if isinstance(filter_.permutation, np.ndarray):
        z = reordered_state(
            z, *(to_state_space(sos, IN_FLOAT64, rounding=r) for r in (0, rounding))
        )
    elif filter_.magnifier is not None:
        z = filter_.from_exact_scipy(z)
    return namespace(z).moveaxis(z, -2, 0)


def checked_cascade(sos: Sections | ArrayLike, x: Track, rounding: float | None = None) -> Cascade:
    """Checks sections, and plans them for filtering `x`. `rounding` is as for `to_state_space`."""
    if not (pairs := complex_sections(sos)):
        return to_state_space(sos, x, rounding=rounding)
    checks.broadcast(sos=pairs[0][0].shape[:-1], x=x.data.shape[:-1])
    return [plan_filter(b, a, x) for b, a in pairs]


def cascade_shape(filter_: Cascade) -> tuple[int, ...]:
    """The leading axes, and then the number of sections."""
    if isinstance(filter_, StateSpace):
        return *filter_.batch, filter_.sections
    return *filter_[0].b.shape[:-1], len(filter_)


def apply_cascade(x: Track, filter_: Cascade) -> Track:
    """The output, from rest."""
    if isinstance(filter_, StateSpace):
        return apply_sections(x, filter_)
    return functools.reduce(apply_plan, filter_, x)


def apply_cascade_with_state(x: Track, filter_: Cascade, z: Array) -> tuple[Track, Array]:
    """The output and the last states, from scipy's states arranged as `(..., sections, 2)`."""
    if isinstance(filter_, StateSpace):
        return apply_sections_with_state(x, filter_, z)
    finals = []
    for i, plan in enumerate(filter_):
        x, final = apply_plan_with_state(x, plan, z[..., i, :])
        finals.append(final)
    return x, x.xp.stack(finals, -2)


def _sosfilt_with_state(x: Track, filter_: Cascade, zi: Array) -> tuple[Track, Array]:
    y, final = apply_cascade_with_state(x, filter_, x.xp.moveaxis(zi, 0, -2))
    return y, x.xp.moveaxis(final, -2, 0)
