# Written by `make reference`.
from typing import overload

import numpy as np

from jaxdsp._core.dtypes import ArrayLike
from jaxdsp._core.extension import PadMode
from jaxdsp._core.padded import Padded, Signal
from jaxdsp._core.windows import Window
from jaxdsp._design.sections import Sections
from jaxdsp._presets.kaldi import WindowType
from jaxdsp._resampling.kaiser import QualityName
from jaxdsp._spectral.mel import MelNorm

__all__ = ["kaldi_fbank", "melspectrogram", "resample", "sosfilt", "spectrogram", "whisper"]

@overload
def kaldi_fbank(
    x: ArrayLike,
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
) -> np.ndarray: ...
@overload
def kaldi_fbank(
    x: Padded,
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
) -> Padded: ...
@overload
def melspectrogram(
    x: ArrayLike,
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
) -> np.ndarray: ...
@overload
def melspectrogram(
    x: Padded,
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
) -> Padded: ...
@overload
def resample(
    x: ArrayLike, orig_sr: int, target_sr: int, *, quality: QualityName = "high", threads: int = 1
) -> np.ndarray: ...
@overload
def resample(
    x: Padded, orig_sr: int, target_sr: int, *, quality: QualityName = "high", threads: int = 1
) -> Padded: ...
@overload
def sosfilt(
    sos: Sections | ArrayLike, x: ArrayLike, *, zi: None = None, threads: int = 1
) -> np.ndarray: ...
@overload
def sosfilt(
    sos: Sections | ArrayLike, x: Padded, *, zi: None = None, threads: int = 1
) -> Padded: ...
@overload
def sosfilt(
    sos: Sections | ArrayLike, x: ArrayLike, *, zi: ArrayLike, threads: int = 1
) -> tuple[np.ndarray, np.ndarray]: ...
@overload
def sosfilt(
    sos: Sections | ArrayLike, x: Padded, *, zi: ArrayLike, threads: int = 1
) -> tuple[Padded, np.ndarray]: ...
@overload
def spectrogram(
    x: ArrayLike,
    n_fft: int = 2048,
    hop_length: int | None = None,
    *,
    power: float = 2.0,
    win_length: int | None = None,
    window: Window = "hann",
    center: bool = True,
    pad_mode: PadMode = "constant",
    threads: int = 1,
) -> np.ndarray: ...
@overload
def spectrogram(
    x: Padded,
    n_fft: int = 2048,
    hop_length: int | None = None,
    *,
    power: float = 2.0,
    win_length: int | None = None,
    window: Window = "hann",
    center: bool = True,
    pad_mode: PadMode = "constant",
    threads: int = 1,
) -> Padded: ...
@overload
def whisper(
    x: ArrayLike, *, n_mels: int = 80, pad_to: int | None = None, threads: int = 1
) -> np.ndarray: ...
@overload
def whisper(
    x: Padded, *, n_mels: int = 80, pad_to: int | None = None, threads: int = 1
) -> Padded: ...
