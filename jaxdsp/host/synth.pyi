# Written by `make stubs`.
import numpy as np

from jaxdsp._boundary.padded import HostKind
from jaxdsp._core.dtypes import ArrayLike

__all__ = ["filtered_noise", "harmonic", "oscillators"]

def filtered_noise(
    key: int | np.random.Generator,
    magnitudes: HostKind | ArrayLike,
    hop_length: int,
    *,
    threads: int = 1,
) -> HostKind: ...
def harmonic(
    f0: HostKind | ArrayLike,
    amplitudes: HostKind | ArrayLike,
    sample_rate: float,
    *,
    threads: int = 1,
) -> HostKind: ...
def oscillators(
    frequencies: HostKind | ArrayLike,
    amplitudes: HostKind | ArrayLike,
    sample_rate: float,
    *,
    threads: int = 1,
) -> HostKind: ...
