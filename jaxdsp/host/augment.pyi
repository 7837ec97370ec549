# Written by `make stubs`.
from collections.abc import Collection, Sequence
from typing import Literal

import numpy as np

from jaxdsp._augmenting.draws import Range
from jaxdsp._boundary import Padded, Signal
from jaxdsp._boundary.padded import HostKind
from jaxdsp._core.dtypes import ArrayLike

__all__ = [
    "add_noise",
    "equalize",
    "gain",
    "pitch_shift",
    "reverb",
    "room",
    "spec_augment",
    "speed",
]

def add_noise(
    key: int | np.random.Generator,
    x: HostKind | ArrayLike,
    snr_db: Range = (5.0, 20.0),
    *,
    noise: Signal | None = None,
    p: float = 1.0,
    channels: bool = False,
    threads: int = 1,
) -> HostKind: ...
def equalize(
    key: int | np.random.Generator,
    x: HostKind | ArrayLike,
    sample_rate: float,
    gain_db: Range = (-6.0, 6.0),
    *,
    bands: int = 5,
    Q: Range = (0.7, 2.0),
    fmin: float = 60.0,
    fmax: float | None = None,
    p: float = 1.0,
    channels: bool = False,
    threads: int = 1,
) -> HostKind: ...
def gain(
    key: int | np.random.Generator,
    x: HostKind | ArrayLike,
    gain_db: Range = (-6.0, 6.0),
    *,
    p: float = 1.0,
    channels: bool = False,
    threads: int = 1,
) -> HostKind: ...
def pitch_shift(
    key: int | np.random.Generator,
    x: HostKind | ArrayLike,
    sample_rate: float,
    n_steps: Range = (-2.0, 2.0),
    *,
    phase_lock: bool = True,
    n_fft: int = 2048,
    hop_length: int | None = None,
    p: float = 1.0,
    channels: bool = False,
    threads: int = 1,
) -> HostKind: ...
def reverb(
    key: int | np.random.Generator,
    x: HostKind | ArrayLike,
    sample_rate: float,
    rt60: Range = (0.2, 0.8),
    *,
    drr_db: Range = (0.0, 10.0),
    impulse_responses: Signal | None = None,
    p: float = 1.0,
    channels: bool = False,
    threads: int = 1,
) -> HostKind: ...
def room(
    key: int | np.random.Generator,
    x: HostKind | ArrayLike,
    sample_rate: float,
    rt60: Range = (0.2, 0.6),
    *,
    size: Sequence[Range] = ((3.0, 10.0), (3.0, 8.0), (2.5, 4.0)),
    distance: Range = (0.5, 3.0),
    microphones: ArrayLike | None = None,
    sources: bool = False,
    p: float = 1.0,
    channels: bool = False,
    threads: int = 1,
) -> HostKind: ...
def spec_augment(
    key: int | np.random.Generator,
    S: HostKind | ArrayLike,
    *,
    freq_masks: int = 2,
    freq_width: int = 27,
    time_masks: int = 2,
    time_width: int = 100,
    time_fraction: float = 0.2,
    fill: float | Literal["mean"] = "mean",
    p: float = 1.0,
    channels: bool = False,
    threads: int = 1,
) -> HostKind: ...
def speed(
    key: int | np.random.Generator,
    x: Signal,
    factor: Range | Collection[float] = (0.9, 1.1),
    *,
    p: float = 1.0,
    channels: bool = False,
    threads: int = 1,
) -> Padded: ...
