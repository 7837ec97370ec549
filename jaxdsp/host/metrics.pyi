# Written by `make stubs`.
import numpy as np

from jaxdsp._boundary import Signal

__all__ = ["sdr", "si_sdr", "stoi"]

def sdr(
    estimate: Signal, target: Signal, *, filter_length: int = 512, threads: int = 1
) -> np.ndarray: ...
def si_sdr(
    estimate: Signal,
    target: Signal,
    *,
    zero_mean: bool = True,
    eps: float = 1e-08,
    threads: int = 1,
) -> np.ndarray: ...
def stoi(
    estimate: Signal,
    target: Signal,
    sample_rate: float,
    *,
    extended: bool = False,
    threads: int = 1,
) -> np.ndarray: ...
