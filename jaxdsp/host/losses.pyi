# Written by `make stubs`.
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from jaxdsp._boundary import Signal

__all__ = ["multi_resolution_stft", "multi_scale_mel", "permutation_invariant", "si_sdr"]

def multi_resolution_stft(
    estimate: Signal,
    target: Signal,
    *,
    fft_sizes: Sequence[int] = (1024, 2048, 512),
    hop_sizes: Sequence[int] = (120, 240, 50),
    win_lengths: Sequence[int] = (600, 1200, 240),
    w_sc: float = 1.0,
    w_log_mag: float = 1.0,
    eps: float = 1e-08,
    threads: int = 1,
) -> np.ndarray: ...
def multi_scale_mel(
    estimate: Signal,
    target: Signal,
    sample_rate: float,
    *,
    win_lengths: Sequence[int] = (32, 64, 128, 256, 512, 1024, 2048),
    n_mels: Sequence[int] = (5, 10, 20, 40, 80, 160, 320),
    eps: float = 1e-05,
    threads: int = 1,
) -> np.ndarray: ...
def permutation_invariant(
    loss: Callable[[Any, Any], Any], estimates: Signal, targets: Signal, *, threads: int = 1
) -> tuple[np.ndarray, np.ndarray]: ...
def si_sdr(
    estimate: Signal,
    target: Signal,
    *,
    zero_mean: bool = True,
    eps: float = 1e-08,
    threads: int = 1,
) -> np.ndarray: ...
