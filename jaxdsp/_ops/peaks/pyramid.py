"""Searches along one row from many places at once, in a logarithmic number of steps.

A pyramid is a binary heap of maxima: node n covers nodes 2n and 2n + 1, and the row is its second
half. A NaN rises to the top.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp

from jaxdsp._core.dtypes import Array


def build_pyramid(row: Array, after: float) -> Array:
    """The pyramid of a row that is followed by at least one `after`."""
    spare = (1 << len(row).bit_length()) - len(row)
    levels = [jnp.pad(row, (0, spare), constant_values=after)]
    while len(levels[-1]) > 1:
        levels.append(jnp.maximum(levels[-1][::2], levels[-1][1::2]))
    return jnp.concatenate([levels[-1], *levels[::-1]])


def first_passing(heap: Array, starts: Array, passes: Callable[[Array], Array]) -> Array:
    """The first place from each start on that passes a test, which `after` and all larger do."""
    leaves = len(heap) // 2

    def step(_: Any, node: Array) -> Array:
        # Descend into a node that passes. Otherwise move on to the largest node after it.
        onward = (node + 1) // ((node + 1) & ~node)
        return jnp.where(passes(heap[node]), jnp.where(node < leaves, 2 * node, node), onward)

    return jax.lax.fori_loop(0, 3 * leaves.bit_length(), step, starts + leaves) - leaves


def range_maximum(heap: Array, starts: Array, stops: Array, least: float) -> Array:
    """The greatest value in each range, or `least` for an empty one."""
    leaves = len(heap) // 2

    def step(_: Any, state: tuple[Array, ...]) -> tuple[Array, ...]:
        low, high, best = state
        for end, node in ((low, low), (high, high - 1)):
            best = jnp.where((low < high) & (end % 2 == 1), jnp.maximum(best, heap[node]), best)
        return (low + 1) // 2, high // 2, best

    state = starts + leaves, stops + leaves, jnp.full(starts.shape, least, heap.dtype)
    return jax.lax.fori_loop(0, leaves.bit_length(), step, state)[2]
