# Written by `make stubs`.
import numpy as np

from jaxdsp._boundary import Signal
from jaxdsp._boundary.padded import HostKind, UnpaddedSignal, Weights
from jaxdsp._core.dtypes import ArrayLike

__all__ = ["beamform", "covariance", "gcc_phat", "mvdr", "wpe"]

def beamform(weights: ArrayLike, X: HostKind | ArrayLike, *, threads: int = 1) -> HostKind: ...
def covariance(X: Signal, mask: Weights | None = None, *, threads: int = 1) -> np.ndarray: ...
def gcc_phat(
    x: Signal, y: Signal, *, max_lag: int, n_fft: int | None = None, threads: int = 1
) -> np.ndarray: ...
def mvdr(
    target_covariance: UnpaddedSignal,
    noise_covariance: UnpaddedSignal,
    *,
    reference: int = 0,
    loading: float = 1e-07,
    threads: int = 1,
) -> np.ndarray: ...
def wpe(
    X: HostKind | ArrayLike,
    *,
    taps: int = 10,
    delay: int = 3,
    iterations: int = 3,
    threads: int = 1,
) -> HostKind: ...
