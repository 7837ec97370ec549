"""The kernel, its shapes and its derivative rules."""

from typing import Any

from jaxdsp._boundary import Track
from jaxdsp._core.dtypes import cast
from jaxdsp._ops.log_stft import reference
from jaxdsp._ops.logarithm.op import Logarithm
from jaxdsp._ops.stft import cpu, cuda
from jaxdsp._ops.stft.op import STFT, stft_arguments
from jaxdsp._ops.stft.transform import Analysis, FrameTransform
from jaxdsp._primitive import Cuda, Kernel, Native, Results
from jaxdsp._primitive.derivatives import results_and_tangents_of
from jaxdsp._runtime import NativeCall


def log_bands(x: Track, transform: FrameTransform, log: Logarithm) -> Track:
    """`log(transform_frames(x, transform))`, for a transform that has filters."""
    operands, params, counts = stft_arguments(x, transform)
    floors = cast(log.floors, x.dtype)
    params |= {"scale": log.scale, "reference": log.reference}
    (y,) = _KERNEL(*operands, floors, runtime=x.runtime, **params)
    return x.with_data(y, counts, zeroed=True)


def _results(*operands: Any, analysis: Analysis, whole: bool, **_: float) -> Results:
    return STFT.results(*operands[:-1], analysis=analysis, whole=whole)


def _plan_for_cpu(*operands: Any, analysis: Analysis, whole: bool, **log: float) -> NativeCall:
    call = cpu.plan(*operands[:-1], analysis=analysis)
    return call._replace(options=call.options | log)


def _plan_for_cuda(
    rows: int, *operands: Any, analysis: Analysis, whole: bool, **log: float
) -> NativeCall | None:
    call = cuda.plan(rows, *operands[:-1], analysis=analysis, floors=operands[-1].shape[-1])
    return call and call._replace(options=call.options | log)


_KERNEL = Kernel(
    "log_stft",
    (*STFT.ranks, 1),
    _results,
    reference.in_two_steps,
    cpu=Native(_plan_for_cpu),
    cuda=Cuda(_plan_for_cuda),
)
# The logarithm's derivative needs the bands, so under differentiation the two steps stay apart.
_KERNEL.def_jvp(results_and_tangents_of(reference.in_two_steps))
