"""A polynomial fitted around each sample (Savitzky and Golay, 1964)."""

import functools
import math
from typing import Any, Literal, NamedTuple

import numpy as np

from jaxdsp._boundary import SignalKind, Track, answers_in_kind, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, real_dtype
from jaxdsp._core.slicing import take_time
from jaxdsp._design.savgol import fitting_matrix, reading_matrix, savgol_taps
from jaxdsp._framing.extension import Continuation, extrapolate, replace_ends
from jaxdsp._ops.correlate.op import correlate
from jaxdsp._signal.arguments import with_time_last

SavgolMode = Literal["mirror", "constant", "nearest", "wrap", "interp"]
_CONTINUATIONS: dict[str, Continuation] = {
    "mirror": "reflect",
    "constant": "constant",
    "nearest": "edge",
    "wrap": "wrap",
}


@answers_in_kind
def savgol_filter(
    x: SignalKind | ArrayLike,
    window_length: int,
    polyorder: int,
    deriv: int = 0,
    delta: float = 1.0,
    axis: int = -1,
    mode: SavgolMode = "interp",
    cval: float = 0.0,
) -> SignalKind:
    """A polynomial fitted around each sample, or its derivative.

    With "interp", a row of a `Padded` that is shorter than the window has its last sample repeated.

    Args:
        x: The signal.
        window_length: The samples in each fit.
        polyorder: The polynomial's degree, below `window_length`.
        deriv: Which derivative to give; 0 smooths.
        delta: The time between samples, which scales a derivative.
        axis: The axis of time. For a `Padded` it must be the last.
        mode: The ends: "interp" reads them from the first and the last fit; "mirror", "nearest",
            "wrap" and "constant" extend the signal.
        cval: The value beyond the ends, for "constant".

    Returns:
        The shape of `x`.

    See Also:
        `savgol_coeffs` gives the taps, and `medfilt` removes spikes.

    References:
        A. Savitzky and M. J. E. Golay, "Smoothing and differentiation of data by simplified least
        squares procedures", 1964.

    Example:
        >>> slopes = dsp.signal.savgol_filter(jnp.arange(1.0, 6) ** 2, 3, 2, deriv=1)
        >>> [round(slope, 3) for slope in slopes.tolist()]
        [2.0, 4.0, 6.0, 8.0, 10.0]
    """
    signal = with_time_last(x, axis)
    width, order, deriv, delta = _checked_fit(window_length, polyorder, deriv, delta)
    track, mode = signal.track, checks.choice("mode", mode, SavgolMode)
    if mode == "interp" and not track.is_padded and 0 < track.size < width:
        raise ValueError(
            f"window_length must be at most the {track.size} samples of x with mode='interp', "
            f"got {width}"
        )
    fit = _fit(width, order, deriv, delta, real_dtype(track.dtype))
    return signal.move_back(run(_savgol, track, fit, checks.number("cval", cval), mode=mode))


def savgol_coeffs(
    window_length: int,
    polyorder: int,
    deriv: int = 0,
    delta: float = 1.0,
    pos: float | None = None,
    use: Literal["conv", "dot"] = "conv",
    *,
    xp: Any = None,
    device: Any = None,
) -> np.ndarray:
    """The taps of `savgol_filter`, in float64. Unlike scipy's, they hold for long fits too.

    Args:
        window_length: The samples in each fit.
        polyorder: The polynomial's degree, below `window_length`.
        deriv: Which derivative to give; 0 smooths.
        delta: The time between samples, which scales a derivative.
        pos: Where in the window the fit is read; by default its middle.
        use: "conv" orders the taps for a convolution, and "dot" for a dot product.
        xp: The array namespace of the result, by default NumPy.
        device: The device of the result.

    Returns:
        Shape `(window_length,)`.

    See Also:
        `savgol_filter` applies them.

    References:
        A. Savitzky and M. J. E. Golay, "Smoothing and differentiation of data by simplified least
        squares procedures", 1964.

    Example:
        >>> (35 * dsp.signal.savgol_coeffs(5, 2)).round(9)
        array([-3., 12., 17., 12., -3.])
    """
    width, order, deriv, delta = _checked_fit(window_length, polyorder, deriv, delta)
    at = (width - 1) / 2 if pos is None else checks.number("pos", pos, 0, math.nextafter(width, 0))
    taps = savgol_taps(width, order, deriv, delta, at)
    if checks.choice("use", use, ("conv", "dot")) == "conv":
        taps = taps[::-1].copy()
    return (xp or np).asarray(taps, device=device)


def _checked_fit(width: int, order: int, deriv: int, delta: float) -> tuple[int, int, int, float]:
    width = checks.integer("window_length", width, 1, 2**22)
    order = checks.integer("polyorder", order, 0, width - 1)
    deriv = checks.integer("deriv", deriv, 0)
    if (delta := checks.number("delta", delta)) == 0 and deriv:
        raise ValueError("delta must be other than 0, got 0")
    return width, order, deriv, delta


class _Fit(NamedTuple):
    """Weights for the middle of a window; to a polynomial's terms; and from those to its ends."""

    taps: Array
    terms: Array
    ends: Array


@functools.lru_cache(maxsize=16)
def _fit(width: int, order: int, deriv: int, delta: float, dtype: np.dtype) -> _Fit:
    half, terms = width // 2, fitting_matrix(width, order)
    middle_and_ends = np.r_[(width - 1) / 2, :half, width - half : width]
    values = reading_matrix(width, order, deriv, delta, middle_and_ends)
    return _Fit(*(m.astype(dtype) for m in (values[0] @ terms, terms, values[1:])))


def _savgol(x: Track, fit: _Fit, cval: float, *, mode: SavgolMode) -> Track:
    xp, width = x.xp, len(fit.taps)
    half, left, size = width // 2, (width - 1) // 2, max(x.size, width)
    if mode != "interp":
        longer = extrapolate(x, left, half, _CONTINUATIONS[mode], cval)
        return x.with_data(correlate(longer.data, fit.taps, 0, x.size, x.runtime))
    data, lengths = x.fill_padding(), xp.maximum(x.lengths, width)
    y, steps = correlate(data, fit.taps, left, size, x.runtime), np.arange(width, dtype=np.int32)

    def fit_end(start: Array | int, rows: Array) -> Array:
        window = take_time(data, xp.minimum(start + steps, x.row_lengths[..., None] - 1))
        terms = (window[..., None, :] * fit.terms).sum(-1)
        return (terms[..., None, :] * rows).sum(-1)

    head = fit_end(0, fit.ends[:half])
    tail = fit_end(x.per_row(lengths)[..., None] - width, fit.ends[half:])
    return x.with_data(replace_ends(x.with_data(y, lengths), head, tail)[..., : x.size])
