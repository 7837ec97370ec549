"""scipy's polyphase resampler and decimator."""

import functools
import math
from typing import Any, Literal

import numpy as np

from jaxdsp._boundary import Kind, Track, as_track, replayable, run
from jaxdsp._boundary.parts import complex_if_any_is, on_real_and_imag
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, as_array, in_precision_of, is_traced
from jaxdsp._core.fractions import resampled_length
from jaxdsp._core.safe_math import nan_statistic
from jaxdsp._core.windows import WindowName, hashable_window
from jaxdsp._design.firwin import firwin
from jaxdsp._design.prototypes import cheby1
from jaxdsp._filters.state_space import StateSpace, apply_sections, to_state_space
from jaxdsp._filters.zero_phase import checked_padlen, filter_both_ways
from jaxdsp._framing.extension import Continuation
from jaxdsp._resampling.fir import Fir, apply_fir, apply_fir_with_ends
from jaxdsp._resampling.resample import MAX_RATIO

_MOST_FACTOR = 2**18
Extension = Literal[Continuation, "mean", "median", "minimum", "maximum"]
_STATISTICS = {"median": "median", "minimum": "min", "maximum": "max"}


@replayable
def resample_poly(
    x: Kind | ArrayLike,
    up: int,
    down: int,
    *,
    window: WindowName | ArrayLike = ("kaiser", 5.0),
    padtype: Extension = "constant",
    cval: complex | None = None,
) -> Kind:
    """Resamples by `up / down` with the values of `scipy.signal.resample_poly`.

    Its default filter is short, and rejects aliases by only about 55 dB; `resample` is cleaner.

    Args:
        x: Shape `(..., samples)`.
        up: The upsampling factor.
        down: The downsampling factor.
        window: A window for `design.firwin`, or the low-pass filter's taps, which may be traced.
        padtype: What lies beyond the ends: "mean", "median", "minimum", "maximum", or a `mode` of
            `signal.upfirdn`, such as "constant", "line" or "reflect".
        cval: The constant, by default 0.

    Returns:
        Shape `(..., ceil(samples * up / down))`.

    See Also:
        `resample` takes any two rates, and `decimate` has a recursive filter.

    References:
        R. E. Crochiere and L. R. Rabiner, "Multirate Digital Signal Processing", 1983.

    Example:
        >>> dsp.resample_poly(jnp.zeros(7), 2, 3).shape
        (5,)
    """
    return resample_poly_track(as_track(x, complex_ok=True), up, down, window, padtype, cval)


def resample_poly_track(
    track: Track,
    up: int,
    down: int,
    window: WindowName | ArrayLike,
    padtype: Extension,
    cval: complex | None,
) -> Any:
    """`resample_poly` for a checked signal."""
    up, down = checks.integer("up", up), checks.integer("down", down)
    up, down = up // math.gcd(up, down), down // math.gcd(up, down)
    check_factors(up, down)
    if checks.choice("padtype", padtype, Extension) != "constant" and cval is not None:
        raise ValueError(f"cval must be None with padtype={padtype!r}, got {cval}")
    if isinstance(window, str | tuple | int | float):
        taps = _low_pass(max(up, down), hashable_window(window)) if up != down else np.ones(1)
    else:
        taps = checked_taps("window", window)
    level = checked_level(cval, track)
    track = complex_if_any_is(track, level)
    if up == down:
        taps, level, padtype = np.ones(1), None, "constant"
    fir = Fir.build(up * taps, up, down, (len(taps) - 1) // 2, track)
    return run(_resample_poly, track, fir, level, padtype=padtype)


def check_factors(up: int, down: int) -> None:
    """Raises if a filter's tables would be too large."""
    if max(up, down) > min(_MOST_FACTOR, MAX_RATIO * min(up, down)):
        raise ValueError(
            f"up and down must be within a factor of {MAX_RATIO}, and at most {_MOST_FACTOR} once "
            f"divided by their common factor; got {up} and {down}"
        )


def checked_taps(name: str, value: Any) -> Array:
    """The coefficients of one FIR filter."""
    taps = checks.coefficients(name, value, complex_ok=True)
    if taps.ndim != 1 or not taps.size:
        raise ValueError(f"{name} must be taps of shape (n,), got {value!r:.80}")
    return taps


def checked_level(cval: Any, x: Track) -> Array | None:
    """The constant beyond a signal's ends, or None for zero."""
    if cval is None or (isinstance(cval, int | float) and cval == 0):
        return None
    if (level := as_array("cval", cval)).ndim:
        raise ValueError(f"cval must be one number, got shape {level.shape}")
    return in_precision_of(level if is_traced(level) else np.asarray(level), x.dtype)


@functools.lru_cache(maxsize=16)
def _low_pass(factor: int, window: WindowName) -> Array:
    return firwin(20 * factor + 1, 1 / factor, window=window)


def _resample_poly(x: Track, fir: Fir, cval: Array | None, *, padtype: Any) -> Track:
    size = checks.integer("the resampled length", resampled_length(x.size, fir.up, fir.down), 0)
    counts = resampled_length(x.lengths, fir.up, fir.down)
    if padtype != "mean" and padtype not in _STATISTICS:
        return apply_fir_with_ends(x, fir, size, counts, padtype, cval)
    level = x.mean()
    if padtype != "mean" and x.size:
        level = on_real_and_imag(lambda part: _statistic(part, _STATISTICS[padtype]), x)
    y = apply_fir(x.with_data(x.fill_padding() - level), fir, size, counts)
    return y.with_data(y.data + level)


def _statistic(x: Track, name: str) -> Array:
    found = nan_statistic(name, x.fill_padding(np.nan), (-1,))
    return x.xp.where(
        x.xp.isnan(x.fill_padding()).any(-1, keepdims=True), np.nan, x.xp.nan_to_num(found)
    )


@replayable
def decimate(
    x: Kind | ArrayLike,
    q: int,
    n: int | None = None,
    ftype: Literal["iir", "fir"] = "iir",
    *,
    zero_phase: bool = True,
) -> Kind:
    """Low-passes and keeps one sample in `q`, as `scipy.signal.decimate` does.

    Args:
        x: Shape `(..., samples)`.
        q: The factor by which the rate falls.
        n: The filter's order; by default 8 for "iir" and `20 * q` for "fir".
        ftype: "iir" for a Chebyshev filter, or "fir" for a Hamming-window one.
        zero_phase: Whether to cancel the filter's delay.

    Returns:
        Shape `(..., ceil(samples / q))`.

    See Also:
        `resample` rejects aliases better, and takes any two rates.

    Example:
        >>> dsp.decimate(jnp.zeros(100), 3).shape
        (34,)
    """
    return decimate_track(as_track(x, complex_ok=True, precise=True), q, n, ftype, zero_phase)


def decimate_track(track: Track, q: int, n: int | None, ftype: str, zero_phase: bool) -> Any:
    """`decimate` for a checked signal."""
    zero_phase = checks.flag("zero_phase", zero_phase)
    if checks.choice("ftype", ftype, ("iir", "fir")) == "fir":
        q = checks.integer("q", q, 2, MAX_RATIO)
        n = 20 * q if n is None else checks.integer("n", n, 0, 2**22)
        return decimate_by_taps(track, firwin(n + 1, 1 / q), q, zero_phase)
    q = checks.integer("q", q, 1, MAX_RATIO)
    sections = _chebyshev(8 if n is None else checks.integer("n", n, 1, 64), 0.05, 0.8 / q)
    padlen = checked_padlen("odd", None, sections.order + 1, track) if zero_phase else None
    return run(_decimate, track, to_state_space(sections, track), q=q, padlen=padlen)


def decimate_by_taps(x: Track, taps: Array, q: int, zero_phase: bool) -> Any:
    """`decimate` with a given FIR filter."""
    fir = Fir.build(taps, 1, q, (len(taps) - 1) // 2 if zero_phase else 0, x)
    return run(_resample_poly, x, fir, None, padtype="constant")


_chebyshev = functools.lru_cache(maxsize=16)(cheby1)


def _decimate(x: Track, filter_: StateSpace, *, q: int, padlen: int | None) -> Track:
    if padlen is None:
        y = apply_sections(x, filter_)
    else:
        y = filter_both_ways(x, filter_, None, padtype="odd", padlen=padlen)
    return downsample(y, q=q)


def downsample(x: Track, *, q: int) -> Track:
    """One sample in `q`."""
    return x.with_data(x.data[..., ::q], -(-x.lengths // q))
