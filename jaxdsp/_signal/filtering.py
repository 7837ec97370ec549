"""Recursive filters along an axis, and their states."""

from typing import Any, Literal, overload

import numpy as np

from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, as_array, cast, is_traced, standard_promotion
from jaxdsp._core.hosting import answers_in_kind
from jaxdsp._core.padded import SignalKind
from jaxdsp._core.slicing import resized, take_time
from jaxdsp._design import steady_state
from jaxdsp._design.sections import Sections
from jaxdsp._design.transfer import normalised
from jaxdsp._filters.gustafsson import gustafsson
from jaxdsp._filters.lfilter import lfilter_track
from jaxdsp._filters.sosfilt import sosfilt_track
from jaxdsp._filters.zero_phase import PadType, filtfilt_track, sosfiltfilt_track
from jaxdsp._signal.arguments import along, check_one_filter, common_dtype, own_dtype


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
    zi: ArrayLike | None = None,
) -> Any:
    """Filters by `b / a`.

    With `zi`, shaped like `x` with the filter's order along `axis`, it also gives the last state.

    Example:
        >>> dsp.signal.lfilter([1], [1, -0.5], jnp.ones((3, 1)), axis=0).T
        Array([[1.  , 1.5 , 1.75]], dtype=float32)
    """
    check_one_filter(b=b, a=a)
    it = along(x, axis, b, a, zi)
    if zi is None:
        return it.back(lfilter_track(b, a, it.track))
    y, final = lfilter_track(b, a, it.track, zi=it.forth("zi", zi))
    return it.back(y), it.back(final)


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
    zi: ArrayLike | None = None,
) -> Any:
    """Filters by second-order sections, `(sections, 6)` or `Sections`.

    With `zi`, shaped `(sections, *x.shape)` with 2 along `axis`, it also gives the last state.

    Example:
        >>> dsp.signal.sosfilt([[1, 0, 0, 1, -0.5j, 0]], jnp.ones(2))
        Array([1.+0.j , 1.+0.5j], dtype=complex64)
    """
    _check_sections(sos)
    it = along(x, axis, sos, zi)
    if zi is None:
        return it.back(sosfilt_track(sos, it.track))
    y, final = sosfilt_track(sos, it.track, zi=it.forth("zi", zi, before=1))
    return it.back(y), it.back(final, before=1)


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
    """Filters by `b / a` forwards and backwards. "gust" needs concrete coefficients, and an array.

    Example:
        >>> dsp.signal.filtfilt([0.5, 0.5], 1, jnp.zeros(9).at[4].set(4))[2:7]
        Array([0., 1., 2., 1., 0.], dtype=float32)
    """
    check_one_filter(b=b, a=a)
    it = along(x, axis, b, a)
    if checks.choice("method", method, ("pad", "gust")) == "gust":
        return it.back(gustafsson(b, a, it.track, irlen))
    return it.back(filtfilt_track(b, a, it.track, padtype=padtype, padlen=padlen))


@answers_in_kind
def sosfiltfilt(
    sos: Sections | ArrayLike,
    x: SignalKind | ArrayLike,
    axis: int = -1,
    padtype: PadType = "odd",
    padlen: int | None = None,
) -> SignalKind:
    """Filters by second-order sections forwards and backwards.

    Example:
        >>> sos = dsp.signal.butter(4, 0.1, output="sos")
        >>> dsp.signal.sosfiltfilt(sos, jnp.ones((100, 2)), axis=0)[50].round(4)
        Array([1., 1.], dtype=float32)
    """
    _check_sections(sos)
    it = along(x, axis, sos)
    return it.back(sosfiltfilt_track(sos, it.track, padtype=padtype, padlen=padlen))


def _check_sections(sos: Sections | ArrayLike) -> None:
    rows = sos.analog if isinstance(sos, Sections) else as_array("sos", sos)
    if rows.ndim > 2 or rows.shape[-1:] != (6,):
        raise ValueError(f"sos must have shape (sections, 6), got {rows.shape}")
    if not (isinstance(sos, Sections) or is_traced(rows) or (np.asarray(rows)[..., 3] == 1).all()):
        raise ValueError(f"sos must have a0, column 3, equal to 1; got {np.asarray(rows)[..., 3]}")


def lfilter_zi(b: ArrayLike, a: ArrayLike) -> Array:
    """The state in which `lfilter` rests under an input of ones. It is NumPy unless traced.

    Example:
        >>> dsp.signal.lfilter_zi([0.5], [1, -0.5])
        array([0.5])
    """
    check_one_filter(b=b, a=a)
    return _typed(steady_state.lfilter_zi(b, a), b, a)


def sosfilt_zi(sos: Sections | ArrayLike) -> Array:
    """The state in which `sosfilt` rests under an input of ones. It is NumPy unless traced.

    Example:
        >>> dsp.signal.sosfilt_zi([[0.5, 0, 0, 1, -0.5, 0]])
        array([[0.5, 0. ]])
    """
    return _typed(steady_state.sosfilt_zi(sos), sos.analog if isinstance(sos, Sections) else sos)


@standard_promotion
def lfiltic(b: ArrayLike, a: ArrayLike, y: ArrayLike, x: ArrayLike | None = None) -> Array:
    """The state of `lfilter` after these outputs and inputs, latest first; NumPy unless traced.

    Example:
        >>> dsp.signal.lfiltic([1], [1, -0.5], [4])
        array([2.])
    """
    check_one_filter(b=b, a=a, y=y, x=0 if x is None else x)
    top, bottom = normalised(b, a)
    order = max(len(top), len(bottom)) - 1
    lags = 1 + np.add.outer(*[np.arange(order, dtype=np.int32)] * 2)

    def pending(c: Array, name: str, past: ArrayLike) -> Array:
        values = checks.coefficients(name, past, complex_ok=True).reshape(-1)
        return (take_time(c, lags) * resized(values, order)).sum(-1)

    return _typed(pending(top, "x", 0.0 if x is None else x) - pending(bottom, "y", y), b, a, y, x)


def _typed(state: Array, *sources: Any) -> Array:
    if is_traced(state):
        return state
    return cast(
        state, common_dtype(*(own_dtype("each argument", v) for v in sources if v is not None))
    )
