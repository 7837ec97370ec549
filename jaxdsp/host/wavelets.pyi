# Written by `make stubs`.
from collections.abc import Sequence
from typing import Any

import numpy as np

from jaxdsp._boundary.padded import HostKind
from jaxdsp._core.dtypes import ArrayLike
from jaxdsp._wavelets.discrete import Extension

__all__ = ["cwt", "wavedec", "waverec"]

def cwt(
    x: HostKind | ArrayLike,
    scales: ArrayLike,
    wavelet: Any,
    sampling_period: float = 1.0,
    *,
    precision: int = 12,
    threads: int = 1,
) -> tuple[HostKind, np.ndarray]: ...
def wavedec(
    x: HostKind | ArrayLike,
    wavelet: Any,
    *,
    mode: Extension = "symmetric",
    level: int | None = None,
    threads: int = 1,
) -> list[HostKind]: ...
def waverec(
    coeffs: Sequence[HostKind] | Sequence[ArrayLike | None],
    wavelet: Any,
    *,
    mode: Extension = "symmetric",
    threads: int = 1,
) -> HostKind: ...
