"""The kernel, its shapes and its derivative rules."""

import functools
from typing import Any

from jaxdsp._boundary import Track
from jaxdsp._core.dtypes import Array, cast, complex_dtype
from jaxdsp._ops.stft import cpu, cuda, reference, tpu
from jaxdsp._ops.stft.transform import Analysis, FrameTransform
from jaxdsp._primitive import Cuda, Kernel, Native, Results, jvp_of, with_fused_vjp


def transform_frames(x: Track, transform: FrameTransform) -> Track:
    """Transforms each frame of `(..., samples)`, which gives `(..., bins or bands, frames)`."""
    operands, params, counts = stft_arguments(x, transform)
    (y,) = STFT(*operands, runtime=x.runtime, **params)
    return x.with_data(y, counts, zeroed=True)


def stft_arguments(x: Track, transform: FrameTransform) -> tuple[list[Array], dict[str, Any], Any]:
    """The kernel's operands and parameters, and each clip's number of frames."""
    counts = transform.framing.count(lengths := x.lengths)
    arrays = [cast(v, x.dtype) for v in (transform.window, transform.filters) if v is not None]
    operands = [x.data, x.per_row(lengths), x.per_row(counts), *arrays]
    return operands, {"analysis": transform.analysis, "whole": not x.is_padded}, counts


def _results(x: Any, *others: Any, analysis: Analysis, whole: bool) -> Results:
    rows = others[3].shape[-2] if len(others) > 3 else analysis.n_fft // 2 + 1
    shape = rows + analysis.energy, analysis.framing.count(x.shape[-1])
    return [(shape, x.dtype if analysis.power else complex_dtype(x.dtype))]


STFT = Kernel(
    "stft",
    (1, 0, 0, 1, 2),
    _results,
    reference.by_fft,
    cpu=Native(cpu.plan),
    cuda=Cuda(cuda.plan),
    tpu=functools.partial(reference.transform_with, tpu.spectra_by_convolution),
)
_ADJOINTS = {"cpu": Native(cpu.plan_adjoint), "cuda": Cuda(cuda.plan_adjoint)}
STFT.def_tangents(with_fused_vjp(STFT, jvp_of(reference.by_fft), _ADJOINTS))
