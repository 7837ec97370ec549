"""The definition, in plain JAX. XLA fuses the differences into their sum."""

from typing import Literal

import jax.numpy as jnp

from jaxdsp._core.dtypes import Array
from jaxdsp._core.safe_math import safe_power

# The C++ knows these by position.
Distance = Literal["cityblock", "sqeuclidean", "euclidean"]


def sum_differences(X: Array, Y: Array, *, kind: Distance) -> list[Array]:
    """The kernel."""
    differences = X[..., :, None] - Y[..., None, :]
    sums = (jnp.abs(differences) if kind == "cityblock" else differences**2).sum(-3)
    return [safe_power(sums, 0.5) if kind == "euclidean" else sums]
