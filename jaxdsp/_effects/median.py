"""A running median, as a network of comparisons that XLA fuses into one pass."""

import functools
from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array


def _comparisons(size: int) -> Iterator[tuple[int, int]]:
    """Batcher's merge exchange: Algorithm 5.2.2M of Knuth, in his notation."""
    top = 1 << (size - 1).bit_length() >> 1
    p = top
    while p:
        q, r, d = top, 0, p
        while d:
            yield from ((i, i + d) for i in range(size - d) if i & p == r)
            q, r, d = q // 2, p, q - p
        p //= 2


def _windows(x: Array, size: int, axis: int) -> list[Array]:
    count = x.shape[axis] - size + 1
    return [jax.lax.slice_in_dim(x, i, i + count, axis=axis) for i in range(size)]


@functools.partial(jax.custom_jvp, nondiff_argnums=(1, 2))
def running_median(x: Array, size: int, axis: int) -> Array:
    """The median of every `size` neighbours along an axis; the upper one if `size` is even."""
    wires = _windows(x, size, axis)
    for i, j in _comparisons(size):
        wires[i], wires[j] = jax.lax.min(wires[i], wires[j]), jax.lax.max(wires[i], wires[j])
    return wires[size // 2]


@running_median.defjvp
def _tangent(size: int, axis: int, primals: Any, tangents: Any) -> tuple[Array, Array]:
    # The median follows whichever neighbour it equals, which spares storing every comparison.
    (x,), (dx,) = primals, tangents
    median = running_median(x, size, axis)
    chosen: Array = np.int32(0)
    for i, window in enumerate(_windows(x, size, axis)):
        chosen = jnp.where(window == median, i, chosen)
    places = jax.lax.broadcasted_iota(np.int32, median.shape, axis % x.ndim) + chosen
    return median, jnp.take_along_axis(dx, places, axis, mode="clip")
