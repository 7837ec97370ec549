"""Windows, by name, by function or by value."""

import functools
import numbers
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, in_precision_of, real_dtype
from jaxdsp._core.lazy import scipy
from jaxdsp._core.slicing import pad_time

# A name, a tuple or a Kaiser beta, for `scipy.signal.get_window`.
WindowName: TypeAlias = str | tuple[Any, ...] | float
# Such a name, a function of the length, or the values themselves.
Window: TypeAlias = WindowName | Callable[[int], ArrayLike] | ArrayLike


def window_values(
    window: Window, width: int, size: int, dtype: np.dtype, complex_ok: bool = False
) -> Array:
    """A periodic window of `width` samples, centred in `size`."""
    if is_named(window):
        return _cached_window(hashable_window(window), width, size, real_dtype(dtype))
    return _centre_in(given_window(window, width, complex_ok), size, dtype)


def given_window(window: Window, width: int, complex_ok: bool) -> Array:
    """The values of a window that has no name."""
    values = checks.coefficients(
        "window", window(width) if callable(window) else window, complex_ok
    )
    if values.shape != (width,):
        raise ValueError(
            f"window must have shape ({width},), the window length; got {values.shape}"
        )
    return values


def is_named(window: Any) -> bool:
    """Whether it is a `WindowName`."""
    with_terms = isinstance(window, tuple) and bool(window) and isinstance(window[0], str)
    return with_terms or isinstance(window, str | numbers.Real)


def hashable_window(window: Any) -> Any:
    """A window's name, with tuples and numbers in place of any lists and arrays among its terms."""
    window = window.tolist() if isinstance(window, Array) else window
    return tuple(map(hashable_window, window)) if isinstance(window, tuple | list) else window


def named_window(window: WindowName, width: int, periodic: bool = True) -> np.ndarray:
    """`scipy.signal.get_window`, with an error that names the argument."""
    if isinstance(window, str) and window in ("hann", "hann_periodic") and width > 1:
        # The usual window is computed here, since scipy.signal takes a second to import.
        angles = np.linspace(-np.pi, np.pi, width + (periodic or window != "hann"))
        return 0.5 + 0.5 * np.cos(angles[:width])
    try:
        return scipy.signal.get_window(window, width, periodic)
    except (ValueError, TypeError) as error:
        raise ValueError(
            f"window must be one that scipy.signal.get_window knows, got {window!r}: {error}"
        ) from None


@functools.lru_cache(maxsize=32)
def _cached_window(window: WindowName, width: int, size: int, dtype: np.dtype) -> Array:
    return _centre_in(named_window(window, width), size, dtype)


def _centre_in(values: Array, size: int, dtype: np.dtype) -> Array:
    spare = size - len(values)
    return in_precision_of(pad_time(values, spare // 2, spare - spare // 2), dtype)
