"""Filtering by second-order sections."""

import functools
from typing import Any, overload

import jax
import numpy as np

from jaxdsp._core import checks
from jaxdsp._core.boundary import as_operand, as_track, run
from jaxdsp._core.dtypes import Array, ArrayLike, namespace
from jaxdsp._core.padded import Kind
from jaxdsp._core.parts import complex_with
from jaxdsp._core.track import IN_FLOAT64, Track
from jaxdsp._design.origins import origin_of
from jaxdsp._design.sections import Sections
from jaxdsp._design.transfer import complex_sections
from jaxdsp._filters.lfilter import FilterPlan, apply_filter, filtered_by, planned, state_array
from jaxdsp._filters.realisation import Realisation, filtered, filtered_from, realised
from jaxdsp._filters.states import is_unrounded, reordered_state, state_rounding

# Complex sections are run one after another, as transfer functions.
Cascade = Realisation | list[FilterPlan]


@overload
def sosfilt(sos: Sections | ArrayLike, x: Kind | ArrayLike, *, zi: None = None) -> Kind: ...
@overload
def sosfilt(
    sos: Sections | ArrayLike, x: Kind | ArrayLike, *, zi: ArrayLike
) -> tuple[Kind, jax.Array]: ...
def sosfilt(sos: Sections | ArrayLike, x: Kind | ArrayLike, *, zi: ArrayLike | None = None) -> Any:
    """Filters by a cascade of second-order sections, as `scipy.signal.sosfilt` does.

    Close over scipy's float64 `sos`, since JAX rounds the arguments of a jitted function to
    float32, which spoils low cutoffs. `Sections` are safe either way.

    Args:
        sos: `Sections`, or shape `(..., sections, 6)`. Leading axes broadcast with those of `x`,
            which gives a filter for each example, or a filter bank.
        x: Shape `(..., samples)`.
        zi: The initial state in scipy's layout, `(sections, ..., 2)`. By default zero.

    Returns:
        The filtered signal, `(..., samples)`. With `zi`, also the state after each row's last
        valid sample.

    Example:
        >>> dsp.sosfilt([[1, 0, 0, 1, -0.5, 0]], jnp.ones(4))
        Array([1.   , 1.5  , 1.75 , 1.875], dtype=float32)
    """
    return sosfilt_track(sos, as_track(x, complex_ok=True, precise=True), zi)


def sosfilt_track(sos: Sections | ArrayLike, track: Track, zi: ArrayLike | None = None) -> Any:
    """`sosfilt` for a checked signal."""
    sos = origin_of(sos) or sos
    if zi is None:
        return run(through, track, checked_cascade(sos, track))
    rounding = state_rounding(track)
    filter_, state = checked_cascade(sos, track, rounding), state_array(zi)
    *leading, count = cascade_shape(filter_)
    batch = checks.broadcast(sos=tuple(leading), x=track.data.shape[:-1])
    if state.shape != (expected := (count, *batch, 2)):
        raise ValueError(f"zi must have shape {expected}, got {state.shape}")
    if isinstance(filter_, Realisation) and is_unrounded(state, track):
        state = _from_scipys_state(np.asarray(state), sos, filter_, rounding)
    state = as_operand("zi", state, track, rank=0, complex_ok=True)
    return run(_from_state, complex_with(track, state), filter_, state)


def _from_scipys_state(
    zi: np.ndarray, sos: Sections | ArrayLike, filter_: Realisation, rounding: float
) -> Array:
    """Converts a state in double precision to what it would be in single; see `states.py`."""
    z: Array = np.moveaxis(zi, 0, -2)
    if isinstance(filter_.choice, np.ndarray):
        z = reordered_state(z, *(realised(sos, IN_FLOAT64, rounding=r) for r in (0, rounding)))
    elif filter_.stretch is not None:
        z = filter_.stretched(z)
    return namespace(z).moveaxis(z, -2, 0)


def checked_cascade(sos: Sections | ArrayLike, x: Track, rounding: float | None = None) -> Cascade:
    """Checks sections, and plans them for filtering `x`. `rounding` is as for `realised`."""
    if not (pairs := complex_sections(sos)):
        return realised(sos, x, rounding=rounding)
    checks.broadcast(sos=pairs[0][0].shape[:-1], x=x.data.shape[:-1])
    return [planned(b, a, x) for b, a in pairs]


def cascade_shape(filter_: Cascade) -> tuple[int, ...]:
    """The leading axes, and then the number of sections."""
    if isinstance(filter_, Realisation):
        return *filter_.batch, filter_.sections
    return *filter_[0].b.shape[:-1], len(filter_)


def through(x: Track, filter_: Cascade) -> Track:
    """The output, from rest."""
    if isinstance(filter_, Realisation):
        return filtered(x, filter_)
    return functools.reduce(filtered_by, filter_, x)


def through_from(x: Track, filter_: Cascade, z: Array) -> tuple[Track, Array]:
    """The output and the last states, from scipy's states arranged as `(..., sections, 2)`."""
    if isinstance(filter_, Realisation):
        return filtered_from(x, filter_, z)
    finals = []
    for i, plan in enumerate(filter_):
        x, final = apply_filter(x, plan, z[..., i, :])
        finals.append(final)
    return x, x.xp.stack(finals, -2)


def _from_state(x: Track, filter_: Cascade, zi: Array) -> tuple[Track, Array]:
    y, final = through_from(x, filter_, x.xp.moveaxis(zi, 0, -2))
    return y, x.xp.moveaxis(final, -2, 0)
