"""The kernel, its shapes and its derivative rules."""

from typing import Any

from jaxdsp._boundary import Track
from jaxdsp._core.dtypes import Array
from jaxdsp._ops.distance import cpu, reference
from jaxdsp._ops.stft.op import stft_arguments
from jaxdsp._ops.stft.transform import Analysis, FrameTransform
from jaxdsp._primitive import Kernel, Native, Results, jvp_of, with_fused_vjp


def distance(x: Track, y: Array, transform: FrameTransform, least: float) -> Array:
    """Each frame's sums of (a - b)², b² and |log(a / b)|, as `(..., 3, frames)`.

    a and b are the transforms of `x` and of `y`, which has its shape and lengths, raised to
    `least`. The transform's power is 1. Frames in the padding give zeros.
    """
    operands, params = distance_arguments(x, y, transform, least)
    return DISTANCE(*operands, runtime=x.runtime, **params)[0]


def distance_arguments(
    x: Track, y: Array, transform: FrameTransform, least: float
) -> tuple[tuple[Array, ...], dict[str, Any]]:
    """The kernel's operands and parameters."""
    (data, lengths, counts, window, *filters), params, _ = stft_arguments(x, transform)
    return (data, lengths, counts, window, y, x.xp.asarray(least, x.dtype), *filters), params


def _results(x: Any, *_: Any, analysis: Analysis, whole: bool) -> Results:
    return [((3, analysis.framing.count(x.shape[-1])), x.dtype)]


_RANKS = 1, 0, 0, 1, 1, 0, 2
DISTANCE = Kernel("distance", _RANKS, _results, reference.frame_distances, cpu=Native(cpu.plan))
_ADJOINTS = {"cpu": Native(cpu.plan_adjoint)}
DISTANCE.def_tangents(with_fused_vjp(DISTANCE, jvp_of(reference.frame_distances), _ADJOINTS))
