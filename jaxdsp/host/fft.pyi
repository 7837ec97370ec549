# Written by `make stubs`.

from jaxdsp._boundary.padded import HostKind
from jaxdsp._core.dtypes import ArrayLike
from jaxdsp._spectral.cosine import Norm
from jaxdsp.fft import next_fast_len

__all__ = ["dct", "fft", "idct", "ifft", "irfft", "next_fast_len", "rfft"]

def dct(
    x: HostKind | ArrayLike,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    *,
    threads: int = 1,
) -> HostKind: ...
def fft(
    x: HostKind | ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    *,
    threads: int = 1,
) -> HostKind: ...
def idct(
    x: HostKind | ArrayLike,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    *,
    threads: int = 1,
) -> HostKind: ...
def ifft(
    x: HostKind | ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    *,
    threads: int = 1,
) -> HostKind: ...
def irfft(
    x: HostKind | ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    *,
    threads: int = 1,
) -> HostKind: ...
def rfft(
    x: HostKind | ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    *,
    threads: int = 1,
) -> HostKind: ...
