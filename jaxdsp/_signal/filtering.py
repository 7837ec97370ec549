"""Recursive filters along an axis, and their states."""

from typing import Any, Literal, overload

import numpy as np

from jaxdsp._boundary import SignalKind, State, Track, answers_in_kind, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import (
    Array,
    ArrayLike,
    as_array,
    cast,
    in_precision_of,
    is_traced,
    standard_promotion,
)
from jaxdsp._core.slicing import resize_time, take_time
from jaxdsp._design import steady_state
from jaxdsp._design.sections import Sections
from jaxdsp._design.transfer import normalise_coefficients
from jaxdsp._filters.gustafsson import gustafsson
from jaxdsp._filters.lfilter import lfilter_track
from jaxdsp._filters.sosfilt import sosfilt_track
from jaxdsp._filters.zero_phase import PadType, filtfilt_track, sosfiltfilt_track
from jaxdsp._ops.allpole.op import allpole
from jaxdsp._ops.correlate.op import convolve
from jaxdsp._signal.arguments import (
    DOUBLE,
    check_one_filter,
    check_own_rank,
    common_dtype,
    given_dtype,
    to_integer_type,
    with_time_last,
)


@overload
def lfilter(
    b: ArrayLike, a: ArrayLike, x: SignalKind | ArrayLike, axis: int = ..., zi: None = None
) -> SignalKind: ...
@overload
def lfilter(
    b: ArrayLike, a: ArrayLike, x: SignalKind | ArrayLike, axis: int = ..., zi: ArrayLike = ...
) -> tuple[SignalKind, Array]: ...
@answers_in_kind
def lfilter(
    b: ArrayLike,
    a: ArrayLike,
    x: SignalKind | ArrayLike,
    axis: int = -1,
    zi: State | None = None,
) -> Any:
    """Filters by `b / a`.

    Args:
        b: The numerator, `(taps,)`.
        a: The denominator, `(taps,)`, or 1 for an FIR filter.
        x: The signal.
        axis: The axis of time. For a `Padded` it must be the last.
        zi: The first state, shaped like `x` with the filter's order along `axis`. By default zero.

    Returns:
        The shape of `x`; and with `zi`, also the last state.

    See Also:
        `lfilter_zi` and `lfiltic` make a state, and `sosfilt` is safer at high orders.

    Example:
        >>> dsp.signal.lfilter([1], [1, -0.5], jnp.ones((3, 1)), axis=0).T
        Array([[1.  , 1.5 , 1.75]], dtype=float32)
    """
    check_one_filter(b=b, a=a)
    signal = with_time_last(x, axis, b, a, zi)
    if zi is None:
        return signal.move_back(lfilter_track(b, a, signal.track))
    y, final = lfilter_track(b, a, signal.track, zi=signal.move_to_last("zi", zi))
    return signal.move_back(y), signal.move_back(final)


@overload
def sosfilt(
    sos: Sections | ArrayLike, x: SignalKind | ArrayLike, axis: int = ..., zi: None = None
) -> SignalKind: ...
@overload
def sosfilt(
    sos: Sections | ArrayLike, x: SignalKind | ArrayLike, axis: int = ..., zi: ArrayLike = ...
) -> tuple[SignalKind, Array]: ...
@answers_in_kind
def sosfilt(
    sos: Sections | ArrayLike,
    x: SignalKind | ArrayLike,
    axis: int = -1,
    zi: State | None = None,
) -> Any:
    """Filters by second-order sections.

    Args:
        sos: Shape `(sections, 6)`, or `Sections`.
        x: The signal.
        axis: The axis of time. For a `Padded` it must be the last.
        zi: The first state, shaped `(sections, *x.shape)` with 2 along `axis`. By default zero.

    Returns:
        The shape of `x`; and with `zi`, also the last state.

    See Also:
        `sosfilt_zi` makes a state, and `sosfiltfilt` cancels the phase.

    Example:
        >>> dsp.signal.sosfilt([[1, 0, 0, 1, -0.5j, 0]], jnp.ones(2))
        Array([1.+0.j , 1.+0.5j], dtype=complex64)
    """
    _check_sections(sos)
    signal = with_time_last(x, axis, sos, zi)
    if zi is None:
        return signal.move_back(sosfilt_track(sos, signal.track))
    y, final = sosfilt_track(sos, signal.track, zi=signal.move_to_last("zi", zi, before=1))
    return signal.move_back(y), signal.move_back(final, before=1)


@answers_in_kind
def filtfilt(
    b: ArrayLike,
    a: ArrayLike,
    x: SignalKind | ArrayLike,
    axis: int = -1,
    padtype: PadType = "odd",
    padlen: int | None = None,
    method: Literal["pad", "gust"] = "pad",
    irlen: int | None = None,
) -> SignalKind:
    """Filters by `b / a` forwards and backwards.

    Args:
        b: The numerator, `(taps,)`.
        a: The denominator, `(taps,)`, or 1 for an FIR filter.
        x: The signal.
        axis: The axis of time. For a `Padded` it must be the last.
        padtype: How the ends are extended: "odd", "even", "constant" or None.
        padlen: By how many samples; by default three times the filter's order plus one.
        method: "pad" extends the ends. "gust" fits the first states instead, and needs concrete
            coefficients and an array.
        irlen: For "gust", the samples after which the impulse response is taken to end.

    Returns:
        The shape of `x`.

    See Also:
        `sosfiltfilt` is safer at high orders.

    References:
        F. Gustafsson, "Determining the initial states in forward-backward filtering", 1996.

    Example:
        >>> dsp.signal.filtfilt([0.5, 0.5], 1, jnp.zeros(9).at[4].set(4))[2:7]
        Array([0., 1., 2., 1., 0.], dtype=float32)
    """
    check_one_filter(b=b, a=a)
    signal = with_time_last(x, axis, b, a)
    if checks.choice("method", method, ("pad", "gust")) == "gust":
        return signal.move_back(gustafsson(b, a, signal.track, irlen))
    return signal.move_back(filtfilt_track(b, a, signal.track, padtype=padtype, padlen=padlen))


@answers_in_kind
def sosfiltfilt(
    sos: Sections | ArrayLike,
    x: SignalKind | ArrayLike,
    axis: int = -1,
    padtype: PadType = "odd",
    padlen: int | None = None,
) -> SignalKind:
    """Filters by second-order sections forwards and backwards.

    Args:
        sos: Shape `(sections, 6)`, or `Sections`.
        x: The signal.
        axis: The axis of time. For a `Padded` it must be the last.
        padtype: How the ends are extended: "odd", "even", "constant" or None.
        padlen: By how many samples; by default three times the filter's order plus one.

    Returns:
        The shape of `x`.

    See Also:
        `sosfilt` runs forwards only.

    Example:
        >>> sos = dsp.signal.butter(4, 0.1, output="sos")
        >>> dsp.signal.sosfiltfilt(sos, jnp.ones((100, 2)), axis=0)[50].round(4)
        Array([1., 1.], dtype=float32)
    """
    _check_sections(sos)
    signal = with_time_last(x, axis, sos)
    return signal.move_back(sosfiltfilt_track(sos, signal.track, padtype=padtype, padlen=padlen))


def _check_sections(sos: Sections | ArrayLike) -> None:
    rows = sos.analog if isinstance(sos, Sections) else as_array("sos", sos)
    if rows.ndim > 2 or rows.shape[-1:] != (6,):
        raise ValueError(f"sos must have shape (sections, 6), got {rows.shape}")
    if not (isinstance(sos, Sections) or is_traced(rows) or (np.asarray(rows)[..., 3] == 1).all()):
        raise ValueError(f"sos must have a0, column 3, equal to 1; got {np.asarray(rows)[..., 3]}")


def lfilter_zi(b: ArrayLike, a: ArrayLike) -> Array:
    """The state in which `lfilter` rests under an input of ones.

    Args:
        b: The numerator, `(taps,)`.
        a: The denominator, `(taps,)`, or 1 for an FIR filter.

    Returns:
        Shape `(order,)`: NumPy, unless an argument is traced.

    See Also:
        `lfiltic` starts from any past, and `sosfilt_zi` is the same for sections.

    Example:
        >>> dsp.signal.lfilter_zi([0.5], [1, -0.5])
        array([0.5])
    """
    check_one_filter(b=b, a=a)
    return _in_common_dtype(steady_state.lfilter_zi(b, a), b, a)


def sosfilt_zi(sos: Sections | ArrayLike) -> Array:
    """The state in which `sosfilt` rests under an input of ones.

    Args:
        sos: Shape `(sections, 6)`, or `Sections`.

    Returns:
        Shape `(sections, 2)`: NumPy, unless `sos` is traced.

    See Also:
        `lfilter_zi` is the same for a transfer function.

    Example:
        >>> dsp.signal.sosfilt_zi([[0.5, 0, 0, 1, -0.5, 0]])
        array([[0.5, 0. ]])
    """
    return _in_common_dtype(
        steady_state.sosfilt_zi(sos), sos.analog if isinstance(sos, Sections) else sos
    )


@standard_promotion
def lfiltic(b: ArrayLike, a: ArrayLike, y: ArrayLike, x: ArrayLike | None = None) -> Array:
    """The state of `lfilter` after given outputs and inputs.

    Args:
        b: The numerator, `(taps,)`.
        a: The denominator, `(taps,)`, or 1 for an FIR filter.
        y: The past outputs, latest first.
        x: The past inputs, latest first; by default zeros.

    Returns:
        Shape `(order,)`: NumPy, unless an argument is traced.

    See Also:
        `lfilter_zi` gives the steady state.

    Example:
        >>> dsp.signal.lfiltic([1], [1, -0.5], [4])
        array([2.])
    """
    check_one_filter(b=b, a=a, y=y, x=0 if x is None else x)
    top, bottom = normalise_coefficients(b, a)
    order = max(len(top), len(bottom)) - 1
    lags = 1 + np.add.outer(*[np.arange(order, dtype=np.int32)] * 2)

    def pending(c: Array, name: str, past: ArrayLike) -> Array:
        values = checks.coefficients(name, past, complex_ok=True).reshape(-1)
        return (take_time(c, lags) * resize_time(values, order)).sum(-1)

    return _in_common_dtype(
        pending(top, "x", 0.0 if x is None else x) - pending(bottom, "y", y), b, a, y, x
    )


def _in_common_dtype(state: Array, *sources: Any) -> Array:
    if is_traced(state):
        return state
    return cast(
        state, common_dtype(*(given_dtype("each argument", v) for v in sources if v is not None))
    )


@answers_in_kind
def deconvolve(signal: SignalKind | ArrayLike, divisor: ArrayLike) -> tuple[SignalKind, SignalKind]:
    """Long division, such that `signal = convolve(divisor, quotient) + remainder`.

    Args:
        signal: Shape `(samples,)`. A `Padded` holds one for each of its lengths.
        divisor: Shape `(taps,)`, with a first tap that is not 0. It may be traced. Errors grow
            without bound unless its roots lie within the unit circle.

    Returns:
        The quotient, with `samples - taps + 1` values or none, and the remainder, like `signal`.

    See Also:
        `lfilter` runs the same recursion.

    Example:
        >>> dsp.signal.deconvolve(jnp.array([2.0, 5, 3]), [1, 2])
        (Array([2., 1.], dtype=float32), Array([0., 0., 1.], dtype=float32))
    """
    taps = checks.coefficients("divisor", divisor, complex_ok=True)
    x = with_time_last(signal, -1, DOUBLE, name="signal").track
    check_own_rank("signal", x, 1)
    if taps.ndim > 1 or not taps.size:
        raise ValueError(f"divisor must have one axis and a value or more, got shape {taps.shape}")
    if not is_traced(taps) and taps.size <= x.size and taps.ravel()[0] == 0:
        raise ValueError(f"divisor must not start with 0, got {divisor!r:.80}")
    quotient, remainder = run(_divide, x, in_precision_of(taps.reshape(-1), x.dtype))
    if taps.size > x.size:  # Nothing was taken away, so integers stay integers.
        remainder = to_integer_type(remainder, given_dtype("signal", signal))
    return quotient, remainder


def _divide(x: Track, divisor: Array) -> tuple[Track, Track]:
    data, order = x.fill_padding(), len(divisor) - 1
    size, lengths = max(x.size - order, 0), x.xp.maximum(x.lengths - order, 0)
    y = data[..., :size] / divisor[0]
    if order and size:
        y = allpole(y, divisor[1:, None] / divisor[0], runtime=x.runtime)
    quotient = x.with_data(y, lengths)
    product = convolve(quotient.fill_padding(), divisor, 0, x.size, x.runtime)
    return quotient, x.with_data(data - product)
