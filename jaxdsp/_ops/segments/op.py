"""The kernel, its shapes and its derivative rules."""

from typing import Any

from jaxdsp._core.dtypes import Array
from jaxdsp._ops.segments import reference
from jaxdsp._ops.segments.reference import CEILING, FLOOR, SEGMENT
from jaxdsp._primitive import Kernel, Native, Results, jvp_of
from jaxdsp._runtime import NativeCall, Runtime


def segment_correlations(x: Array, y: Array, extended: bool, runtime: Runtime) -> Array:
    """`(..., frames - 29)`, for an estimate's and a target's `(..., bands, frames)` near 1."""
    return _KERNEL(x, y, runtime=runtime, extended=extended)[0]


def _results(x: Any, _: Any, *, extended: bool) -> Results:
    return [((x.shape[-1] - SEGMENT + 1,), x.dtype)]


def _plan_for_cpu(*_: Any, extended: bool) -> NativeCall:
    return NativeCall("segments", {"extended": extended, "ceiling": CEILING, "floor": FLOOR})


_KERNEL = Kernel("segments", (2, 2), _results, reference.correlations, cpu=Native(_plan_for_cpu))
_KERNEL.def_tangents(jvp_of(reference.correlations))
