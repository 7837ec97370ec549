"""The kernel, its shapes and its derivative rules."""

from typing import Any

import jax
from jax.custom_derivatives import SymbolicZero

from jaxdsp._boundary import Track
from jaxdsp._core.dtypes import Array, standard_promotion
from jaxdsp._ops.distance.op import distance_arguments
from jaxdsp._ops.spectral_loss import reference
from jaxdsp._ops.spectral_loss.reference import loss_and_sums, loss_of_sums
from jaxdsp._ops.stft.transform import Analysis, FrameTransform
from jaxdsp._primitive import Kernel, Native, Results, jvp_of
from jaxdsp._runtime import JAX, NativeCall, Operation, Runtime

# The most bins in a row's spectrogram. A larger one leaves the cache, and is better recomputed.
_MOST_HELD = 2**19


def spectral_loss(
    x: Track, y: Array, transform: FrameTransform, least: float, weights: Array
) -> Array:
    """`weighted_distances` of each row's `distance`."""
    operands, params = distance_arguments(x, y, transform, least)
    arrays = *operands[:6], weights, *operands[6:]
    return _LOSS(transform.analysis, params["whole"], *arrays, runtime=x.runtime)


def _loss(analysis: Analysis, whole: bool, *arrays: Array, runtime: Runtime = JAX) -> Array:
    return loss_and_sums(*arrays, runtime=runtime, analysis=analysis, whole=whole)[0]


@standard_promotion
def _loss_jvp(analysis: Analysis, whole: bool, arrays: tuple[Array, ...], tangents: Any) -> Any:
    params: dict[str, Any] = {"analysis": analysis, "whole": whole}
    dx, *others = given = [None if isinstance(t, SymbolicZero) else t for t in tangents]
    if dx is None or any(t is not None for t in others):
        slope, _ = jvp_of(loss_and_sums)(arrays, given, **params)
        return loss_and_sums(*arrays, **params)[0], slope
    gradient, sums = _GRADIENT(*arrays, **params)
    dx = dx if whole else Track(dx, arrays[1]).fill_padding()
    return loss_of_sums(sums, arrays, analysis), (gradient * dx).sum(-1)


def _results(x: Any, *_: Any, analysis: Analysis, whole: bool) -> Results:
    return [(x.shape[-1:], x.dtype), ((3, analysis.framing.count(x.shape[-1])), x.dtype)]


def _plan_for_cpu(x: Any, *others: Any, analysis: Analysis, **_: Any) -> NativeCall | None:
    if analysis.framing.count(x.shape[-1]) * (analysis.n_fft // 2 + 1) > _MOST_HELD:
        return None
    options = {**analysis.native_options, "filters": len(others) > 6}
    return NativeCall("spectral_loss_gradient", options)


_RANKS = 1, 0, 0, 1, 1, 0, 1, 2
_GRADIENT = Kernel(
    "spectral_loss_gradient",
    _RANKS,
    _results,
    reference.gradient_and_sums,
    cpu=Native(_plan_for_cpu),
)
_GRADIENT.def_tangents(jvp_of(reference.gradient_and_sums))
_differentiable = jax.custom_jvp(
    standard_promotion(lambda *args: _loss(*args)), nondiff_argnums=(0, 1)
)
_differentiable.defjvp(_loss_jvp, symbolic_zeros=True)
_LOSS = Operation(on_jax=_differentiable, on_numpy=_loss)
