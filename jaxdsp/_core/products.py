"""Sums, and products at the full precision that accelerators do not give by default."""

import functools
import operator
from collections.abc import Iterable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array, namespace


def total(terms: Iterable[Array]) -> Array:
    """The sum of one or more arrays. `sum` would add a zero, which is not linear to JAX."""
    return functools.reduce(operator.add, terms)


def matmul(a: Array, b: Array) -> Array:
    """The matrix product, of NumPy or JAX arrays."""
    return a @ b if namespace(a, b) is np else jnp.matmul(a, b, precision="highest")


def convolution(
    x: Any, kernels: Any, stride: int = 1, padding: Any = "VALID", **layout: Any
) -> Array:
    """XLA's convolution along one axis, by default of `(batch, channels, samples)`."""
    return jax.lax.conv_general_dilated(
        x, kernels, [stride], padding, precision="highest", **layout
    )
