"""How scipy's spectral functions describe their segments."""

import math
from typing import Any

import numpy as np

from jaxdsp._boundary import Track, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, as_array, is_complex
from jaxdsp._core.windows import Window, is_named, window_values
from jaxdsp._framing.framing import Framing
from jaxdsp._signal.arguments import TimeLast
from jaxdsp._spectral.segments import Segments, checked_detrend

_LONGEST = 2**28


def checked_segments(
    x: Track,
    window: Window,
    nperseg: int | None,
    noverlap: int | None,
    nfft: int | None,
    detrend: Any,
    return_onesided: bool,
    *,
    length: int | None = None,
    shared: int = 2,
    axis: int | None = None,
) -> Segments:
    """The segments of `x`, or of `length` samples. By default they share a part in `shared`.

    `axis` is for `checked_detrend`.
    """
    length = x.size if length is None else length
    if not is_named(window):
        if (window := as_array("window", window)).ndim != 1:
            raise ValueError(f"window must be a name or have one axis, got shape {window.shape}")
        if len(window) > length and not x.is_padded:
            raise ValueError(
                f"window must be no longer than the {length} samples of x, got {len(window)}"
            )
        nperseg = len(window) if nperseg is None else nperseg
    size = checks.integer(
        "nperseg", 256 if nperseg is None else truncate_size(nperseg), 1, _LONGEST
    )
    if size > length and not x.is_padded and is_named(window):
        checks.warn(f"nperseg is {size}, but x has only {length} samples; that is used instead")
        size = length
    values = window_values(window, size, size, x.dtype, complex_ok=True)
    overlap = (
        size // shared
        if noverlap is None
        else checks.integer("noverlap", truncate_size(noverlap), -_LONGEST, size - 1)
    )
    n = size if nfft is None else checks.integer("nfft", truncate_size(nfft), size, _LONGEST)
    onesided = checks.flag("return_onesided", return_onesided) and not is_complex(x, values)
    trend = checked_detrend("detrend", detrend, axis)
    return Segments(values, Framing(size, size - overlap), n, trend, onesided)


def truncate_size(size: Any) -> Any:
    """scipy drops the fraction of a size, as in `nperseg=2 * fs`."""
    return int(size) if isinstance(size, float | np.floating) and math.isfinite(size) else size


def empty_spectrum(signal: TimeLast) -> tuple[np.ndarray, Any]:
    """The frequencies and the spectrum of a signal with no samples."""
    y = signal.move_back(run(_real, signal.track))
    return np.empty(y.shape), y


def _real(x: Track) -> Array:
    return x.data.real
