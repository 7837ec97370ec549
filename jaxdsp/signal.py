"""`scipy.signal` for JAX: its names, arguments, defaults, axes and values.

Each function takes what [scipy's](https://docs.scipy.org/doc/scipy/reference/signal.html) does, so
only what is added or differs is said here. All work under `jit`, `vmap` and `grad`, and take a
`Padded` when time is last.

Each answers in kind. Given only NumPy arrays, lists and numbers, it gives writable NumPy arrays in
scipy's types and precision. Given a JAX array or a tracer, it gives JAX's arrays, which are single
precision unless x64 is on. Frequencies and times always come as NumPy arrays.

Names that need no signal and no gradient, such as `windows`, `remez`, `buttord` and `tf2sos`, are
scipy's own. [Coming from scipy](scipy.md) lists those, and the ones that are missing.
"""

from typing import TYPE_CHECKING, Any

from jaxdsp._core.lazy import lazy_import
from jaxdsp._signal.chirp_z import czt, zoom_fft
from jaxdsp._signal.convolution import convolve, correlate, fftconvolve, oaconvolve
from jaxdsp._signal.design import bessel, butter, cheby1, cheby2, ellip, firwin, iirnotch, iirpeak
from jaxdsp._signal.filtering import (
    filtfilt,
    lfilter,
    lfilter_zi,
    lfiltic,
    sosfilt,
    sosfilt_zi,
    sosfiltfilt,
)
from jaxdsp._signal.fourier import envelope, hilbert, resample
from jaxdsp._signal.lomb_scargle import lombscargle
from jaxdsp._signal.peak_shapes import peak_prominences, peak_widths
from jaxdsp._signal.peaks import find_peaks
from jaxdsp._signal.power import coherence, csd, periodogram, welch
from jaxdsp._signal.rates import decimate, resample_poly, upfirdn
from jaxdsp._signal.responses import freqz, freqz_sos, group_delay
from jaxdsp._signal.scipy_names import SCIPY_NAMES, from_scipy
from jaxdsp._signal.smoothing import detrend, medfilt, savgol_coeffs, savgol_filter
from jaxdsp._signal.systems import dlsim
from jaxdsp._signal.time_frequency import istft, spectrogram, stft

if TYPE_CHECKING:
    from jaxdsp._signal.short_time_fft import ShortTimeFFT

sosfreqz = freqz_sos

__all__ = [
    "ShortTimeFFT",
    "bessel",
    "butter",
    "cheby1",
    "cheby2",
    "coherence",
    "convolve",
    "correlate",
    "csd",
    "czt",
    "decimate",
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
    "iirnotch",
    "iirpeak",
    "istft",
    "lfilter",
    "lfilter_zi",
    "lfiltic",
    "lombscargle",
    "medfilt",
    "oaconvolve",
    "peak_prominences",
    "peak_widths",
    "periodogram",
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
    "upfirdn",
    "welch",
    "zoom_fft",
]
__all__ += SCIPY_NAMES


def __getattr__(name: str) -> Any:
    if name == "ShortTimeFFT":
        return lazy_import("jaxdsp._signal.short_time_fft").ShortTimeFFT
    return from_scipy(__name__, name)


def __dir__() -> list[str]:
    return __all__
