# Written by `make reference`.
import math
from typing import Literal, Unpack, overload

import numpy as np

from jaxdsp import design
from jaxdsp._analysis.onset import OnsetOptions
from jaxdsp._convolution.convolution import Method, Mode
from jaxdsp._core.dtypes import ArrayLike
from jaxdsp._core.extension import PadMode
from jaxdsp._core.padded import HostKind, Padded, Signal
from jaxdsp._core.windows import Window, WindowName
from jaxdsp._design.response import freqz, freqz_sos, group_delay
from jaxdsp._design.sections import Sections
from jaxdsp._design.steady_state import lfilter_zi, sosfilt_zi
from jaxdsp._effects.rate import Bounds
from jaxdsp._filters.time_varying import SvfMode
from jaxdsp._filters.zero_phase import PadType
from jaxdsp._presets.kaldi import FbankOptions, WindowType
from jaxdsp._resampling.kaiser import QualityName
from jaxdsp._resampling.scipy_style import Extension
from jaxdsp._spectral.cosine import Norm
from jaxdsp._spectral.decibels import _AMIN, _TOP_DB, Axes, Reference
from jaxdsp._spectral.features import DeltaMode, MfccOptions
from jaxdsp._spectral.mel import MelNorm, mel_filters
from jaxdsp._spectral.segments import Average, Detrend, Scaling
from jaxdsp._spectral.stft import StftOptions
from jaxdsp.host import augment, fft, losses, signal

__all__ = [
    "allpass_biquad",
    "allpole",
    "amplitude_to_db",
    "augment",
    "band_biquad",
    "bandpass_biquad",
    "bandreject_biquad",
    "bass_biquad",
    "biquad",
    "chroma_stft",
    "cmvn",
    "compressor",
    "conv1d",
    "convolve",
    "correlate",
    "cqt",
    "db_to_amplitude",
    "db_to_power",
    "decimate",
    "deemph_biquad",
    "deemphasis",
    "delta",
    "design",
    "envelope",
    "equalizer_biquad",
    "fft",
    "fftconvolve",
    "filtfilt",
    "frame",
    "freqz",
    "freqz_sos",
    "griffinlim",
    "group_delay",
    "hifigan",
    "highpass_biquad",
    "hilbert",
    "hpss",
    "hpss_spectrogram",
    "istft",
    "kaldi_fbank",
    "kaldi_mfcc",
    "lfilter",
    "lfilter_zi",
    "linear_recurrence",
    "losses",
    "loudness",
    "lowpass_biquad",
    "lpc",
    "mel_filters",
    "melspectrogram",
    "mfcc",
    "momentary_loudness",
    "mu_compress",
    "mu_expand",
    "nemo",
    "normalize_loudness",
    "onset_strength",
    "overlap_add",
    "pcen",
    "phase_vocoder",
    "pitch_shift",
    "power_to_db",
    "preemphasis",
    "resample",
    "resample_poly",
    "riaa_biquad",
    "rms",
    "short_term_loudness",
    "signal",
    "sosfilt",
    "sosfilt_zi",
    "sosfiltfilt",
    "spectral_bandwidth",
    "spectral_centroid",
    "spectral_flatness",
    "spectral_rolloff",
    "spectrogram",
    "speed",
    "stft",
    "svf",
    "time_stretch",
    "treble_biquad",
    "trim",
    "true_peak",
    "welch",
    "whisper",
    "yin",
    "zero_crossing_rate",
]

def allpass_biquad(
    x: HostKind | ArrayLike,
    sample_rate: float,
    central_freq: ArrayLike,
    Q: ArrayLike = 0.707,
    *,
    threads: int = 1,
) -> HostKind: ...
@overload
def allpole(
    a: Signal, x: HostKind | ArrayLike, *, zi: None = None, threads: int = 1
) -> HostKind: ...
@overload
def allpole(
    a: Signal, x: HostKind | ArrayLike, *, zi: ArrayLike, threads: int = 1
) -> tuple[HostKind, np.ndarray]: ...
def amplitude_to_db(
    S: HostKind | ArrayLike,
    *,
    ref: Reference = 1.0,
    amin: float = 1e-05,
    top_db: float | None = _TOP_DB,
    axes: Axes = "auto",
    threads: int = 1,
) -> HostKind: ...
def band_biquad(
    x: HostKind | ArrayLike,
    sample_rate: float,
    central_freq: ArrayLike,
    Q: ArrayLike = 0.707,
    noise: bool = False,
    *,
    threads: int = 1,
) -> HostKind: ...
def bandpass_biquad(
    x: HostKind | ArrayLike,
    sample_rate: float,
    central_freq: ArrayLike,
    Q: ArrayLike = 0.707,
    const_skirt_gain: bool = False,
    *,
    threads: int = 1,
) -> HostKind: ...
def bandreject_biquad(
    x: HostKind | ArrayLike,
    sample_rate: float,
    central_freq: ArrayLike,
    Q: ArrayLike = 0.707,
    *,
    threads: int = 1,
) -> HostKind: ...
def bass_biquad(
    x: HostKind | ArrayLike,
    sample_rate: float,
    gain: ArrayLike,
    central_freq: ArrayLike = 100.0,
    Q: ArrayLike = 0.707,
    *,
    threads: int = 1,
) -> HostKind: ...
def biquad(
    x: HostKind | ArrayLike,
    b0: ArrayLike,
    b1: ArrayLike,
    b2: ArrayLike,
    a0: ArrayLike,
    a1: ArrayLike,
    a2: ArrayLike,
    *,
    threads: int = 1,
) -> HostKind: ...
def chroma_stft(
    x: HostKind | ArrayLike,
    sample_rate: float,
    n_fft: int = 2048,
    hop_length: int = 512,
    *,
    n_chroma: int = 12,
    tuning: ArrayLike | None = None,
    norm: float | None = math.inf,
    ctroct: float = 5.0,
    octwidth: float | None = 2.0,
    base_c: bool = True,
    threads: int = 1,
    **stft_options: Unpack[StftOptions],
) -> HostKind: ...
def cmvn(
    x: HostKind | ArrayLike,
    *,
    variance: bool = True,
    ddof: int = 0,
    eps: float = 1e-05,
    threads: int = 1,
) -> HostKind: ...
def compressor(
    x: HostKind | ArrayLike,
    sample_rate: float,
    *,
    threshold: ArrayLike = -20.0,
    ratio: ArrayLike = 4.0,
    attack: ArrayLike = 0.005,
    release: ArrayLike = 0.05,
    knee: ArrayLike = 6.0,
    makeup: ArrayLike = 0.0,
    threads: int = 1,
) -> HostKind: ...
def conv1d(
    x: HostKind | ArrayLike,
    kernels: Signal,
    *,
    stride: int = 1,
    padding: Literal["valid", "same", "causal"] | int = "valid",
    threads: int = 1,
) -> HostKind: ...
def convolve(
    x: HostKind | ArrayLike,
    h: HostKind | ArrayLike,
    mode: Mode = "full",
    method: Method = "auto",
    *,
    threads: int = 1,
) -> HostKind: ...
def correlate(
    x: HostKind | ArrayLike,
    h: HostKind | ArrayLike,
    mode: Mode = "full",
    method: Method = "auto",
    *,
    threads: int = 1,
) -> HostKind: ...
def cqt(
    x: HostKind | ArrayLike,
    sample_rate: float,
    hop_length: int = 512,
    *,
    fmin: float | None = None,
    n_bins: int = 84,
    bins_per_octave: int = 12,
    tuning: float = 0.0,
    filter_scale: float = 1.0,
    norm: float | None = 1,
    sparsity: float = 0.01,
    window: WindowName = "hann",
    scale: bool = True,
    pad_mode: PadMode = "constant",
    threads: int = 1,
) -> HostKind: ...
def db_to_amplitude(
    S_db: HostKind | ArrayLike, *, ref: ArrayLike = 1.0, threads: int = 1
) -> HostKind: ...
def db_to_power(
    S_db: HostKind | ArrayLike, *, ref: ArrayLike = 1.0, threads: int = 1
) -> HostKind: ...
def decimate(
    x: HostKind | ArrayLike,
    q: int,
    n: int | None = None,
    ftype: Literal["iir", "fir"] = "iir",
    *,
    zero_phase: bool = True,
    threads: int = 1,
) -> HostKind: ...
def deemph_biquad(x: HostKind | ArrayLike, sample_rate: int, *, threads: int = 1) -> HostKind: ...
@overload
def deemphasis(
    x: HostKind | ArrayLike,
    *,
    coef: ArrayLike = ...,
    zi: ArrayLike | None = ...,
    return_zf: Literal[False] = ...,
    threads: int = 1,
) -> HostKind: ...
@overload
def deemphasis(
    x: HostKind | ArrayLike,
    *,
    coef: ArrayLike = ...,
    zi: ArrayLike | None = ...,
    return_zf: Literal[True],
    threads: int = 1,
) -> tuple[HostKind, np.ndarray]: ...
def delta(
    data: HostKind | ArrayLike,
    *,
    width: int = 9,
    order: int = 1,
    mode: DeltaMode = "interp",
    threads: int = 1,
) -> HostKind: ...
def envelope(
    x: HostKind | ArrayLike,
    sample_rate: float,
    *,
    attack: ArrayLike = 0.005,
    release: ArrayLike = 0.05,
    threads: int = 1,
) -> HostKind: ...
def equalizer_biquad(
    x: HostKind | ArrayLike,
    sample_rate: float,
    center_freq: ArrayLike,
    gain: ArrayLike,
    Q: ArrayLike = 0.707,
    *,
    threads: int = 1,
) -> HostKind: ...
def fftconvolve(
    x: HostKind | ArrayLike, h: HostKind | ArrayLike, mode: Mode = "full", *, threads: int = 1
) -> HostKind: ...
def filtfilt(
    b: ArrayLike,
    a: ArrayLike,
    x: HostKind | ArrayLike,
    *,
    padtype: PadType = "odd",
    padlen: int | None = None,
    threads: int = 1,
) -> HostKind: ...
def frame(
    x: HostKind | ArrayLike, frame_length: int, hop_length: int, *, threads: int = 1
) -> HostKind: ...
def griffinlim(
    S: HostKind | ArrayLike,
    n_fft: int | None = None,
    hop_length: int | None = None,
    *,
    n_iter: int = 32,
    momentum: float = 0.99,
    key: int | np.random.Generator | None = None,
    win_length: int | None = None,
    window: Window = "hann",
    center: bool = True,
    pad_mode: PadMode = "constant",
    length: int | None = None,
    threads: int = 1,
) -> HostKind: ...
def hifigan(
    x: HostKind | ArrayLike,
    sample_rate: float = 22050,
    *,
    n_fft: int = 1024,
    hop_length: int = 256,
    win_length: int | None = None,
    n_mels: int = 80,
    fmin: float = 0.0,
    fmax: float | None = 8000.0,
    threads: int = 1,
) -> HostKind: ...
def highpass_biquad(
    x: HostKind | ArrayLike,
    sample_rate: float,
    cutoff_freq: ArrayLike,
    Q: ArrayLike = 0.707,
    *,
    threads: int = 1,
) -> HostKind: ...
def hilbert(x: HostKind | ArrayLike, N: int | None = None, *, threads: int = 1) -> HostKind: ...
def hpss(
    x: HostKind | ArrayLike,
    n_fft: int = 2048,
    hop_length: int | None = None,
    *,
    kernel_size: int | tuple[int, int] = 31,
    power: float = 2.0,
    margin: float | tuple[float, float] = 1.0,
    win_length: int | None = None,
    window: Window = "hann",
    center: bool = True,
    pad_mode: PadMode = "constant",
    threads: int = 1,
) -> tuple[HostKind, HostKind]: ...
def hpss_spectrogram(
    S: HostKind | ArrayLike,
    *,
    kernel_size: int | tuple[int, int] = 31,
    power: float = 2.0,
    margin: float | tuple[float, float] = 1.0,
    mask: bool = False,
    threads: int = 1,
) -> tuple[HostKind, HostKind]: ...
def istft(
    X: HostKind | ArrayLike,
    n_fft: int | None = None,
    hop_length: int | None = None,
    *,
    win_length: int | None = None,
    window: Window = "hann",
    center: bool = True,
    length: ArrayLike | None = None,
    onesided: bool = True,
    threads: int = 1,
) -> HostKind: ...
def kaldi_fbank(
    x: HostKind | ArrayLike,
    sample_rate: float = 16000,
    *,
    num_mel_bins: int = 23,
    snip_edges: bool = True,
    use_energy: bool = False,
    dither: float = 0.0,
    key: int | np.random.Generator | None = None,
    input_scale: float = 32768.0,
    frame_length: float = 25.0,
    frame_shift: float = 10.0,
    low_freq: float = 20.0,
    high_freq: float = 0.0,
    preemphasis_coefficient: float = 0.97,
    remove_dc_offset: bool = True,
    window_type: WindowType = "povey",
    round_to_power_of_two: bool = True,
    energy_floor: float = 0.0,
    threads: int = 1,
) -> HostKind: ...
def kaldi_mfcc(
    x: HostKind | ArrayLike,
    sample_rate: float = 16000,
    *,
    num_ceps: int = 13,
    cepstral_lifter: float = 22.0,
    use_energy: bool = True,
    dither: float = 0.0,
    key: int | np.random.Generator | None = None,
    input_scale: float = 32768.0,
    threads: int = 1,
    **fbank_options: Unpack[FbankOptions],
) -> HostKind: ...
@overload
def lfilter(
    b: ArrayLike, a: ArrayLike, x: HostKind | ArrayLike, *, zi: None = None, threads: int = 1
) -> HostKind: ...
@overload
def lfilter(
    b: ArrayLike, a: ArrayLike, x: HostKind | ArrayLike, *, zi: ArrayLike, threads: int = 1
) -> tuple[HostKind, np.ndarray]: ...
@overload
def linear_recurrence(
    a: Signal, x: HostKind | ArrayLike, *, zi: None = None, threads: int = 1
) -> HostKind: ...
@overload
def linear_recurrence(
    a: Signal, x: HostKind | ArrayLike, *, zi: ArrayLike, threads: int = 1
) -> tuple[HostKind, np.ndarray]: ...
def loudness(
    x: Signal, sample_rate: float, *, channel_weights: ArrayLike | None = None, threads: int = 1
) -> np.ndarray: ...
def lowpass_biquad(
    x: HostKind | ArrayLike,
    sample_rate: float,
    cutoff_freq: ArrayLike,
    Q: ArrayLike = 0.707,
    *,
    threads: int = 1,
) -> HostKind: ...
def lpc(x: Signal, *, order: int, threads: int = 1) -> np.ndarray: ...
def melspectrogram(
    x: HostKind | ArrayLike,
    sample_rate: float,
    n_fft: int = 2048,
    hop_length: int | None = None,
    *,
    n_mels: int = 128,
    fmin: float = 0.0,
    fmax: float | None = None,
    htk: bool = False,
    norm: MelNorm = "slaney",
    filters: Signal | None = None,
    power: float = 2.0,
    win_length: int | None = None,
    window: Window = "hann",
    center: bool = True,
    pad_mode: PadMode = "constant",
    threads: int = 1,
) -> HostKind: ...
def mfcc(
    x: HostKind | ArrayLike,
    sample_rate: float,
    n_fft: int = 2048,
    hop_length: int | None = None,
    *,
    n_mfcc: int = 20,
    dct_type: int = 2,
    norm: Norm = "ortho",
    lifter: float = 0,
    mel_norm: MelNorm = "slaney",
    top_db: float | None = 80.0,
    threads: int = 1,
    **mel_options: Unpack[MfccOptions],
) -> HostKind: ...
def momentary_loudness(
    x: HostKind | ArrayLike,
    sample_rate: float,
    *,
    channel_weights: ArrayLike | None = None,
    threads: int = 1,
) -> HostKind: ...
def mu_compress(
    x: HostKind | ArrayLike, *, mu: int = 255, quantize: bool = True, threads: int = 1
) -> HostKind: ...
def mu_expand(
    x: HostKind | ArrayLike, *, mu: int = 255, quantize: bool = True, threads: int = 1
) -> HostKind: ...
def nemo(
    x: HostKind | ArrayLike,
    sample_rate: float = 16000,
    *,
    n_fft: int = 512,
    hop_length: int = 160,
    win_length: int = 400,
    n_mels: int = 80,
    preemphasis: float = 0.97,
    normalize: bool = True,
    threads: int = 1,
) -> HostKind: ...
def normalize_loudness(
    x: HostKind | ArrayLike,
    sample_rate: float,
    target: ArrayLike = -23.0,
    *,
    max_true_peak: float | None = None,
    channel_weights: ArrayLike | None = None,
    threads: int = 1,
) -> HostKind: ...
def onset_strength(
    x: HostKind | ArrayLike,
    sample_rate: float,
    n_fft: int = 2048,
    hop_length: int = 512,
    *,
    lag: int = 1,
    max_size: int = 1,
    detrend: bool = False,
    center: bool = True,
    threads: int = 1,
    **mel_options: Unpack[OnsetOptions],
) -> HostKind: ...
def overlap_add(frames: HostKind | ArrayLike, hop_length: int, *, threads: int = 1) -> HostKind: ...
def pcen(
    S: HostKind | ArrayLike,
    sample_rate: float = 22050,
    hop_length: int = 512,
    *,
    gain: ArrayLike = 0.98,
    bias: ArrayLike = 2.0,
    power: ArrayLike = 0.5,
    time_constant: ArrayLike = 0.4,
    eps: float = 1e-06,
    b: ArrayLike | None = None,
    threads: int = 1,
) -> HostKind: ...
@overload
def phase_vocoder(
    X: HostKind | ArrayLike, rate: ArrayLike, *, bounds: None = None, threads: int = 1
) -> HostKind: ...
@overload
def phase_vocoder(
    X: Signal, rate: ArrayLike, *, bounds: tuple[float, float], threads: int = 1
) -> Padded: ...
def pitch_shift(
    x: HostKind | ArrayLike,
    sample_rate: float,
    n_steps: ArrayLike,
    *,
    bounds: Bounds = None,
    bins_per_octave: int = 12,
    n_fft: int = 2048,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Window = "hann",
    center: bool = True,
    pad_mode: PadMode = "constant",
    threads: int = 1,
) -> HostKind: ...
def power_to_db(
    S: HostKind | ArrayLike,
    *,
    ref: Reference = 1.0,
    amin: float = _AMIN,
    top_db: float | None = _TOP_DB,
    axes: Axes = "auto",
    threads: int = 1,
) -> HostKind: ...
@overload
def preemphasis(
    x: HostKind | ArrayLike,
    *,
    coef: ArrayLike = ...,
    zi: ArrayLike | None = ...,
    return_zf: Literal[False] = ...,
    threads: int = 1,
) -> HostKind: ...
@overload
def preemphasis(
    x: HostKind | ArrayLike,
    *,
    coef: ArrayLike = ...,
    zi: ArrayLike | None = ...,
    return_zf: Literal[True],
    threads: int = 1,
) -> tuple[HostKind, np.ndarray]: ...
def resample(
    x: HostKind | ArrayLike,
    orig_sr: float,
    target_sr: float,
    *,
    quality: QualityName = "high",
    threads: int = 1,
) -> HostKind: ...
def resample_poly(
    x: HostKind | ArrayLike,
    up: int,
    down: int,
    *,
    window: WindowName | ArrayLike = ("kaiser", 5.0),
    padtype: Extension = "constant",
    cval: complex | None = None,
    threads: int = 1,
) -> HostKind: ...
def riaa_biquad(x: HostKind | ArrayLike, sample_rate: int, *, threads: int = 1) -> HostKind: ...
def rms(
    x: HostKind | ArrayLike,
    frame_length: int = 2048,
    hop_length: int = 512,
    *,
    center: bool = True,
    pad_mode: PadMode = "constant",
    threads: int = 1,
) -> HostKind: ...
def short_term_loudness(
    x: HostKind | ArrayLike,
    sample_rate: float,
    *,
    channel_weights: ArrayLike | None = None,
    threads: int = 1,
) -> HostKind: ...
@overload
def sosfilt(
    sos: Sections | ArrayLike, x: HostKind | ArrayLike, *, zi: None = None, threads: int = 1
) -> HostKind: ...
@overload
def sosfilt(
    sos: Sections | ArrayLike, x: HostKind | ArrayLike, *, zi: ArrayLike, threads: int = 1
) -> tuple[HostKind, np.ndarray]: ...
def sosfiltfilt(
    sos: Sections | ArrayLike,
    x: HostKind | ArrayLike,
    *,
    padtype: PadType = "odd",
    padlen: int | None = None,
    threads: int = 1,
) -> HostKind: ...
def spectral_bandwidth(
    x: HostKind | ArrayLike,
    sample_rate: float,
    n_fft: int = 2048,
    hop_length: int = 512,
    *,
    p: float = 2.0,
    norm: bool = True,
    threads: int = 1,
    **stft_options: Unpack[StftOptions],
) -> HostKind: ...
def spectral_centroid(
    x: HostKind | ArrayLike,
    sample_rate: float,
    n_fft: int = 2048,
    hop_length: int = 512,
    *,
    threads: int = 1,
    **stft_options: Unpack[StftOptions],
) -> HostKind: ...
def spectral_flatness(
    x: HostKind | ArrayLike,
    n_fft: int = 2048,
    hop_length: int = 512,
    *,
    amin: float = 1e-10,
    power: float = 2.0,
    threads: int = 1,
    **stft_options: Unpack[StftOptions],
) -> HostKind: ...
def spectral_rolloff(
    x: HostKind | ArrayLike,
    sample_rate: float,
    n_fft: int = 2048,
    hop_length: int = 512,
    *,
    roll_percent: float = 0.85,
    threads: int = 1,
    **stft_options: Unpack[StftOptions],
) -> HostKind: ...
def spectrogram(
    x: HostKind | ArrayLike,
    n_fft: int = 2048,
    hop_length: int | None = None,
    *,
    power: float = 2.0,
    win_length: int | None = None,
    window: Window = "hann",
    center: bool = True,
    pad_mode: PadMode = "constant",
    threads: int = 1,
) -> HostKind: ...
@overload
def speed(
    x: HostKind | ArrayLike, factor: ArrayLike, *, bounds: None = None, threads: int = 1
) -> HostKind: ...
@overload
def speed(
    x: Signal, factor: ArrayLike, *, bounds: tuple[float, float], threads: int = 1
) -> Padded: ...
def stft(
    x: HostKind | ArrayLike,
    n_fft: int = 2048,
    hop_length: int | None = None,
    *,
    win_length: int | None = None,
    window: Window = "hann",
    center: bool = True,
    pad_mode: PadMode = "constant",
    threads: int = 1,
) -> HostKind: ...
def svf(
    x: HostKind | ArrayLike,
    sample_rate: float,
    cutoff_freq: Signal,
    Q: Signal = 0.707,
    *,
    mode: SvfMode = "lowpass",
    threads: int = 1,
) -> HostKind: ...
@overload
def time_stretch(
    x: HostKind | ArrayLike,
    rate: ArrayLike,
    *,
    bounds: None = None,
    n_fft: int = ...,
    hop_length: int | None = ...,
    win_length: int | None = ...,
    window: Window = ...,
    center: bool = ...,
    pad_mode: PadMode = ...,
    threads: int = 1,
) -> HostKind: ...
@overload
def time_stretch(
    x: Signal,
    rate: ArrayLike,
    *,
    bounds: tuple[float, float],
    n_fft: int = ...,
    hop_length: int | None = ...,
    win_length: int | None = ...,
    window: Window = ...,
    center: bool = ...,
    pad_mode: PadMode = ...,
    threads: int = 1,
) -> Padded: ...
def treble_biquad(
    x: HostKind | ArrayLike,
    sample_rate: float,
    gain: ArrayLike,
    central_freq: ArrayLike = 3000.0,
    Q: ArrayLike = 0.707,
    *,
    threads: int = 1,
) -> HostKind: ...
@overload
def trim(
    x: Signal,
    *,
    top_db: float = ...,
    ref: float | None = ...,
    frame_length: int = ...,
    hop_length: int = ...,
    channels: bool = ...,
    return_index: Literal[False] = ...,
    threads: int = 1,
) -> Padded: ...
@overload
def trim(
    x: Signal,
    *,
    top_db: float = ...,
    ref: float | None = ...,
    frame_length: int = ...,
    hop_length: int = ...,
    channels: bool = ...,
    return_index: Literal[True],
    threads: int = 1,
) -> tuple[Padded, np.ndarray]: ...
def true_peak(x: Signal, sample_rate: float, *, threads: int = 1) -> np.ndarray: ...
def welch(
    x: Signal,
    fs: float = 1.0,
    window: Window = "hann",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Detrend = "constant",
    *,
    scaling: Scaling = "density",
    average: Average = "mean",
    threads: int = 1,
) -> tuple[np.ndarray, np.ndarray]: ...
def whisper(
    x: HostKind | ArrayLike, *, n_mels: int = 80, pad_to: int | None = None, threads: int = 1
) -> HostKind: ...
def yin(
    x: HostKind | ArrayLike,
    sample_rate: float,
    frame_length: int = 2048,
    hop_length: int | None = None,
    *,
    fmin: float,
    fmax: float,
    trough_threshold: float = 0.1,
    center: bool = True,
    pad_mode: PadMode = "constant",
    threads: int = 1,
) -> HostKind: ...
def zero_crossing_rate(
    x: HostKind | ArrayLike,
    frame_length: int = 2048,
    hop_length: int = 512,
    *,
    center: bool = True,
    threshold: float = 1e-10,
    threads: int = 1,
) -> HostKind: ...
