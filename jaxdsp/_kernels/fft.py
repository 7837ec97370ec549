"""The discrete Fourier transform along the last axis."""

from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array, complex_dtype, real_dtype
from jaxdsp._core.runtime import JAX, Runtime
from jaxdsp._kernels.kernel import Kernel, Native, Results
from jaxdsp._kernels.library import NativeCall


def transform(x: Array, kind: str, n: int, scale: float = 1.0, runtime: Runtime = JAX) -> Array:
    """The unnormalised "fft", "ifft", "rfft" or "irfft" of length `n`, times `scale`."""
    return _KERNEL(x, runtime=runtime, kind=kind, n=n, scale=scale)[0]


def bin_multiplicity(n: int, dtype: np.dtype) -> np.ndarray:
    """How often each bin of a one-sided spectrum occurs in the full spectrum."""
    counts = np.ones(n // 2 + 1, real_dtype(dtype))
    counts[1 : (n + 1) // 2] = 2
    return counts


def _results(x: Any, *, kind: str, n: int, scale: float) -> Results:
    if kind == "irfft":
        return [((n,), real_dtype(x.dtype))]
    return [((n // 2 + 1 if kind == "rfft" else n,), complex_dtype(x.dtype))]


def _portable(x: Array, *, kind: str, n: int, scale: float) -> list[Array]:
    if kind == "irfft":
        # Accelerators disagree on what an imaginary part at 0 Hz or Nyquist means.
        x = jnp.where(bin_multiplicity(n, x.dtype) == 1, x.real, x)
    factor = scale * n if kind.startswith("i") else scale
    y = getattr(jnp.fft, kind)(x, n)
    return [y if factor == 1 else y * factor]


def _native(x: Any, *, kind: str, n: int, scale: float) -> NativeCall:
    return NativeCall("fft", {"n": n, "forward": kind == "fft", "scale": scale})


def _transpose(
    cotangents: Sequence[Array], x: Any, *, kind: str, n: int, scale: float
) -> list[Array]:
    # The complex DFT matrix is symmetric. The real pair are each other's transposes up to a
    # conjugate and the double counting of inner bins.
    (g,) = cotangents
    if kind == "rfft":
        return [transform(g.conj() / bin_multiplicity(n, g.dtype), "irfft", n, scale)]
    if kind == "irfft":
        return [transform(g, "rfft", n, scale).conj() * bin_multiplicity(n, g.dtype)]
    return [transform(g, kind, n, scale)]


_KERNEL = Kernel("fft", (1,), _results, {"portable": _portable, "cpu": Native(_native)})
_KERNEL.def_tangents(lambda _, tangents, results, **params: _KERNEL.bind(*tangents, **params))
_KERNEL.def_transpose(_transpose)
