"""Changes of rate by filters."""

from typing import Any, Literal

import numpy as np
import scipy

from jaxdsp._core import checks
from jaxdsp._core.boundary import as_track, run
from jaxdsp._core.dtypes import Array, ArrayLike
from jaxdsp._core.extension import Continuation
from jaxdsp._core.fractions import scaled
from jaxdsp._core.hosting import answers_in_kind
from jaxdsp._core.padded import SignalKind
from jaxdsp._core.parts import complex_with
from jaxdsp._core.track import Track
from jaxdsp._core.windows import WindowName, is_named
from jaxdsp._filters.lfilter import lfilter_track
from jaxdsp._filters.sosfilt import sosfilt_track
from jaxdsp._filters.zero_phase import filtfilt_track, sosfiltfilt_track
from jaxdsp._resampling.fir import Fir, apply_fir_continued
from jaxdsp._resampling.resample import MAX_RATIO
from jaxdsp._resampling.scipy_style import (
    Extension,
    check_factors,
    checked_level,
    checked_taps,
    decimate_track,
    decimated_by_taps,
    resample_poly_track,
    thinned,
)
from jaxdsp._signal.arguments import along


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

    Example:
        >>> dsp.signal.resample_poly(jnp.zeros((7, 4)), 2, 3).shape
        (5, 4)
    """
    it = along(x, axis, None if is_named(window) else window)
    return it.back(
        resample_poly_track(it.track, up, down, window=window, padtype=padtype, cval=cval)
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

    `mode` says what lies beyond the ends: "constant", "edge", "reflect", "symmetric", "wrap",
    "line", "smooth", "antireflect" or "antisymmetric".

    Example:
        >>> dsp.signal.upfirdn([1, 1], jnp.array([1.0, 2.0]), up=2)
        Array([1., 1., 2., 2.], dtype=float32)
    """
    it, taps = along(x, axis, h), checked_taps("h", h)
    up, down = checks.integer("up", up), checks.integer("down", down)
    check_factors(up, down)
    level, mode = checked_level(cval, it.track), checks.choice("mode", mode, Continuation)
    fir = Fir.of(taps, up, down, 0, it.track)
    return it.back(run(_upfirdn, complex_with(it.track, level), fir, level, mode=mode))


def _upfirdn(x: Track, fir: Fir, cval: Array | None, *, mode: Continuation) -> Track:
    def length(count: Any) -> Any:
        whole, rest = scaled((count - 1) * (count > 0), fir.up, fir.down)
        return (whole + (rest + fir.count - 1) // fir.down + 1) * (count > 0)

    size = checks.integer("the resampled length", length(x.size), 0)
    return apply_fir_continued(x, fir, size, length(x.lengths), mode, cval)


@answers_in_kind
def decimate(
    x: SignalKind | ArrayLike,
    q: int,
    n: int | None = None,
    ftype: Literal["iir", "fir"] | Any = "iir",
    axis: int = -1,
    zero_phase: bool = True,
) -> SignalKind:
    """Low-passes and keeps one sample in `q`. `ftype` is "iir", "fir" or a `dlti`.

    Example:
        >>> dsp.signal.decimate(jnp.zeros((100, 2)), 3, axis=0).shape
        (34, 2)
    """
    it = along(x, axis)
    if isinstance(ftype, str) or not isinstance(ftype, scipy.signal.dlti):
        return it.back(decimate_track(it.track, q, n, ftype, zero_phase=zero_phase))
    q, zero_phase = checks.integer("q", q, 1, MAX_RATIO), checks.flag("zero_phase", zero_phase)
    ratio, roots = ftype.to_tf(), ftype.to_zpk()
    b, a = ratio.num, ratio.den
    if not len(roots.poles):
        return it.back(decimated_by_taps(it.track, checked_taps("ftype", b / a), q, zero_phase))
    if np.iscomplex(b).any() or np.iscomplex(a).any():
        y = (filtfilt_track if zero_phase else lfilter_track)(b, a, it.track)
    else:
        sos = scipy.signal.zpk2sos(roots.zeros, roots.poles, roots.gain.real)
        y = (sosfiltfilt_track if zero_phase else sosfilt_track)(sos, it.track)
    return it.back(run(thinned, as_track(y, beside=it.track, complex_ok=True), q=q))
