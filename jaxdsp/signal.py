"""`scipy.signal` for JAX: its names, arguments, defaults, axes and values.

Each function takes what scipy's does, so only what is added or differs is said here. All work under
`jit`, `vmap` and `grad`, and take a `Padded` when time is last.

Each answers in kind. Given only NumPy arrays, lists and numbers, it gives writable NumPy arrays in
scipy's types and precision. Given a JAX array or a tracer, it gives JAX's arrays, which are single
precision unless x64 is on. Frequencies and times always come as NumPy arrays.

Names that need no signal and no gradient, such as `windows`, `remez` and `tf2sos`, and a few for
images, are scipy's own. The manual's "Coming from scipy" lists those.
"""

from typing import TYPE_CHECKING, Any

from jaxdsp._core.lazy import lazy_import
from jaxdsp._signal.chirp_z import CZT, ZoomFFT, czt, zoom_fft
from jaxdsp._signal.convolution import convolve, correlate, fftconvolve, oaconvolve
from jaxdsp._signal.convolution_2d import convolve2d, correlate2d
from jaxdsp._signal.design import bessel, butter, cheby1, cheby2, ellip, firwin, iirnotch, iirpeak
from jaxdsp._signal.extrema import argrelextrema, argrelmax, argrelmin
from jaxdsp._signal.filtering import (
    deconvolve,
    filtfilt,
    lfilter,
    lfilter_zi,
    lfiltic,
    sosfilt,
    sosfilt_zi,
    sosfiltfilt,
)
from jaxdsp._signal.fourier import envelope, hilbert, hilbert2, resample
from jaxdsp._signal.lomb_scargle import lombscargle
from jaxdsp._signal.peak_shapes import peak_prominences, peak_widths
from jaxdsp._signal.peaks import find_peaks
from jaxdsp._signal.power import coherence, csd, periodogram, welch
from jaxdsp._signal.rates import decimate, resample_poly, upfirdn
from jaxdsp._signal.responses import freqz, freqz_sos, group_delay
from jaxdsp._signal.scipy_names import SCIPY_NAMES, from_scipy
from jaxdsp._signal.smoothing.detrend import detrend
from jaxdsp._signal.smoothing.neighbourhoods import medfilt, medfilt2d, wiener
from jaxdsp._signal.smoothing.savgol import savgol_coeffs, savgol_filter
from jaxdsp._signal.smoothing.splines import cspline1d, cspline1d_eval, qspline1d, qspline1d_eval
from jaxdsp._signal.smoothing.symmetric import symiirorder1, symiirorder2
from jaxdsp._signal.smoothing.whittaker import whittaker_henderson
from jaxdsp._signal.systems import dlsim, lsim
from jaxdsp._signal.time_frequency import istft, spectrogram, stft
from jaxdsp._signal.vector_strength import vectorstrength

if TYPE_CHECKING:
    from jaxdsp._signal.short_time_fft import ShortTimeFFT

sosfreqz = freqz_sos

__all__ = [
    "CZT",
    "ShortTimeFFT",
    "ZoomFFT",
    "argrelextrema",
    "argrelmax",
    "argrelmin",
    "bessel",
    "butter",
    "cheby1",
    "cheby2",
    "coherence",
    "convolve",
    "convolve2d",
    "correlate",
    "correlate2d",
    "csd",
    "cspline1d",
    "cspline1d_eval",
    "czt",
    "decimate",
    "deconvolve",
    "detrend",
    "dlsim",
    "ellip",
    "envelope",
    "fftconvolve",
    "filtfilt",
    "find_peaks",
    "firwin",
    "freqz",
    "freqz_sos",
    "group_delay",
    "hilbert",
    "hilbert2",
    "iirnotch",
    "iirpeak",
    "istft",
    "lfilter",
    "lfilter_zi",
    "lfiltic",
    "lombscargle",
    "lsim",
    "medfilt",
    "medfilt2d",
    "oaconvolve",
    "peak_prominences",
    "peak_widths",
    "periodogram",
    "qspline1d",
    "qspline1d_eval",
    "resample",
    "resample_poly",
    "savgol_coeffs",
    "savgol_filter",
    "sosfilt",
    "sosfilt_zi",
    "sosfiltfilt",
    "sosfreqz",
    "spectrogram",
    "stft",
    "symiirorder1",
    "symiirorder2",
    "upfirdn",
    "vectorstrength",
    "welch",
    "whittaker_henderson",
    "wiener",
    "zoom_fft",
]
__all__ += SCIPY_NAMES


def __getattr__(name: str) -> Any:
    if name == "ShortTimeFFT":
        return lazy_import("jaxdsp._signal.short_time_fft").ShortTimeFFT
    return from_scipy(__name__, name)


def __dir__() -> list[str]:
    return __all__
