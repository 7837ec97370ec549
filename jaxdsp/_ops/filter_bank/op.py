"""The kernel, its shapes and its derivative rules."""

from typing import Any

from jaxdsp._boundary.parts import bilinear
from jaxdsp._core.dtypes import Array, complex_dtype, is_complex
from jaxdsp._ops.filter_bank import reference
from jaxdsp._primitive import Kernel, Native, jvp_of
from jaxdsp._runtime import Runtime


def filter_bank(x: Array, taps: Array, start: int, runtime: Runtime) -> Array:
    """y[f, n] = sum_k taps[f, k] x[n + start - k], as `(..., filters, samples)`.

    `start` is below the number of taps. Filters of like lengths should be neighbours, since the
    zeros that all of a vector's filters have at their ends cost nothing.
    """

    def apply(x: Array, taps: Array, paired: bool = False) -> Array:
        return _KERNEL(x, taps, runtime=runtime, start=start, paired=paired)[0]

    if is_complex(x) or not is_complex(taps):
        return bilinear(apply, x, taps)
    # The result is large, so the kernel joins its parts as it writes them.
    parts = runtime.xp.stack([taps.real, taps.imag], -2)
    return apply(x, parts.reshape(-1, taps.shape[-1]), paired=True)


def _shapes(x: Any, taps: Any, *, start: int, paired: bool) -> list[Any]:
    dtype = complex_dtype(x.dtype) if paired else x.dtype
    return [((taps.shape[-2] // (1 + paired), x.shape[-1]), dtype)]


_KERNEL = Kernel(
    "filter_bank",
    (1, 2),
    _shapes,
    reference.by_fft,
    cpu=Native.named("filter_bank", "start"),
)
_KERNEL.def_tangents(jvp_of(reference.by_fft))
