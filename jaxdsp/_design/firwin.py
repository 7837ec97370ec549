"""FIR design by the window method (Oppenheim and Schafer, chapter 7)."""

from typing import Literal

import numpy as np

from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, is_traced, namespace, standard_promotion
from jaxdsp._core.lazy import scipy
from jaxdsp._core.windows import WindowName, named_window
from jaxdsp._design.cookbook import half_angle
from jaxdsp._runtime.transfers import embed_constants_if_guarded

_PASSES_ZERO, _STOPS_ZERO = (True, "lowpass", "bandstop"), (False, "highpass", "bandpass")


@embed_constants_if_guarded
@standard_promotion
def firwin(
    numtaps: int,
    cutoff: ArrayLike,
    *,
    width: float | None = None,
    window: WindowName = "hamming",
    pass_zero: bool | Literal["lowpass", "highpass", "bandpass", "bandstop"] = True,
    scale: bool = True,
    fs: float | None = None,
) -> Array:
    """A linear-phase FIR filter, with the values of `scipy.signal.firwin`.

    Args:
        numtaps: The length. It must be odd if the filter passes Nyquist.
        cutoff: One band edge, or rising edges of shape `(..., edges)`; it may be traced.
        width: If given, the transition width of a Kaiser window that replaces `window`.
        window: A name or tuple for `scipy.signal.get_window`.
        pass_zero: Whether 0 Hz passes; or "lowpass", "highpass", "bandpass" or "bandstop".
        scale: Whether to make the gain exactly 1 in the first pass band.
        fs: The sample rate. By default frequencies are fractions of Nyquist.

    Returns:
        Shape `(..., numtaps)`: NumPy float64, or a JAX array if `cutoff` is traced.

    See Also:
        `jaxdsp.convolve` applies the taps, and `jaxdsp.freqz` gives their response.

    References:
        A. V. Oppenheim and R. W. Schafer, "Discrete-Time Signal Processing", chapter 7.

    Example:
        >>> dsp.design.firwin(3, 0.5, window="boxcar", scale=False).round(3)
        array([0.318, 0.5  , 0.318])
    """
    numtaps = checks.integer("numtaps", numtaps, 1, 2**24)
    fs = 2 if fs is None else checks.positive("fs", fs)
    xp = namespace(half := half_angle(fs, cutoff, "cutoff"))
    count = (edges := xp.atleast_1d(half) * (2 / np.pi)).shape[-1]
    from_zero = checks.choice("pass_zero", pass_zero, _PASSES_ZERO + _STOPS_ZERO) in _PASSES_ZERO
    if count == 0 or (isinstance(pass_zero, str) and (count > 1) != pass_zero.startswith("band")):
        raise ValueError(f"cutoff must suit pass_zero={pass_zero!r}, got {count} edges")
    if not is_traced(edges) and (np.diff(edges) <= 0).any():
        raise ValueError(f"cutoff must rise strictly, got {cutoff}")
    to_nyquist = from_zero != bool(count % 2)
    if to_nyquist and numtaps % 2 == 0:
        raise ValueError(f"numtaps must be odd for a filter that passes Nyquist, got {numtaps}")
    if width is not None:
        attenuation = scipy.signal.kaiser_atten(numtaps, 2 * checks.positive("width", width) / fs)
        window = scipy.signal.kaiser_beta(attenuation)

    # The ideal response is an alternating sum of low-passes.
    t = (np.arange(numtaps) - (numtaps - 1) / 2).astype(edges.dtype)
    signs = ((-1.0) ** (np.arange(count) + (not from_zero))).astype(edges.dtype)
    h = ((signs * edges)[..., None] * xp.sinc(edges[..., None] * t)).sum(-2) + to_nyquist * (t == 0)
    h = h * named_window(window, numtaps, periodic=False).astype(edges.dtype)
    if not checks.flag("scale", scale):
        return h
    middle = 0 if from_zero else 1 if count == 1 else edges[..., :2].mean(-1, keepdims=True)
    return h / (h * xp.cos(np.pi * t * middle)).sum(-1, keepdims=True)
