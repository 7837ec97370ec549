"""The parallel scan by which every recursive filter in plain JAX carries its state.

Each step of a recursion is a map of the state, and composing maps is associative. So
`associative_scan` finds the state after each of n steps in about 2 log2(n) rounds (Blelloch, 1990).
"""

import functools
from collections.abc import Callable
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._core.products import matmul
from jaxdsp._core.slicing import split_time

# The samples in a block of `scan_samples`. On a GPU each round of a loop is a launch, so its
# blocks are short enough to be unrolled.
BLOCK, GPU_BLOCK = 64, 8
# `compose(early, late)` gives the map that does both, and `apply(map, state)` the next state. Maps
# and states are pytrees of arrays.
Rule: TypeAlias = Callable[[Any, Any], Any]


def prefixes(maps: Any, compose: Rule, axis: int = -1) -> Any:
    """For each place along an axis, the one map that does all of the maps up to there."""
    return jax.lax.associative_scan(compose, maps, axis=axis % jax.tree.leaves(maps)[0].ndim)


def affine_states(A: Array, v: Array, product: Rule = matmul) -> Array:
    """s[c] = A[c] s[c - 1] + v[c], from s[0] = v[0].

    A is `(..., count, n, n)`, and v and s are `(..., count, n)`. `product` multiplies matrices.
    """

    def compose(early: tuple[Array, Array], late: tuple[Array, Array]) -> tuple[Array, Array]:
        (A1, v1), (A2, v2) = early, late
        return product(A2, A1), product(A2, v1) + v2

    return prefixes((A[(None,) * (v.ndim + 1 - A.ndim)], v[..., None]), compose, -3)[1][..., 0]


def scan_samples(maps: Any, start: Any, compose: Rule, apply: Rule, block: int) -> Any:
    """The state after each of the maps along the last axis, on which `start` has size 1.

    A loop first composes each `block` of samples into one map, so that the scan is that much
    shorter, and a second loop runs all blocks at once from their first states.
    """
    loop = functools.partial(jax.lax.scan, unroll=block <= GPU_BLOCK)
    size = jax.tree.leaves(maps)[0].shape[-1]
    steps = jax.tree.map(lambda v: jnp.moveaxis(split_time(v, min(block, size)), -1, 0), maps)
    if size > block:
        first, rest = (jax.tree.map(lambda v, i=i: v[i, ..., :-1], steps) for i in (0, np.s_[1:]))
        blocks, _ = loop(lambda early, late: (compose(early, late), None), first, rest)
        ends = apply(prefixes(blocks, compose), start)
        start = jax.tree.map(lambda *parts: jnp.concatenate(parts, axis=-1), start, ends)
    _, states = loop(lambda state, step: (apply(step, state),) * 2, start, steps)
    return jax.tree.map(
        lambda v: jnp.moveaxis(v, 0, -1).reshape(*v.shape[1:-1], -1)[..., :size], states
    )


def times_state(factor: Array, state: Array) -> Array:
    """A product in which a zero state stays zero, even where growth has overflowed the factor."""
    return jnp.where(state == 0, 0, factor * state)
