"""Forward-backward filtering, with scipy's treatment of the edges."""

import functools
import operator
from typing import Any, Literal

import jax.numpy as jnp
import numpy as np

from jaxdsp._boundary import Kind, Track, as_track, replayable, run
from jaxdsp._boundary.parts import complex_if_any_is
from jaxdsp._core import checks
from jaxdsp._core.dtypes import (
    Array,
    ArrayLike,
    in_precision_of,
    is_traced,
    namespace,
    standard_promotion,
)
from jaxdsp._core.slicing import take_run, take_time
from jaxdsp._design.origins import origin_of
from jaxdsp._design.sections import Sections, as_cascade, filter_orders
from jaxdsp._design.steady_state import check_no_pole_at_dc, dc_gain
from jaxdsp._design.transfer import complex_sections, normalise_coefficients
from jaxdsp._filters.lfilter import FilterPlan, plan_filter
from jaxdsp._filters.sosfilt import apply_cascade
from jaxdsp._filters.state_space import StateSpace, to_state_space
from jaxdsp._framing.extension import positions_outside, with_ends
from jaxdsp._ops.cascade.op import cascade

PadType = Literal["odd", "even", "constant", None]


@replayable
def sosfiltfilt(
    sos: Sections | ArrayLike,
    x: Kind | ArrayLike,
    *,
    padtype: PadType = "odd",
    padlen: int | None = None,
) -> Kind:
    """Filters forwards and then backwards, which squares the gain and cancels the phase.

    Args:
        sos: `Sections`, or shape `(..., sections, 6)`. Leading axes broadcast with those of `x`.
        x: Shape `(..., samples)`, longer than `padlen`. A row of a `Padded` that is not gets as
            much extension as it has samples for.
        padtype: How the ends are extended: "odd", "even", "constant" or None.
        padlen: By how many samples; by default three times the filter's order plus one.

    Returns:
        Shape `(..., samples)`.

    See Also:
        `sosfilt` runs forwards only, and `filtfilt` takes a transfer function.

    Example:
        >>> y = dsp.sosfiltfilt(dsp.design.butter(4, 0.1), jnp.arange(200.0))
        >>> round(float(y[100]), 2)
        100.0
    """
    return sosfiltfilt_track(sos, as_track(x, complex_ok=True, precise=True), padtype, padlen)


def sosfiltfilt_track(
    sos: Sections | ArrayLike, track: Track, padtype: PadType = "odd", padlen: int | None = None
) -> Any:
    """`sosfiltfilt` for a checked signal."""
    sos = origin_of(sos) or sos
    if pairs := complex_sections(sos):
        checks.broadcast(sos=pairs[0][0].shape[:-1], x=track.data.shape[:-1])
        absent = 0 if is_traced(pairs) else (np.array(pairs)[..., 2] == 0).sum(0).min()
        padlen = checked_padlen(padtype, padlen, 2 * len(pairs) + 1 - int(absent), track)
        gain = in_precision_of(_total_gain(pairs), track.dtype)
        plans = [plan_filter(*p, track) for p in pairs]
        return run(
            _filtfilt, complex_if_any_is(track, gain), plans, gain, padtype=padtype, padlen=padlen
        )
    sections = as_cascade(sos)
    check_no_pole_at_dc(sections.analog[..., 5], "sos")
    filter_, order = to_state_space(sos, track), filter_orders(sections)
    if isinstance(order, int) or padlen is not None or padtype is None:
        padlen, own = checked_padlen(padtype, padlen, sections.order + 1, track), None
    else:
        # Each filter has its own order, from half the greatest possible, and it may be traced.
        least = filter_.sections if is_traced(order) else int(order.max())
        checked_padlen(padtype, None, least + 1, track)
        padlen, own = 3 * (2 * filter_.sections + 1), 3 * (order[..., None] + 1)
    return run(filter_both_ways, track, filter_, own, padtype=padtype, padlen=padlen)


@replayable
def filtfilt(
    b: ArrayLike,
    a: ArrayLike,
    x: Kind | ArrayLike,
    *,
    padtype: PadType = "odd",
    padlen: int | None = None,
) -> Kind:
    """Filters by `b / a` forwards and then backwards, which squares the gain and cancels the phase.

    Args:
        b: The numerator, `(..., taps)`.
        a: The denominator, `(..., taps)`, or 1 for an FIR filter. `a[..., 0]` must not be 0.
        x: Shape `(..., samples)`, longer than `padlen`. A row of a `Padded` that is not gets as
            much extension as it has samples for.
        padtype: How the ends are extended: "odd", "even", "constant" or None.
        padlen: By how many samples; by default three times the filter's order plus one.

    Returns:
        Shape `(..., samples)`.

    See Also:
        `sosfiltfilt` is safer at high orders.

    Example:
        >>> dsp.filtfilt([0.5, 0.5], 1, jnp.zeros(9).at[4].set(4))[2:7]
        Array([0., 1., 2., 1., 0.], dtype=float32)
    """
    return filtfilt_track(b, a, as_track(x, complex_ok=True, precise=True), padtype, padlen)


def filtfilt_track(
    b: ArrayLike, a: ArrayLike, track: Track, padtype: PadType = "odd", padlen: int | None = None
) -> Any:
    """`filtfilt` for a checked signal."""
    if sections := origin_of(b, a):
        return sosfiltfilt_track(sections, track, padtype, padlen)
    b, a = normalise_coefficients(b, a)
    checks.broadcast(b=b.shape[:-1], a=a.shape[:-1], x=track.data.shape[:-1])
    padlen = checked_padlen(padtype, padlen, max(b.shape[-1], a.shape[-1]), track)
    gain, plan = in_precision_of(dc_gain(b, a), track.dtype), plan_filter(b, a, track)
    return run(
        _filtfilt, complex_if_any_is(track, gain), [plan], gain, padtype=padtype, padlen=padlen
    )


@standard_promotion
def _total_gain(pairs: list[tuple[Array, Array]]) -> Array:
    return functools.reduce(operator.mul, (dc_gain(b, a) for b, a in pairs))


def _filtfilt(
    x: Track, plans: list[FilterPlan], gain: Array, *, padtype: PadType, padlen: int
) -> Track:
    if (sections := plans[0].sections) is not None:
        return filter_both_ways(x, sections, None, padtype=padtype, padlen=padlen)
    # Starting in the steady state for the first value is the same as filtering the difference.
    y = _extend(x, padtype, padlen)
    for _ in range(2):
        first = y.data[..., :1]
        y = apply_cascade(y.with_data(y.data - first), plans)
        y = y.with_data(y.data + gain[..., None] * first).reverse()
    return x.broadcast_with(take_run(y.data, _margin(x, padlen)[..., 0], x.size))


def checked_padlen(padtype: PadType, padlen: int | None, taps: int, x: Track) -> int:
    """How many samples each end is extended by."""
    if checks.choice("padtype", padtype, PadType) is None:
        return 0
    padlen = 3 * taps if padlen is None else checks.integer("padlen", padlen, 0, 2**24)
    if not x.is_padded and 0 < x.size <= padlen:
        raise ValueError(f"x must be longer than padlen, which is {padlen}; got {x.size} samples")
    return padlen


def _margin(x: Track, padlen: int | Array) -> Array:
    """How far each row is extended, as `(..., 1)`."""
    return x.xp.minimum(x.xp.maximum(x.row_lengths[..., None] - 1, 0), padlen)


def _values_past_ends(x: Track, positions: Array, padtype: PadType) -> Array:
    """The extended signal at positions less than one length beyond its ends."""
    data, last = x.fill_padding(), x.row_lengths[..., None] - 1
    nearest = x.xp.minimum(x.xp.maximum(positions, 0), last)
    return _mirror(take_time(data, nearest), take_time(data, 2 * nearest - positions), padtype)


def _mirror(edge: Array, inner: Array, padtype: PadType) -> Array:
    if padtype == "constant":
        return namespace(edge).broadcast_to(edge, inner.shape)
    return 2 * edge - inner if padtype == "odd" else inner


def _extend(x: Track, padtype: PadType, padlen: int) -> Track:
    margin, positions = _margin(x, padlen), positions_outside(x, padlen, padlen)
    data = with_ends(x, _values_past_ends(x, positions, padtype), padlen)
    if x.is_padded:
        data = take_run(data, padlen - margin[..., 0], data.shape[-1])
    return x.with_data(data, x.lengths + 2 * margin.reshape(x.lengths.shape))


def filter_both_ways(
    x: Track, filter_: StateSpace, own: Array | None, *, padtype: PadType, padlen: int
) -> Track:
    """`own` is each filter's `padlen`, `(..., 1)`, where that may be less than the static one."""
    # The two extensions are filtered apart from the signal, which is then never copied.
    margin = _margin(x, padlen if own is None else own.astype(np.int32))
    lengths = x.row_lengths[..., None]
    steps, unit = np.arange(max(padlen, 1), dtype=np.int32), filter_.steady_state()

    def sweep(data: Array, count: Array, state: Array, back: bool = False) -> tuple[Array, Array]:
        whole = not x.is_padded and x.size > padlen > 0 and (own is None or count is lengths)
        rows = x.unpadded_like(data)
        if not whole:
            shape = jnp.broadcast_shapes(count.shape, data.shape)
            valid = x.xp.broadcast_to(count[..., 0], shape[:-1])
            rows = Track(x.xp.broadcast_to(data, shape), valid, x.runtime)
        y, state = cascade(rows, state, filter_.systems, back)
        return y.data, state

    if same_margins := not x.is_padded and x.size > padlen > 0 and own is None:
        inner = x.data[..., padlen:0:-1], x.data[..., -2 : -2 - padlen : -1]
        ends = x.data[..., :1], x.data[..., -1:]
        head, tail = (_mirror(*pair, padtype) for pair in zip(ends, inner, strict=True))
    else:
        head, tail = (_values_past_ends(x, steps + first, padtype) for first in (-margin, lengths))
    _, state = sweep(head, margin, unit * head[..., :1, None])
    y, state = sweep(x.data, lengths, state)
    tail, _ = sweep(tail, margin, state)
    last = tail[..., -1:]
    if not same_margins:
        last = x.xp.where(margin > 0, take_time(tail, margin - 1), take_time(y, lengths - 1))
    _, state = sweep(tail, margin, unit * last[..., None], True)
    return x.broadcast_with(sweep(y, lengths, state, True)[0], zeroed=True)
