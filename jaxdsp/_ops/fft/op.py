"""The kernel, its shapes and its derivative rules."""

import math
from collections.abc import Sequence
from typing import Any

from jaxdsp._core.dtypes import Array, complex_dtype, real_dtype
from jaxdsp._core.lazy import scipy
from jaxdsp._ops.fft import reference
from jaxdsp._ops.fft.reference import bin_multiplicity
from jaxdsp._primitive import Kernel, Native, Results
from jaxdsp._runtime import JAX, NativeCall, Runtime


def dft(x: Array, kind: str, n: int, scale: float = 1.0, runtime: Runtime = JAX) -> Array:
    """The unnormalised "fft", "ifft", "rfft" or "irfft" of length `n`, times `scale`."""
    return _KERNEL(x, runtime=runtime, kind=kind, n=n, scale=scale)[0]


def even_fast_length(least: int) -> int:
    """The shortest even length from `least` on whose real transform is fast."""
    return 2 * scipy.fft.next_fast_len(math.ceil(least / 2), real=True)


def _results(x: Any, *, kind: str, n: int, scale: float) -> Results:
    if kind == "irfft":
        return [((n,), real_dtype(x.dtype))]
    return [((n // 2 + 1 if kind == "rfft" else n,), complex_dtype(x.dtype))]


def _plan_for_cpu(x: Any, *, kind: str, n: int, scale: float) -> NativeCall:
    return NativeCall("fft", {"n": n, "forward": kind == "fft", "scale": scale})


def _transpose(
    cotangents: Sequence[Array], x: Any, *, kind: str, n: int, scale: float
) -> list[Array]:
    # The complex DFT matrix is symmetric. The real pair are each other's transposes up to a
    # conjugate and the double counting of inner bins.
    (g,) = cotangents
    if kind == "rfft":
        return [dft(g.conj() / bin_multiplicity(n, g.dtype), "irfft", n, scale)]
    if kind == "irfft":
        return [dft(g, "rfft", n, scale).conj() * bin_multiplicity(n, g.dtype)]
    return [dft(g, kind, n, scale)]


_KERNEL = Kernel("fft", (1,), _results, reference.by_jax, cpu=Native(_plan_for_cpu))
_KERNEL.def_linear()
_KERNEL.def_transpose(_transpose)
