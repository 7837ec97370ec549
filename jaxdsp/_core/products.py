"""Sums, and products at the full precision that accelerators do not give by default."""

import functools
import operator
from collections.abc import Iterable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array, namespace


def add_all(terms: Iterable[Array]) -> Array:
    """The sum of one or more arrays. `sum` would add a zero, which is not linear to JAX."""
    return functools.reduce(operator.add, terms)


def multiply_pair(pair: Any) -> Array:
    """`pair[0] * pair[1]`. NumPy saves an array by writing to `pair`, which the caller must own."""
    first, second = pair[0], pair[1]
    return np.multiply(first, second, out=first) if namespace(pair) is np else first * second


def matmul(a: Array, b: Array) -> Array:
    """The matrix product, of NumPy or JAX arrays."""
    return a @ b if namespace(a, b) is np else jnp.matmul(a, b, precision="highest")


def trace(matrices: Array) -> Array:
    """The sum of each diagonal, `(..., 1, 1)`. It is NaN if any entry of the matrix is."""
    identity = np.eye(matrices.shape[-1], dtype=matrices.dtype)
    return (matrices * identity).sum((-2, -1), keepdims=True)


def xla_convolution(
    x: Any, kernels: Any, stride: int = 1, padding: Any = "VALID", **layout: Any
) -> Array:
    """XLA's convolution along one axis, by default of `(batch, channels, samples)`."""
    return jax.lax.conv_general_dilated(
        x, kernels, [stride], padding, precision="highest", **layout
    )
