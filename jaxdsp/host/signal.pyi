# Written by `make stubs`.
from collections.abc import Callable, Sequence
from typing import Any, Literal, overload

import numpy as np
from scipy.signal import (
    BadCoefficients,
    StateSpace,
    TransferFunction,
    ZerosPolesGain,
    abcd_normalize,
    band_stop_obj,
    besselap,
    bilinear,
    bilinear_zpk,
    bode,
    buttap,
    buttord,
    cheb1ap,
    cheb1ord,
    cheb2ap,
    cheb2ord,
    check_COLA,
    check_NOLA,
    chirp,
    choose_conv_method,
    closest_STFT_dual_window,
    cont2discrete,
    correlation_lags,
    cspline2d,
    czt_points,
    dbode,
    dfreqresp,
    dimpulse,
    dlti,
    dstep,
    ellipap,
    ellipord,
    find_peaks_cwt,
    findfreqs,
    firls,
    firwin2,
    firwin_2d,
    freqresp,
    freqs,
    freqs_zpk,
    freqz_zpk,
    gammatone,
    gauss_spline,
    gausspulse,
    get_window,
    iircomb,
    iirdesign,
    iirfilter,
    impulse,
    invres,
    invresz,
    kaiser_atten,
    kaiser_beta,
    kaiserord,
    lp2bp,
    lp2bp_zpk,
    lp2bs,
    lp2bs_zpk,
    lp2hp,
    lp2hp_zpk,
    lp2lp,
    lp2lp_zpk,
    lti,
    max_len_seq,
    minimum_phase,
    normalize,
    order_filter,
    place_poles,
    qspline2d,
    remez,
    residue,
    residuez,
    sawtooth,
    sepfir2d,
    sos2tf,
    sos2zpk,
    spline_filter,
    square,
    ss2tf,
    ss2zpk,
    step,
    sweep_poly,
    tf2sos,
    tf2ss,
    tf2zpk,
    unique_roots,
    unit_impulse,
    windows,
    zpk2sos,
    zpk2ss,
    zpk2tf,
)

from jaxdsp._boundary import Signal
from jaxdsp._boundary.padded import HostKind, UnpaddedSignal, Weights
from jaxdsp._convolution.convolution import Mode
from jaxdsp._core.dtypes import Array, ArrayLike
from jaxdsp._core.windows import Window, WindowName
from jaxdsp._design.sections import Sections
from jaxdsp._filters.zero_phase import PadType
from jaxdsp._framing.extension import Continuation
from jaxdsp._resampling.scipy_style import Extension
from jaxdsp._signal.convolution import Axes, Method
from jaxdsp._signal.convolution_2d import Edges
from jaxdsp._signal.design import bessel, butter, cheby1, cheby2, ellip, firwin, iirnotch, iirpeak
from jaxdsp._signal.extrema import Ends
from jaxdsp._signal.filtering import lfilter_zi, lfiltic, sosfilt_zi
from jaxdsp._signal.fourier import Residual
from jaxdsp._signal.lomb_scargle import Normalize
from jaxdsp._signal.peaks import Condition
from jaxdsp._signal.responses import freqz, freqz_sos, group_delay
from jaxdsp._signal.responses import freqz_sos as sosfreqz
from jaxdsp._signal.smoothing.neighbourhoods import Sizes
from jaxdsp._signal.smoothing.savgol import SavgolMode, savgol_coeffs
from jaxdsp._signal.smoothing.whittaker import Smoothed
from jaxdsp._signal.time_frequency import Boundary, SpectrogramMode, StftScaling
from jaxdsp._spectral.segments import Average, Detrend, Scaling
from jaxdsp._spectral.trend import Trend

__all__ = [
    "CZT",
    "BadCoefficients",
    "ShortTimeFFT",
    "StateSpace",
    "TransferFunction",
    "ZerosPolesGain",
    "ZoomFFT",
    "abcd_normalize",
    "argrelextrema",
    "argrelmax",
    "argrelmin",
    "band_stop_obj",
    "bessel",
    "besselap",
    "bilinear",
    "bilinear_zpk",
    "bode",
    "buttap",
    "butter",
    "buttord",
    "cheb1ap",
    "cheb1ord",
    "cheb2ap",
    "cheb2ord",
    "cheby1",
    "cheby2",
    "check_COLA",
    "check_NOLA",
    "chirp",
    "choose_conv_method",
    "closest_STFT_dual_window",
    "coherence",
    "cont2discrete",
    "convolve",
    "convolve2d",
    "correlate",
    "correlate2d",
    "correlation_lags",
    "csd",
    "cspline1d",
    "cspline1d_eval",
    "cspline2d",
    "czt",
    "czt_points",
    "dbode",
    "decimate",
    "deconvolve",
    "detrend",
    "dfreqresp",
    "dimpulse",
    "dlsim",
    "dlti",
    "dstep",
    "ellip",
    "ellipap",
    "ellipord",
    "envelope",
    "fftconvolve",
    "filtfilt",
    "find_peaks",
    "find_peaks_cwt",
    "findfreqs",
    "firls",
    "firwin",
    "firwin2",
    "firwin_2d",
    "freqresp",
    "freqs",
    "freqs_zpk",
    "freqz",
    "freqz_sos",
    "freqz_zpk",
    "gammatone",
    "gauss_spline",
    "gausspulse",
    "get_window",
    "group_delay",
    "hilbert",
    "hilbert2",
    "iircomb",
    "iirdesign",
    "iirfilter",
    "iirnotch",
    "iirpeak",
    "impulse",
    "invres",
    "invresz",
    "istft",
    "kaiser_atten",
    "kaiser_beta",
    "kaiserord",
    "lfilter",
    "lfilter_zi",
    "lfiltic",
    "lombscargle",
    "lp2bp",
    "lp2bp_zpk",
    "lp2bs",
    "lp2bs_zpk",
    "lp2hp",
    "lp2hp_zpk",
    "lp2lp",
    "lp2lp_zpk",
    "lsim",
    "lti",
    "max_len_seq",
    "medfilt",
    "medfilt2d",
    "minimum_phase",
    "normalize",
    "oaconvolve",
    "order_filter",
    "peak_prominences",
    "peak_widths",
    "periodogram",
    "place_poles",
    "qspline1d",
    "qspline1d_eval",
    "qspline2d",
    "remez",
    "resample",
    "resample_poly",
    "residue",
    "residuez",
    "savgol_coeffs",
    "savgol_filter",
    "sawtooth",
    "sepfir2d",
    "sos2tf",
    "sos2zpk",
    "sosfilt",
    "sosfilt_zi",
    "sosfiltfilt",
    "sosfreqz",
    "spectrogram",
    "spline_filter",
    "square",
    "ss2tf",
    "ss2zpk",
    "step",
    "stft",
    "sweep_poly",
    "symiirorder1",
    "symiirorder2",
    "tf2sos",
    "tf2ss",
    "tf2zpk",
    "unique_roots",
    "unit_impulse",
    "upfirdn",
    "vectorstrength",
    "welch",
    "whittaker_henderson",
    "wiener",
    "windows",
    "zoom_fft",
    "zpk2sos",
    "zpk2ss",
    "zpk2tf",
]
CZT: Any
ShortTimeFFT: Any
ZoomFFT: Any

def argrelextrema(
    data: Signal,
    comparator: Callable[[Any, Any], Any],
    axis: int = 0,
    order: int = 1,
    mode: Ends = "clip",
    *,
    size: int | None = None,
    threads: int = 1,
) -> tuple[Any, ...]: ...
def argrelmax(
    data: Signal,
    axis: int = 0,
    order: int = 1,
    mode: Ends = "clip",
    *,
    size: int | None = None,
    threads: int = 1,
) -> tuple[Any, ...]: ...
def argrelmin(
    data: Signal,
    axis: int = 0,
    order: int = 1,
    mode: Ends = "clip",
    *,
    size: int | None = None,
    threads: int = 1,
) -> tuple[Any, ...]: ...
def coherence(
    x: Signal,
    y: Signal,
    fs: float = 1.0,
    window: Window = "hann_periodic",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Detrend = "constant",
    axis: int = -1,
    *,
    threads: int = 1,
) -> tuple[np.ndarray, np.ndarray]: ...
def convolve(
    in1: HostKind | ArrayLike,
    in2: HostKind | ArrayLike,
    mode: Mode = "full",
    method: Method = "auto",
    *,
    threads: int = 1,
) -> HostKind: ...
def convolve2d(
    in1: HostKind | ArrayLike,
    in2: ArrayLike,
    mode: Mode = "full",
    boundary: Edges = "fill",
    fillvalue: ArrayLike = 0,
    *,
    threads: int = 1,
) -> HostKind: ...
def correlate(
    in1: HostKind | ArrayLike,
    in2: HostKind | ArrayLike,
    mode: Mode = "full",
    method: Method = "auto",
    *,
    threads: int = 1,
) -> HostKind: ...
def correlate2d(
    in1: HostKind | ArrayLike,
    in2: ArrayLike,
    mode: Mode = "full",
    boundary: Edges = "fill",
    fillvalue: ArrayLike = 0,
    *,
    threads: int = 1,
) -> HostKind: ...
def csd(
    x: Signal,
    y: Signal,
    fs: float = 1.0,
    window: Window = "hann_periodic",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Detrend = "constant",
    return_onesided: bool = True,
    scaling: Scaling = "density",
    axis: int = -1,
    average: Average = "mean",
    *,
    threads: int = 1,
) -> tuple[np.ndarray, np.ndarray]: ...
def cspline1d(
    signal: HostKind | ArrayLike, lamb: ArrayLike = 0.0, *, threads: int = 1
) -> HostKind: ...
def cspline1d_eval(
    cj: Signal, newx: ArrayLike, dx: float = 1.0, x0: float = 0, *, threads: int = 1
) -> np.ndarray: ...
def czt(
    x: Signal,
    m: int | None = None,
    w: complex | None = None,
    a: complex = 1 + 0j,
    *,
    axis: int = -1,
    threads: int = 1,
) -> np.ndarray: ...
def decimate(
    x: HostKind | ArrayLike,
    q: int,
    n: int | None = None,
    ftype: Literal["iir", "fir"] | Any = "iir",
    axis: int = -1,
    zero_phase: bool = True,
    *,
    threads: int = 1,
) -> HostKind: ...
def deconvolve(
    signal: HostKind | ArrayLike, divisor: ArrayLike, *, threads: int = 1
) -> tuple[HostKind, HostKind]: ...
def detrend(
    data: HostKind | ArrayLike,
    axis: int = -1,
    type: Literal[Trend, "l", "c"] = "linear",
    bp: ArrayLike | int = 0,
    overwrite_data: bool = False,
    *,
    threads: int = 1,
) -> HostKind: ...
def dlsim(
    system: Any,
    u: UnpaddedSignal,
    t: ArrayLike | None = None,
    x0: ArrayLike | None = None,
    *,
    threads: int = 1,
) -> tuple[Any, ...]: ...
def envelope(
    z: Signal,
    bp_in: tuple[int | None, int | None] = (1, None),
    *,
    n_out: int | None = None,
    squared: bool = False,
    residual: Residual = "lowpass",
    axis: int = -1,
    threads: int = 1,
) -> np.ndarray | Any: ...
def fftconvolve(
    in1: HostKind | ArrayLike,
    in2: HostKind | ArrayLike,
    mode: Mode = "full",
    axes: Axes = None,
    *,
    threads: int = 1,
) -> HostKind: ...
def filtfilt(
    b: ArrayLike,
    a: ArrayLike,
    x: HostKind | ArrayLike,
    axis: int = -1,
    padtype: PadType = "odd",
    padlen: int | None = None,
    method: Literal["pad", "gust"] = "pad",
    irlen: int | None = None,
    *,
    threads: int = 1,
) -> HostKind: ...
def find_peaks(
    x: Signal,
    height: Condition = None,
    threshold: Condition = None,
    distance: float | None = None,
    prominence: Condition = None,
    width: Condition = None,
    wlen: float | None = None,
    rel_height: float = 0.5,
    plateau_size: Condition = None,
    *,
    size: int | None = None,
    threads: int = 1,
) -> tuple[Any, dict[str, Any]]: ...
def hilbert(
    x: HostKind | ArrayLike, N: int | None = None, axis: int = -1, *, threads: int = 1
) -> HostKind: ...
def hilbert2(
    x: HostKind | ArrayLike,
    N: int | Sequence[int] | None = None,
    axes: Sequence[int] = (-2, -1),
    *,
    threads: int = 1,
) -> HostKind: ...
def istft(
    Zxx: HostKind | ArrayLike,
    fs: float = 1.0,
    window: Window = "hann_periodic",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    input_onesided: bool = True,
    boundary: bool = True,
    time_axis: int = -1,
    freq_axis: int = -2,
    scaling: StftScaling = "spectrum",
    *,
    threads: int = 1,
) -> tuple[np.ndarray, HostKind]: ...
@overload
def lfilter(
    b: ArrayLike,
    a: ArrayLike,
    x: HostKind | ArrayLike,
    axis: int = ...,
    zi: None = None,
    *,
    threads: int = 1,
) -> HostKind: ...
@overload
def lfilter(
    b: ArrayLike,
    a: ArrayLike,
    x: HostKind | ArrayLike,
    axis: int = ...,
    zi: ArrayLike = ...,
    *,
    threads: int = 1,
) -> tuple[HostKind, np.ndarray]: ...
def lombscargle(
    x: Signal,
    y: Signal,
    freqs: ArrayLike,
    *,
    precenter: bool = False,
    normalize: Normalize = False,
    weights: Signal | None = None,
    floating_mean: bool = False,
    threads: int = 1,
) -> np.ndarray: ...
def lsim(
    system: Any,
    U: UnpaddedSignal | None,
    T: UnpaddedSignal,
    X0: ArrayLike | None = None,
    interp: bool = True,
    *,
    threads: int = 1,
) -> tuple[Any, ...]: ...
def medfilt(
    volume: HostKind | ArrayLike, kernel_size: Sizes = None, *, threads: int = 1
) -> HostKind: ...
def medfilt2d(
    input: HostKind | ArrayLike, kernel_size: Sizes = 3, *, threads: int = 1
) -> HostKind: ...
def oaconvolve(
    in1: HostKind | ArrayLike,
    in2: HostKind | ArrayLike,
    mode: Mode = "full",
    axes: Axes = None,
    *,
    threads: int = 1,
) -> HostKind: ...
def peak_prominences(
    x: Signal, peaks: Signal, wlen: float | None = None, *, threads: int = 1
) -> tuple[Any, Any, Any]: ...
def peak_widths(
    x: Signal,
    peaks: Signal,
    rel_height: float = 0.5,
    prominence_data: tuple[Any, Any, Any] | None = None,
    wlen: float | None = None,
    *,
    threads: int = 1,
) -> tuple[Any, Any, Any, Any]: ...
def periodogram(
    x: Signal,
    fs: float = 1.0,
    window: Window = "boxcar",
    nfft: int | None = None,
    detrend: Detrend = "constant",
    return_onesided: bool = True,
    scaling: Scaling = "density",
    axis: int = -1,
    *,
    threads: int = 1,
) -> tuple[np.ndarray, np.ndarray]: ...
def qspline1d(signal: HostKind | ArrayLike, lamb: float = 0.0, *, threads: int = 1) -> HostKind: ...
def qspline1d_eval(
    cj: Signal, newx: ArrayLike, dx: float = 1.0, x0: float = 0, *, threads: int = 1
) -> np.ndarray: ...
@overload
def resample(
    x: HostKind | ArrayLike,
    num: int,
    t: None = None,
    axis: int = ...,
    window: Window | None = ...,
    domain: Literal["time", "freq"] = ...,
    *,
    threads: int = 1,
) -> HostKind: ...
@overload
def resample(
    x: HostKind | ArrayLike,
    num: int,
    t: ArrayLike,
    axis: int = ...,
    window: Window | None = ...,
    domain: Literal["time", "freq"] = ...,
    *,
    threads: int = 1,
) -> tuple[HostKind, np.ndarray]: ...
def resample_poly(
    x: HostKind | ArrayLike,
    up: int,
    down: int,
    axis: int = 0,
    window: WindowName | ArrayLike = ("kaiser", 5.0),
    padtype: Extension = "constant",
    cval: complex | None = None,
    *,
    threads: int = 1,
) -> HostKind: ...
def savgol_filter(
    x: HostKind | ArrayLike,
    window_length: int,
    polyorder: int,
    deriv: int = 0,
    delta: float = 1.0,
    axis: int = -1,
    mode: SavgolMode = "interp",
    cval: float = 0.0,
    *,
    threads: int = 1,
) -> HostKind: ...
@overload
def sosfilt(
    sos: Sections | ArrayLike,
    x: HostKind | ArrayLike,
    axis: int = ...,
    zi: None = None,
    *,
    threads: int = 1,
) -> HostKind: ...
@overload
def sosfilt(
    sos: Sections | ArrayLike,
    x: HostKind | ArrayLike,
    axis: int = ...,
    zi: ArrayLike = ...,
    *,
    threads: int = 1,
) -> tuple[HostKind, np.ndarray]: ...
def sosfiltfilt(
    sos: Sections | ArrayLike,
    x: HostKind | ArrayLike,
    axis: int = -1,
    padtype: PadType = "odd",
    padlen: int | None = None,
    *,
    threads: int = 1,
) -> HostKind: ...
def spectrogram(
    x: HostKind | ArrayLike,
    fs: float = 1.0,
    window: Window = ("tukey_periodic", 0.25),
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Detrend = "constant",
    return_onesided: bool = True,
    scaling: Scaling = "density",
    axis: int = -1,
    mode: SpectrogramMode = "psd",
    *,
    threads: int = 1,
) -> tuple[np.ndarray, np.ndarray, HostKind]: ...
def stft(
    x: HostKind | ArrayLike,
    fs: float = 1.0,
    window: Window = "hann_periodic",
    nperseg: int | None = 256,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Detrend = False,
    return_onesided: bool = True,
    boundary: Boundary = "zeros",
    padded: bool = True,
    axis: int = -1,
    scaling: StftScaling = "spectrum",
    *,
    threads: int = 1,
) -> tuple[np.ndarray, np.ndarray, HostKind]: ...
def symiirorder1(
    signal: HostKind | ArrayLike,
    c0: ArrayLike,
    z1: ArrayLike,
    precision: float = -1.0,
    *,
    threads: int = 1,
) -> HostKind: ...
def symiirorder2(
    input: HostKind | ArrayLike,
    r: ArrayLike,
    omega: ArrayLike,
    precision: float = -1.0,
    *,
    threads: int = 1,
) -> HostKind: ...
def upfirdn(
    h: ArrayLike,
    x: HostKind | ArrayLike,
    up: int = 1,
    down: int = 1,
    axis: int = -1,
    mode: Continuation = "constant",
    cval: complex = 0,
    *,
    threads: int = 1,
) -> HostKind: ...
def vectorstrength(
    events: Signal, period: ArrayLike, *, threads: int = 1
) -> tuple[Array, np.ndarray]: ...
def welch(
    x: Signal,
    fs: float = 1.0,
    window: Window = "hann_periodic",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Detrend = "constant",
    return_onesided: bool = True,
    scaling: Scaling = "density",
    axis: int = -1,
    average: Average = "mean",
    *,
    threads: int = 1,
) -> tuple[np.ndarray, np.ndarray]: ...
def whittaker_henderson(
    signal: Signal,
    *,
    lamb: Literal["reml"] | ArrayLike = "reml",
    order: int = 2,
    weights: Weights | None = None,
    threads: int = 1,
) -> Smoothed: ...
def wiener(
    im: HostKind | ArrayLike,
    mysize: Sizes = None,
    noise: ArrayLike | None = None,
    *,
    threads: int = 1,
) -> HostKind: ...
def zoom_fft(
    x: Signal,
    fn: ArrayLike,
    m: int | None = None,
    *,
    fs: float = 2,
    endpoint: bool = False,
    axis: int = -1,
    threads: int = 1,
) -> np.ndarray: ...
