"""The kernel, its shapes and its derivative rules."""

import functools
from typing import Any

from jaxdsp._core.dtypes import Array
from jaxdsp._ops.projection import reference
from jaxdsp._primitive import Kernel, Results, jvp_of, with_fused_vjp
from jaxdsp._runtime import Runtime


def projection_ratio(x: Array, y: Array, taps: int, runtime: Runtime) -> Array:
    """In dB, the energy of `x` within the span of `y` at `taps` delays, over that outside it."""
    return _KERNEL(x, y, runtime=runtime, taps=taps)[0]


def _results(x: Any, _: Any, *, taps: int) -> Results:
    return [((), x.dtype)]


_BY_FFT = functools.partial(reference.ratio_in_db, reference.correlate_by_fft)
_DIRECT = functools.partial(reference.ratio_in_db, reference.correlate_directly)
_KERNEL = Kernel(
    "projection", (1, 1), _results, _BY_FFT, numpy=_BY_FFT, tpu=_DIRECT, uses_float64=True
)
_KERNEL.def_tangents(with_fused_vjp(_KERNEL, jvp_of(_DIRECT), {}))
