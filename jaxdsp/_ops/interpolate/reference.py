"""The definition, in plain JAX."""

import functools
from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._core.fractions import scale_divmod
from jaxdsp._core.products import add_all
from jaxdsp._core.slicing import pad_time
from jaxdsp._framing.blocks import block_size, map_blocks
from jaxdsp._runtime import JAX

TERMS = 8  # Of each polynomial, as in cpu.cc.
Response = Callable[[Array], Array]


@functools.lru_cache(maxsize=4)
def tap_polynomials(response: Response, reach: int) -> np.ndarray:
    """Each tap as a polynomial in the position: `(terms, taps)`, highest power first."""
    nodes = np.cos(np.pi * (np.arange(32) + 0.5) / 32) / 2
    weights = response(nodes[:, None] + (reach - 0.5) - np.arange(2 * reach))
    return np.polyfit(nodes, weights, TERMS - 1)


def read_between(
    halves: Array, step: Array, *, bits: int, size: int, **filter_: Any
) -> list[Array]:
    """The kernel."""
    x = halves.swapaxes(-1, -2).reshape(*halves.shape[:-2], 2 * halves.shape[-1])
    x = pad_time(x, 0, 1)  # Positions past the end are clipped onto this zero.

    def block(offset: Any, count: int) -> Array:
        first, remainder = scale_divmod(
            offset + jnp.arange(count, dtype=np.int32), step[..., None], 2**bits
        )
        u = remainder.astype(x.dtype) / 2**bits - 0.5
        return add_all(
            functools.reduce(lambda value, c: value * u + c, polynomial)
            * jnp.take_along_axis(x, first + tap, -1, mode="clip")
            for tap, polynomial in enumerate(tap_polynomials(**filter_).T.tolist())
        )

    return [map_blocks(JAX, block, size, block_size(JAX, (*x.shape[:-1], size), 2))]
