"""A loss that is made of `distance`'s sums. For short rows, one pass gives its gradient too."""

import functools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax.custom_derivatives import SymbolicZero

from jaxdsp._core.dtypes import Array, namespace, standard_promotion
from jaxdsp._core.safe_math import safe_power
from jaxdsp._core.track import Track
from jaxdsp._kernels import distance
from jaxdsp._kernels.framed import Analysis, FrameTransform
from jaxdsp._kernels.kernel import Kernel, Native, Results
from jaxdsp._kernels.library import NativeCall
from jaxdsp._kernels.pullback import jvp_of

# The most bins in a row's spectrogram. Out of the cache, fetching it costs as much as redoing it.
_MOST_HELD = 2**19


def weighted(sums: Array, counts: Array, features: int, weights: Array) -> Array:
    """The mean log distance and, if there are two `weights`, the spectral convergence.

    `sums` is `(..., 3)`, over `counts` frames.
    """
    means = sums / (namespace(counts).maximum(counts, 1).astype(sums.dtype)[..., None] * features)
    error, energy, logs = (means[..., i] for i in range(3))
    if weights.shape[-1] == 1:
        return weights[..., 0] * logs
    convergence = safe_power(error / (energy + (energy == 0)), 0.5)
    return weights[..., 0] * logs + weights[..., 1] * convergence


def spectral_loss(
    x: Track, y: Array, transform: FrameTransform, least: float, weights: Array
) -> Array:
    """`weighted`, of each row's `distance`."""
    operands, params = distance.arguments(x, y, transform, least)
    arrays = *operands[:6], weights, *operands[6:]
    if x.runtime.threads:
        return _with_sums(*arrays, runtime=x.runtime, **params)[0]
    return _loss(transform.analysis, params["whole"], *arrays)


def _of_sums(sums: Array, arrays: Sequence[Array], analysis: Analysis) -> Array:
    _, _, counts, _, _, _, weights, *filters = arrays
    features = filters[0].shape[-2] if filters else analysis.n_fft // 2 + 1
    return weighted(sums.sum(-1), counts, features, weights)


def _with_sums(*arrays: Array, **params: Any) -> tuple[Array, Array]:
    """`arrays` are the operands of `distance`, with the weights before any filters."""
    (sums,) = distance.KERNEL(*arrays[:6], *arrays[7:], **params)
    return _of_sums(sums, arrays, params["analysis"]), sums


@functools.partial(jax.custom_jvp, nondiff_argnums=(0, 1))
@standard_promotion
def _loss(analysis: Analysis, whole: bool, *arrays: Array) -> Array:
    return _with_sums(*arrays, analysis=analysis, whole=whole)[0]


@functools.partial(_loss.defjvp, symbolic_zeros=True)
@standard_promotion
def _push(analysis: Analysis, whole: bool, arrays: tuple[Array, ...], tangents: Any) -> Any:
    params: dict[str, Any] = {"analysis": analysis, "whole": whole}
    dx, *others = given = [None if isinstance(t, SymbolicZero) else t for t in tangents]
    if dx is None or any(t is not None for t in others):
        return _with_sums(*arrays, **params)[0], jvp_of(_with_sums)(arrays, given, **params)[0]
    gradient, sums = _GRADIENT(*arrays, **params)
    dx = dx if whole else Track(dx, arrays[1]).filled()
    return _of_sums(sums, arrays, analysis), (gradient * dx).sum(-1)


def _results(x: Any, *_: Any, analysis: Analysis, whole: bool) -> Results:
    return [(x.shape[-1:], x.dtype), ((3, analysis.framing.count(x.shape[-1])), x.dtype)]


def _portable(x: Array, *others: Array, **params: Any) -> list[Array]:
    x = jnp.broadcast_to(x, _GRADIENT.batch_shape([x, *others]) + x.shape[-1:])
    loss, pull, sums = jax.vjp(lambda x: _with_sums(x, *others, **params), x, has_aux=True)
    return [pull(jnp.ones_like(loss))[0], sums]


def _native(x: Any, *others: Any, analysis: Analysis, **_: Any) -> NativeCall | None:
    if analysis.framing.count(x.shape[-1]) * (analysis.n_fft // 2 + 1) > _MOST_HELD:
        return None
    return NativeCall("loss_gradient", {**analysis.native_options, "filters": len(others) > 6})


_RANKS = 1, 0, 0, 1, 1, 0, 1, 2
_GRADIENT = Kernel(
    "loss_gradient", _RANKS, _results, {"portable": _portable, "cpu": Native(_native)}
)
_GRADIENT.def_tangents(jvp_of(_portable))
