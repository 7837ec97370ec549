"""The framed transform through filters, and then a logarithm. On CUDA they are one kernel."""

from typing import Any

import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array, cast
from jaxdsp._core.track import Track
from jaxdsp._kernels import framed, logarithm
from jaxdsp._kernels.cuda import Cuda
from jaxdsp._kernels.framed import Analysis, FrameTransform
from jaxdsp._kernels.kernel import Kernel, Results, Table
from jaxdsp._kernels.library import NativeCall
from jaxdsp._kernels.logarithm import Logarithm
from jaxdsp._kernels.pullback import results_and_tangents_of


def log_framed(x: Track, transform: FrameTransform, log: Logarithm) -> Track:
    """`log(framed(x, transform))`, for a transform that has filters."""
    if x.runtime.threads:
        return log(framed.framed(x, transform))
    operands, params, counts = framed.kernel_arguments(x, transform)
    floors = cast(log.floors, x.dtype)
    (y,) = _KERNEL(*operands, floors, scale=log.scale, reference=log.reference, **params)
    return x.with_data(y, counts, zeroed=True)


def _results(*operands: Any, analysis: Analysis, whole: bool, **_: float) -> Results:
    return framed.KERNEL.results(*operands[:-1], analysis=analysis, whole=whole)


def _in_two_steps(*operands: Array, analysis: Analysis, whole: bool, **log: Any) -> list[Array]:
    (S,), counts = framed.KERNEL(*operands[:-1], analysis=analysis, whole=whole), operands[2]
    (y,) = logarithm.KERNEL(S, operands[-1], **log)
    if whole:
        return [y]
    return [jnp.where(jnp.arange(y.shape[-1], dtype=np.int32) < counts[..., None, None], y, 0)]


def _cuda(
    rows: int, *operands: Any, analysis: Analysis, whole: bool, **log: float
) -> NativeCall | None:
    call = framed.cuda_call(rows, *operands[:-1], analysis=analysis, floors=operands[-1].shape[-1])
    return call and call._replace(options=call.options | log)


_TABLE: Table = {"portable": _in_two_steps, "cuda": Cuda(_cuda)}
_KERNEL = Kernel("log_framed", (*framed.KERNEL.ranks, 1), _results, _TABLE)
# The logarithm's derivative needs the bands, so under differentiation the two steps stay apart.
_KERNEL.def_jvp(results_and_tangents_of(_in_two_steps))
