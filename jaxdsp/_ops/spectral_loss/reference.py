"""The definition, from the sums that `distance` gives."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp

from jaxdsp._core.dtypes import Array, namespace
from jaxdsp._core.safe_math import safe_power
from jaxdsp._ops.distance.op import DISTANCE
from jaxdsp._ops.stft.transform import Analysis


def weighted_distances(sums: Array, counts: Array, features: int, weights: Array) -> Array:
    """The mean log distance and, if there are two `weights`, the spectral convergence.

    `sums` is `(..., 3)`, over `counts` frames.
    """
    means = sums / (namespace(counts).maximum(counts, 1).astype(sums.dtype)[..., None] * features)
    error, energy, logs = (means[..., i] for i in range(3))
    if weights.shape[-1] == 1:
        return weights[..., 0] * logs
    convergence = safe_power(error / (energy + (energy == 0)), 0.5)
    return weights[..., 0] * logs + weights[..., 1] * convergence


def loss_of_sums(sums: Array, arrays: Sequence[Array], analysis: Analysis) -> Array:
    """The loss, from each frame's sums and the arrays of `loss_and_sums`."""
    _, _, counts, _, _, _, weights, *filters = arrays
    features = filters[0].shape[-2] if filters else analysis.n_fft // 2 + 1
    return weighted_distances(sums.sum(-1), counts, features, weights)


def loss_and_sums(*arrays: Array, **params: Any) -> tuple[Array, Array]:
    """The loss and its sums. `arrays` are `distance`'s, with weights before any filters."""
    (sums,) = DISTANCE(*arrays[:6], *arrays[7:], **params)
    return loss_of_sums(sums, arrays, params["analysis"]), sums


def gradient_and_sums(x: Array, *others: Array, **params: Any) -> list[Array]:
    """The kernel: the loss's gradient in x, and the sums."""
    x = jnp.broadcast_to(x, DISTANCE.batch_shape([x, *others]) + x.shape[-1:])
    loss, pull, sums = jax.vjp(lambda x: loss_and_sums(x, *others, **params), x, has_aux=True)
    return [pull(jnp.ones_like(loss))[0], sums]
