"""Windows, and the `Framing` that librosa's arguments describe."""

import functools
import numbers
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy

from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, cast, coefficients
from jaxdsp._core.extension import PAD_MODES
from jaxdsp._core.framing import Framing
from jaxdsp._core.track import pad_time

MAX_FFT = 2**22

# A name, a tuple or a Kaiser beta for `scipy.signal.get_window`; a function of the length; or the
# values themselves.
Window = str | tuple[Any, ...] | float | Callable[[int], Array] | Array


def checked_framing(
    n_fft: int,
    hop_length: int | None,
    win_length: int | None,
    window: Window,
    center: bool,
    pad_mode: str,
    dtype: np.dtype,
) -> tuple[Framing, Array]:
    """Returns the framing, and the window centred in `n_fft` samples."""
    n_fft = checks.integer("n_fft", n_fft, 1, MAX_FFT)
    width = n_fft if win_length is None else checks.integer("win_length", win_length, 1, n_fft)
    hop = max(width // 4, 1) if hop_length is None else hop_length
    framing = checked_frames(n_fft, hop, center, pad_mode)
    return framing, window_values(window, width, n_fft, dtype)


def checked_frames(frame_length: int, hop_length: int, center: bool, pad_mode: str) -> Framing:
    """The framing alone."""
    size = checks.integer("frame_length", frame_length, 1, MAX_FFT)
    margin = size // 2 if checks.flag("center", center) else 0
    mode = checks.choice("pad_mode", pad_mode, PAD_MODES)
    return Framing(size, checks.integer("hop_length", hop_length), margin, margin, mode)


def window_values(window: Window, width: int, size: int, dtype: np.dtype) -> Array:
    """A periodic window of `width` samples, centred in `size`."""
    named = isinstance(window, tuple) and window and isinstance(window[0], str)
    if named or isinstance(window, str | numbers.Real):
        return _named(window, width, size, dtype)
    values = coefficients("window", window(width) if callable(window) else window)
    if values.shape != (width,):
        raise ValueError(
            f"window must have shape ({width},), the window length; got {values.shape}"
        )
    return _centred(values, size, dtype)


def named_window(window: Any, width: int, periodic: bool = True) -> np.ndarray:
    """`scipy.signal.get_window`, with an error that names the argument."""
    if isinstance(window, str) and window == "hann" and width > 1:
        # The usual case, without the second that scipy.signal takes to import.
        return np.hanning(width + periodic)[:width]
    try:
        return scipy.signal.get_window(window, width, periodic)
    except (ValueError, TypeError) as error:
        raise ValueError(
            f"window must be one that scipy.signal.get_window knows, got {window!r}: {error}"
        ) from None


@functools.lru_cache(maxsize=32)
def _named(window: Any, width: int, size: int, dtype: np.dtype) -> np.ndarray:
    return _centred(named_window(window, width), size, dtype)


def _centred(values: Array, size: int, dtype: np.dtype) -> Array:
    spare = size - len(values)
    return cast(pad_time(values, spare // 2, spare - spare // 2), dtype)
