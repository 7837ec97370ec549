"""Sums that compare two magnitude spectrograms, frame by frame. The CPU stores neither."""

from typing import Any

import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._core.safe_math import larger
from jaxdsp._core.track import Track
from jaxdsp._kernels import framed
from jaxdsp._kernels.framed import Analysis, FrameTransform
from jaxdsp._kernels.kernel import Kernel, Native, Results
from jaxdsp._kernels.library import NativeCall
from jaxdsp._kernels.pullback import jvp_of, with_fused_vjp


def distance(x: Track, y: Array, transform: FrameTransform, least: float) -> Array:
    """Each frame's sums of (a - b)², b² and |log(a / b)|, as `(..., 3, frames)`.

    a and b are the transforms of `x` and of `y`, which has its shape and lengths, raised to
    `least`. The transform's power is 1. Frames in the padding give zeros.
    """
    operands, params = arguments(x, y, transform, least)
    return KERNEL(*operands, runtime=x.runtime, **params)[0]


def arguments(
    x: Track, y: Array, transform: FrameTransform, least: float
) -> tuple[tuple[Array, ...], dict[str, Any]]:
    """The kernel's operands and parameters."""
    (data, lengths, counts, window, *filters), params, _ = framed.kernel_arguments(x, transform)
    return (data, lengths, counts, window, y, x.xp.asarray(least, x.dtype), *filters), params


def _results(x: Any, *_: Any, analysis: Analysis, whole: bool) -> Results:
    return [((3, analysis.framing.count(x.shape[-1])), x.dtype)]


def _portable(
    x: Array,
    lengths: Array,
    counts: Array,
    window: Array,
    y: Array,
    least: Array,
    *filters: Array,
    **params: Any,
) -> list[Array]:
    spectra = (framed.KERNEL(v, lengths, counts, window, *filters, **params)[0] for v in (x, y))
    a, b = jnp.broadcast_arrays(*(larger(S, least[..., None, None]) for S in spectra))
    # Unlike `abs`, this has no slope where the two agree.
    terms = (a - b) ** 2, b**2, jnp.sign(a - b) * jnp.log(a / b)
    sums = jnp.stack([term.sum(-2) for term in terms], -2)
    if params["whole"]:
        return [sums]
    return [jnp.where(np.arange(sums.shape[-1]) < counts[..., None, None], sums, 0)]


def _native(*operands: Any, analysis: Analysis, **_: Any) -> NativeCall:
    return NativeCall("distance", {**analysis.native_options, "filters": len(operands) > 6})


def _native_adjoint(*arrays: Any, perturbed: tuple[int, ...], **params: Any) -> NativeCall | None:
    call = _native(*arrays[:-1], **params)._replace(name="distance_adjoint")
    return call if perturbed == (0,) else None


_RANKS = 1, 0, 0, 1, 1, 0, 2
KERNEL = Kernel("distance", _RANKS, _results, {"portable": _portable, "cpu": Native(_native)})
KERNEL.def_tangents(with_fused_vjp(KERNEL, jvp_of(_portable), {"cpu": Native(_native_adjoint)}))
