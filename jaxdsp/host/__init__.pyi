# Written by `make stubs`.
import math
from collections.abc import Callable
from typing import Any, Literal, Unpack, overload

import numpy as np
from scipy.signal import get_window

from jaxdsp import design
from jaxdsp._analysis.events import Units
from jaxdsp._analysis.onset import _N_FFT, OnsetOptions
from jaxdsp._analysis.rhythm import _MAX_TEMPO, _SECONDS, _STD_BPM
from jaxdsp._analysis.weighting import Layout
from jaxdsp._boundary import Padded, Signal
from jaxdsp._boundary.padded import HostKind, Weights
from jaxdsp._convolution.convolution import Method, Mode
from jaxdsp._core.dtypes import ArrayLike
from jaxdsp._core.windows import Window, WindowName
from jaxdsp._design.response import freqz, freqz_sos, group_delay
from jaxdsp._design.sections import Sections
from jaxdsp._design.steady_state import lfilter_zi, sosfilt_zi
from jaxdsp._effects.rate import Bounds
from jaxdsp._filters.time_varying import SvfMode
from jaxdsp._filters.zero_phase import PadType
from jaxdsp._framing.extension import PadMode
from jaxdsp._framing.framing import Center
from jaxdsp._ops.resample.kaiser import QualityName
from jaxdsp._presets.kaldi import FbankOptions, WindowType
from jaxdsp._resampling.scipy_style import Extension
from jaxdsp._spectral.cosine import Norm
from jaxdsp._spectral.decibels import _AMIN, _TOP_DB, Axes, Reference
from jaxdsp._spectral.features import DeltaMode, MfccOptions
from jaxdsp._spectral.mdct import LappedWindow
from jaxdsp._spectral.mel import MelNorm, mel_filters
from jaxdsp._spectral.segments import Average, Detrend, Scaling
from jaxdsp._spectral.stft import StftOptions
from jaxdsp._spectral.trend import Trend
from jaxdsp._spectral.units import (
    fft_frequencies,
    frames_to_time,
    hz_to_mel,
    hz_to_midi,
    mel_frequencies,
    mel_to_hz,
    midi_to_hz,
    time_to_frames,
)
from jaxdsp.host import (
    augment,
    fft,
    losses,
    metrics,
    room,
    sequence,
    signal,
    spatial,
    stream,
    synth,
    wavelets,
)

__all__ = [
    "allpass_biquad",
    "allpole",
    "amplitude_to_db",
    "ast",
    "augment",
    "band_biquad",
    "bandpass_biquad",
    "bandreject_biquad",
    "bass_biquad",
    "beat_track",
    "biquad",
    "chroma_cens",
    "chroma_cqt",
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
    "delay_line",
    "delta",
    "design",
    "envelope",
    "equalizer_biquad",
    "fft",
    "fft_frequencies",
    "fftconvolve",
    "filtfilt",
    "frame",
    "frames_to_time",
    "freqz",
    "freqz_sos",
    "get_window",
    "griffinlim",
    "group_delay",
    "hifigan",
    "highpass_biquad",
    "hilbert",
    "hpss",
    "hpss_spectrogram",
    "hz_to_mel",
    "hz_to_midi",
    "icqt",
    "imdct",
    "ipqmf",
    "istft",
    "kaldi_fbank",
    "kaldi_mfcc",
    "lfilter",
    "lfilter_zi",
    "limiter",
    "linear_recurrence",
    "losses",
    "loudness",
    "loudness_range",
    "lowpass_biquad",
    "lpc",
    "mdct",
    "mel_filters",
    "mel_frequencies",
    "mel_to_hz",
    "mel_to_stft",
    "melspectrogram",
    "metrics",
    "mfcc",
    "midi_to_hz",
    "momentary_loudness",
    "mu_compress",
    "mu_expand",
    "multitaper",
    "nemo",
    "normalize_loudness",
    "onset_detect",
    "onset_strength",
    "overlap_add",
    "pcen",
    "phase_vocoder",
    "pitch_shift",
    "power_to_db",
    "pqmf",
    "preemphasis",
    "pyin",
    "reassigned_spectrogram",
    "resample",
    "resample_poly",
    "riaa_biquad",
    "rms",
    "room",
    "seamless_m4t",
    "sequence",
    "short_term_loudness",
    "signal",
    "sosfilt",
    "sosfilt_zi",
    "sosfiltfilt",
    "spatial",
    "spectral_bandwidth",
    "spectral_centroid",
    "spectral_contrast",
    "spectral_flatness",
    "spectral_rolloff",
    "spectrogram",
    "speecht5",
    "speed",
    "split",
    "stft",
    "stream",
    "svf",
    "synth",
    "tempo",
    "tempogram",
    "tf_logmel",
    "time_stretch",
    "time_to_frames",
    "tonnetz",
    "treble_biquad",
    "trim",
    "true_peak",
    "wav2vec2",
    "wavelets",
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
    a: Weights, x: HostKind | ArrayLike, *, zi: None = None, threads: int = 1
) -> HostKind: ...
@overload
def allpole(
    a: Weights, x: HostKind | ArrayLike, *, zi: ArrayLike, threads: int = 1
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
def ast(
    x: HostKind | ArrayLike,
    *,
    n_mels: int = 128,
    max_length: int | None = 1024,
    mean: float = -4.2677393,
    std: float = 4.5689974,
    normalize: bool = True,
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
def beat_track(
    x: Signal | None = None,
    sample_rate: float | None = None,
    hop_length: int = 512,
    *,
    onset_envelope: Signal | None = None,
    start_bpm: float = 120.0,
    tightness: float = 100.0,
    trim: bool = True,
    bpm: ArrayLike | None = None,
    prior: Any = None,
    units: Units = "frames",
    threads: int = 1,
) -> tuple[np.ndarray, Padded]: ...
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
def chroma_cens(
    x: HostKind | ArrayLike | None = None,
    sample_rate: float | None = None,
    hop_length: int = 512,
    *,
    C: HostKind | ArrayLike | None = None,
    fmin: float | None = None,
    tuning: float | None = None,
    n_chroma: int = 12,
    n_octaves: int = 7,
    bins_per_octave: int | None = 36,
    norm: float | None = 2,
    win_len_smooth: int | None = 41,
    smoothing_window: Window = "hann",
    threads: int = 1,
) -> HostKind: ...
def chroma_cqt(
    x: HostKind | ArrayLike | None = None,
    sample_rate: float | None = None,
    hop_length: int = 512,
    *,
    C: HostKind | ArrayLike | None = None,
    fmin: float | None = None,
    norm: float | None = math.inf,
    threshold: float | None = 0.0,
    tuning: float | None = None,
    n_chroma: int = 12,
    n_octaves: int = 7,
    bins_per_octave: int | None = 36,
    threads: int = 1,
) -> HostKind: ...
def chroma_stft(
    x: HostKind | ArrayLike | None = None,
    sample_rate: float | None = None,
    n_fft: int = 2048,
    hop_length: int = 512,
    *,
    S: HostKind | ArrayLike | None = None,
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
    window: int | None = None,
    center: bool = False,
    min_window: int | None = None,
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
    dilation: int = 1,
    groups: int = 1,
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
def delay_line(
    x: HostKind | ArrayLike, delay: Signal, *, max_delay: float, threads: int = 1
) -> HostKind: ...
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
    center: Center = True,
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
def icqt(
    C: HostKind | ArrayLike,
    sample_rate: float,
    hop_length: int = 512,
    *,
    fmin: float | None = None,
    bins_per_octave: int = 12,
    tuning: float = 0.0,
    filter_scale: float = 1.0,
    norm: float | None = 1,
    sparsity: float = 0.01,
    window: WindowName = "hann",
    scale: bool = True,
    length: int | None = None,
    threads: int = 1,
) -> HostKind: ...
def imdct(
    X: HostKind | ArrayLike,
    *,
    length: int | None = None,
    window: LappedWindow = "sine",
    threads: int = 1,
) -> HostKind: ...
def ipqmf(
    X: HostKind | ArrayLike,
    *,
    length: int | None = None,
    taps: int | None = None,
    cutoff: float | None = None,
    beta: float = 9.0,
    threads: int = 1,
) -> HostKind: ...
def istft(
    X: HostKind | ArrayLike,
    n_fft: int | None = None,
    hop_length: int | None = None,
    *,
    win_length: int | None = None,
    window: Window = "hann",
    center: Center = True,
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
def limiter(
    x: HostKind | ArrayLike,
    sample_rate: float,
    *,
    ceiling: ArrayLike = -1.0,
    lookahead: float = 0.005,
    release: ArrayLike = 0.05,
    channels: bool = False,
    threads: int = 1,
) -> HostKind: ...
@overload
def linear_recurrence(
    a: Weights, x: HostKind | ArrayLike, *, zi: None = None, threads: int = 1
) -> HostKind: ...
@overload
def linear_recurrence(
    a: Signal, x: HostKind | ArrayLike, *, zi: ArrayLike, threads: int = 1
) -> tuple[HostKind, np.ndarray]: ...
def loudness(
    x: Signal,
    sample_rate: float,
    *,
    channel_weights: ArrayLike | None = None,
    layout: Layout | None = None,
    threads: int = 1,
) -> np.ndarray: ...
def loudness_range(
    x: Signal,
    sample_rate: float,
    *,
    channel_weights: ArrayLike | None = None,
    layout: Layout | None = None,
    threads: int = 1,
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
def mdct(
    x: HostKind | ArrayLike, frame_length: int, *, window: LappedWindow = "sine", threads: int = 1
) -> HostKind: ...
def mel_to_stft(
    M: HostKind | ArrayLike,
    sample_rate: float,
    n_fft: int = 2048,
    *,
    power: float = 2.0,
    fmin: float = 0.0,
    fmax: float | None = None,
    htk: bool = False,
    norm: MelNorm = "slaney",
    n_iter: int = 64,
    threads: int = 1,
) -> HostKind: ...
def melspectrogram(
    x: HostKind | ArrayLike | None = None,
    sample_rate: float | None = None,
    n_fft: int = 2048,
    hop_length: int | None = None,
    *,
    S: HostKind | ArrayLike | None = None,
    n_mels: int = 128,
    fmin: float = 0.0,
    fmax: float | None = None,
    htk: bool = False,
    norm: MelNorm = "slaney",
    filters: Signal | None = None,
    power: float = 2.0,
    win_length: int | None = None,
    window: Window = "hann",
    center: Center = True,
    pad_mode: PadMode = "constant",
    threads: int = 1,
) -> HostKind: ...
def mfcc(
    x: HostKind | ArrayLike | None = None,
    sample_rate: float | None = None,
    n_fft: int = 2048,
    hop_length: int | None = None,
    *,
    S: HostKind | ArrayLike | None = None,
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
    hop_length: int | None = None,
    channel_weights: ArrayLike | None = None,
    layout: Layout | None = None,
    threads: int = 1,
) -> HostKind: ...
def mu_compress(
    x: HostKind | ArrayLike, *, mu: int = 255, quantize: bool = True, threads: int = 1
) -> HostKind: ...
def mu_expand(
    x: HostKind | ArrayLike, *, mu: int = 255, quantize: bool = True, threads: int = 1
) -> HostKind: ...
def multitaper(
    x: Signal,
    fs: float,
    *,
    NW: float = 4.0,
    n_tapers: int | None = None,
    nperseg: int | None = None,
    nfft: int | None = None,
    detrend: Trend | None = "constant",
    threads: int = 1,
) -> tuple[np.ndarray, np.ndarray]: ...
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
    layout: Layout | None = None,
    threads: int = 1,
) -> HostKind: ...
def onset_detect(
    x: Signal | None = None,
    sample_rate: float | None = None,
    hop_length: int = 512,
    *,
    onset_envelope: Signal | None = None,
    backtrack: bool = False,
    units: Units = "frames",
    normalize: bool = True,
    pre_max: float | None = None,
    post_max: float | None = None,
    pre_avg: float | None = None,
    post_avg: float | None = None,
    delta: float = 0.07,
    wait: float | None = None,
    threads: int = 1,
) -> Padded: ...
def onset_strength(
    x: HostKind | ArrayLike | None = None,
    sample_rate: float | None = None,
    n_fft: int = _N_FFT,
    hop_length: int = 512,
    *,
    S: HostKind | ArrayLike | None = None,
    lag: int = 1,
    max_size: int = 1,
    detrend: bool = False,
    center: bool = True,
    aggregate: Callable[..., Any] | None = None,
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
    X: HostKind | ArrayLike,
    rate: ArrayLike,
    *,
    bounds: None = None,
    phase_lock: bool = ...,
    threads: int = 1,
) -> HostKind: ...
@overload
def phase_vocoder(
    X: Signal,
    rate: ArrayLike,
    *,
    bounds: tuple[float, float],
    phase_lock: bool = ...,
    threads: int = 1,
) -> Padded: ...
def pitch_shift(
    x: HostKind | ArrayLike,
    sample_rate: float,
    n_steps: ArrayLike,
    *,
    bounds: Bounds = None,
    phase_lock: bool = True,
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
def pqmf(
    x: HostKind | ArrayLike,
    bands: int,
    *,
    taps: int | None = None,
    cutoff: float | None = None,
    beta: float = 9.0,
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
def pyin(
    x: HostKind | ArrayLike,
    sample_rate: float,
    frame_length: int = 2048,
    hop_length: int | None = None,
    *,
    fmin: float,
    fmax: float,
    n_thresholds: int = 100,
    beta_parameters: tuple[float, float] = (2, 18),
    boltzmann_parameter: float = 2,
    resolution: float = 0.1,
    max_transition_rate: float = 35.92,
    switch_prob: float = 0.01,
    no_trough_prob: float = 0.01,
    fill_na: float | None = math.nan,
    center: bool = True,
    pad_mode: PadMode = "constant",
    transition_min_prob: float | None = 0.0001,
    threads: int = 1,
) -> tuple[HostKind, HostKind, HostKind]: ...
def reassigned_spectrogram(
    x: HostKind | ArrayLike,
    sample_rate: float,
    n_fft: int = 2048,
    hop_length: int | None = None,
    *,
    reassign_frequencies: bool = True,
    reassign_times: bool = True,
    ref_power: float = 1e-06,
    fill_nan: bool = False,
    clip: bool = True,
    threads: int = 1,
    **stft_options: Unpack[StftOptions],
) -> tuple[HostKind, HostKind, HostKind]: ...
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
    x: HostKind | ArrayLike | None = None,
    frame_length: int = 2048,
    hop_length: int = 512,
    *,
    S: HostKind | ArrayLike | None = None,
    center: bool = True,
    pad_mode: PadMode = "constant",
    threads: int = 1,
) -> HostKind: ...
def seamless_m4t(
    x: HostKind | ArrayLike,
    *,
    n_mels: int = 80,
    stride: int = 2,
    normalize: bool = True,
    threads: int = 1,
) -> HostKind: ...
def short_term_loudness(
    x: HostKind | ArrayLike,
    sample_rate: float,
    *,
    hop_length: int | None = None,
    channel_weights: ArrayLike | None = None,
    layout: Layout | None = None,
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
    x: HostKind | ArrayLike | None = None,
    sample_rate: float | None = None,
    n_fft: int = 2048,
    hop_length: int = 512,
    *,
    S: HostKind | ArrayLike | None = None,
    p: float = 2.0,
    norm: bool = True,
    threads: int = 1,
    **stft_options: Unpack[StftOptions],
) -> HostKind: ...
def spectral_centroid(
    x: HostKind | ArrayLike | None = None,
    sample_rate: float | None = None,
    n_fft: int = 2048,
    hop_length: int = 512,
    *,
    S: HostKind | ArrayLike | None = None,
    threads: int = 1,
    **stft_options: Unpack[StftOptions],
) -> HostKind: ...
def spectral_contrast(
    x: HostKind | ArrayLike | None = None,
    sample_rate: float | None = None,
    n_fft: int = 2048,
    hop_length: int = 512,
    *,
    S: HostKind | ArrayLike | None = None,
    fmin: float = 200.0,
    n_bands: int = 6,
    quantile: float = 0.02,
    top_db: float | None = 80.0,
    linear: bool = False,
    threads: int = 1,
    **stft_options: Unpack[StftOptions],
) -> HostKind: ...
def spectral_flatness(
    x: HostKind | ArrayLike | None = None,
    n_fft: int = 2048,
    hop_length: int = 512,
    *,
    S: HostKind | ArrayLike | None = None,
    amin: float = 1e-10,
    power: float = 2.0,
    threads: int = 1,
    **stft_options: Unpack[StftOptions],
) -> HostKind: ...
def spectral_rolloff(
    x: HostKind | ArrayLike | None = None,
    sample_rate: float | None = None,
    n_fft: int = 2048,
    hop_length: int = 512,
    *,
    S: HostKind | ArrayLike | None = None,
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
    center: Center = True,
    pad_mode: PadMode = "constant",
    threads: int = 1,
) -> HostKind: ...
def speecht5(
    x: HostKind | ArrayLike,
    *,
    n_mels: int = 80,
    fmin: float = 80.0,
    fmax: float = 7600.0,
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
def split(
    x: Signal,
    *,
    top_db: float = 60.0,
    ref: float | None = None,
    frame_length: int = 2048,
    hop_length: int = 512,
    channels: bool = False,
    threads: int = 1,
) -> Padded: ...
def stft(
    x: HostKind | ArrayLike,
    n_fft: int = 2048,
    hop_length: int | None = None,
    *,
    win_length: int | None = None,
    window: Window = "hann",
    center: Center = True,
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
def tempo(
    x: Signal | None = None,
    sample_rate: float | None = None,
    hop_length: int = 512,
    *,
    onset_envelope: Signal | None = None,
    start_bpm: float = 120.0,
    std_bpm: float = _STD_BPM,
    ac_size: float = _SECONDS,
    max_tempo: float | None = _MAX_TEMPO,
    prior: Any = None,
    threads: int = 1,
) -> np.ndarray: ...
def tempogram(
    x: HostKind | ArrayLike | None = None,
    sample_rate: float | None = None,
    hop_length: int = 512,
    *,
    onset_envelope: HostKind | ArrayLike | None = None,
    win_length: int = 384,
    center: bool = True,
    window: Window = "hann",
    norm: float | None = math.inf,
    threads: int = 1,
) -> HostKind: ...
def tf_logmel(
    x: HostKind | ArrayLike,
    sample_rate: float = 16000,
    *,
    frame_length: int = 400,
    frame_step: int = 160,
    fft_length: int | None = None,
    num_mel_bins: int = 64,
    lower_edge_hertz: float = 125.0,
    upper_edge_hertz: float = 7500.0,
    power: float = 1.0,
    log_offset: float = 0.001,
    pad_end: bool = False,
    threads: int = 1,
) -> HostKind: ...
@overload
def time_stretch(
    x: HostKind | ArrayLike,
    rate: ArrayLike,
    *,
    bounds: None = None,
    phase_lock: bool = ...,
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
    phase_lock: bool = ...,
    n_fft: int = ...,
    hop_length: int | None = ...,
    win_length: int | None = ...,
    window: Window = ...,
    center: bool = ...,
    pad_mode: PadMode = ...,
    threads: int = 1,
) -> Padded: ...
def tonnetz(
    x: HostKind | ArrayLike | None = None,
    sample_rate: float | None = None,
    hop_length: int = 512,
    *,
    chroma: HostKind | ArrayLike | None = None,
    tuning: float | None = None,
    threads: int = 1,
) -> HostKind: ...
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
def wav2vec2(x: HostKind | ArrayLike, *, threads: int = 1) -> HostKind: ...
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
@overload
def whisper(
    x: HostKind | ArrayLike,
    *,
    n_mels: int = ...,
    pad_to: int | None = ...,
    return_attention_mask: Literal[False] = ...,
    threads: int = 1,
) -> HostKind: ...
@overload
def whisper(
    x: HostKind | ArrayLike,
    *,
    n_mels: int = ...,
    pad_to: int | None = ...,
    return_attention_mask: Literal[True],
    threads: int = 1,
) -> tuple[HostKind, np.ndarray]: ...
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
