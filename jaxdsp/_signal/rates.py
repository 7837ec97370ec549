"""Changes of rate by filters."""

from typing import Any, Literal

import numpy as np

from jaxdsp._boundary import SignalKind, Track, answers_in_kind, as_track, run
from jaxdsp._boundary.parts import complex_if_any_is
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike
from jaxdsp._core.fractions import scale_divmod
from jaxdsp._core.lazy import scipy
from jaxdsp._core.windows import WindowName, is_named
from jaxdsp._filters.lfilter import lfilter_track
from jaxdsp._filters.sosfilt import sosfilt_track
from jaxdsp._filters.zero_phase import filtfilt_track, sosfiltfilt_track
from jaxdsp._framing.extension import Continuation
from jaxdsp._resampling.fir import Fir, apply_fir_with_ends
from jaxdsp._resampling.resample import MAX_RATIO
from jaxdsp._resampling.scipy_style import (
    Extension,
    check_factors,
    checked_level,
    checked_taps,
    decimate_by_taps,
    decimate_track,
    downsample,
    resample_poly_track,
)
from jaxdsp._signal.arguments import with_time_last


@answers_in_kind
def resample_poly(
    x: SignalKind | ArrayLike,
    up: int,
    down: int,
    axis: int = 0,
    window: WindowName | ArrayLike = ("kaiser", 5.0),
    padtype: Extension = "constant",
    cval: complex | None = None,
) -> SignalKind:
    """Resamples by `up / down` through an FIR filter, designed from a window or given as taps.

    Args:
        x: The signal.
        up: The upsampling factor.
        down: The downsampling factor.
        axis: The axis of time. For a `Padded` it must be the last.
        window: A window for `design.firwin`, or the low-pass filter's taps, which may be traced.
        padtype: What lies beyond the ends: "mean", "median", "minimum", "maximum", or a `mode` of
            `signal.upfirdn`, such as "constant", "line" or "reflect".
        cval: The constant, by default 0.

    Returns:
        `ceil(samples * up / down)` values along `axis`.

    See Also:
        `jaxdsp.resample` rejects aliases better, and `upfirdn` keeps the filter's delay.

    References:
        R. E. Crochiere and L. R. Rabiner, "Multirate Digital Signal Processing", 1983.

    Example:
        >>> dsp.signal.resample_poly(jnp.zeros((7, 4)), 2, 3).shape
        (5, 4)
    """
    signal = with_time_last(x, axis, None if is_named(window) else window)
    return signal.move_back(
        resample_poly_track(signal.track, up, down, window=window, padtype=padtype, cval=cval)
    )


@answers_in_kind
def upfirdn(
    h: ArrayLike,
    x: SignalKind | ArrayLike,
    up: int = 1,
    down: int = 1,
    axis: int = -1,
    mode: Continuation = "constant",
    cval: complex = 0,
) -> SignalKind:
    """Puts `up - 1` zeros after each sample, convolves with `h`, and keeps one result in `down`.

    Args:
        h: The filter's taps, which may be traced.
        x: The signal.
        up: The upsampling factor.
        down: The downsampling factor.
        axis: The axis of time. For a `Padded` it must be the last.
        mode: What lies beyond the ends: "constant", "edge", "reflect", "symmetric", "wrap", "line",
            "smooth", "antireflect" or "antisymmetric".
        cval: The constant, by default 0.

    Returns:
        `((samples - 1) * up + taps - 1) // down + 1` values along `axis`.

    See Also:
        `resample_poly` designs the filter, and cancels its delay.

    References:
        R. E. Crochiere and L. R. Rabiner, "Multirate Digital Signal Processing", 1983.

    Example:
        >>> dsp.signal.upfirdn([1, 1], jnp.array([1.0, 2.0]), up=2)
        Array([1., 1., 2., 2.], dtype=float32)
    """
    signal, taps = with_time_last(x, axis, h), checked_taps("h", h)
    up, down = checks.integer("up", up), checks.integer("down", down)
    check_factors(up, down)
    level, mode = checked_level(cval, signal.track), checks.choice("mode", mode, Continuation)
    fir = Fir.build(taps, up, down, 0, signal.track)
    return signal.move_back(
        run(_upfirdn, complex_if_any_is(signal.track, level), fir, level, mode=mode)
    )


def _upfirdn(x: Track, fir: Fir, cval: Array | None, *, mode: Continuation) -> Track:
    def length(count: Any) -> Any:
        whole, rest = scale_divmod((count - 1) * (count > 0), fir.up, fir.down)
        return (whole + (rest + fir.count - 1) // fir.down + 1) * (count > 0)

    size = checks.integer("the resampled length", length(x.size), 0)
    return apply_fir_with_ends(x, fir, size, length(x.lengths), mode, cval)


@answers_in_kind
def decimate(
    x: SignalKind | ArrayLike,
    q: int,
    n: int | None = None,
    ftype: Literal["iir", "fir"] | Any = "iir",
    axis: int = -1,
    zero_phase: bool = True,
) -> SignalKind:
    """Low-passes and keeps one sample in `q`.

    Args:
        x: The signal.
        q: The factor by which the rate falls.
        n: The filter's order; by default 8 for "iir" and `20 * q` for "fir".
        ftype: "iir" for a Chebyshev filter, "fir" for a Hamming-window one, or a `dlti`.
        axis: The axis of time. For a `Padded` it must be the last.
        zero_phase: Whether to cancel the filter's delay.

    Returns:
        `ceil(samples / q)` values along `axis`.

    See Also:
        `resample_poly` takes any ratio.

    Example:
        >>> dsp.signal.decimate(jnp.zeros((100, 2)), 3, axis=0).shape
        (34, 2)
    """
    signal = with_time_last(x, axis)
    if isinstance(ftype, str) or not isinstance(ftype, scipy.signal.dlti):
        return signal.move_back(decimate_track(signal.track, q, n, ftype, zero_phase=zero_phase))
    q, zero_phase = checks.integer("q", q, 1, MAX_RATIO), checks.flag("zero_phase", zero_phase)
    ratio, roots = ftype.to_tf(), ftype.to_zpk()
    b, a = ratio.num, ratio.den
    if not len(roots.poles):
        return signal.move_back(
            decimate_by_taps(signal.track, checked_taps("ftype", b / a), q, zero_phase)
        )
    if np.iscomplex(b).any() or np.iscomplex(a).any():
        y = (filtfilt_track if zero_phase else lfilter_track)(b, a, signal.track)
    else:
        sos = scipy.signal.zpk2sos(roots.zeros, roots.poles, roots.gain.real)
        y = (sosfiltfilt_track if zero_phase else sosfilt_track)(sos, signal.track)
    return signal.move_back(run(downsample, as_track(y, beside=signal.track, complex_ok=True), q=q))
