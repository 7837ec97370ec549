"""The parallel scan by which every recursive filter in plain JAX carries its state.

Each step of a recursion is a map of the state, and composing maps is associative. So
`associative_scan` finds the state after each of n steps in about 2 log2(n) rounds (Blelloch, 1990).
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array, namespace
from jaxdsp._core.products import matmul
from jaxdsp._core.slicing import split_time

# The samples in a block of `scan_samples`. On a GPU each round of a loop is a launch, so it has
# none.
BLOCK, GPU_BLOCK = 64, 1
# `compose(early, late)` gives the map that does both, and `apply(map, state)` the next state. Maps
# and states are pytrees of arrays.
Rule: TypeAlias = Callable[[Any, Any], Any]


def states_after(maps: Any, start: Any, compose: Rule, apply: Rule, axis: int = -1) -> Any:
    """The state after each of the maps along an axis, on which `start` has size 1."""
    rank = jax.tree.leaves(maps)[0].ndim
    return apply(jax.lax.associative_scan(compose, maps, axis=axis % rank), start)


def affine_states(A: Array, v: Array, start: Array, range_of: Any = np.float64) -> Array:
    """s[c] = A[c] s[c - 1] + v[c] from s[-1] = `start`.

    A is `(..., count, n, n)`, v and s are `(..., count, n)`, and `start` is `(..., 1, n)`. Products
    of A are kept within the range of the type `range_of`.
    """

    def apply(step: tuple[Array, Array], s: Array) -> Array:
        return (step[0] * s[..., None, :]).sum(-1) + step[1]

    def compose(early: tuple[Array, Array], late: tuple[Array, Array]) -> tuple[Array, Array]:
        return saturate(matmul(late[0], early[0]), range_of), apply(late, early[1])

    return states_after((A[(None,) * (v.ndim + 1 - A.ndim)], v), start, compose, apply, v.ndim - 2)


def scan_samples(maps: Any, start: Any, compose: Rule, apply: Rule, block: int) -> Any:
    """`states_after` along the last axis, for maps that change with every sample.

    A loop first composes each `block` of samples into one map, so that the scan is that much
    shorter, and a second loop runs all blocks at once from their first states.
    """
    if block == 1:
        return states_after(maps, start, compose, apply)
    size = jax.tree.leaves(maps)[0].shape[-1]
    steps = jax.tree.map(lambda v: jnp.moveaxis(split_time(v, min(block, size)), -1, 0), maps)
    if size > block:
        first, rest = (jax.tree.map(lambda v, i=i: v[i, ..., :-1], steps) for i in (0, np.s_[1:]))
        blocks, _ = jax.lax.scan(lambda early, late: (compose(early, late), None), first, rest)
        ends = states_after(blocks, start, compose, apply)
        start = jax.tree.map(lambda *parts: jnp.concatenate(parts, axis=-1), start, ends)
    _, states = jax.lax.scan(lambda state, step: (apply(step, state),) * 2, start, steps)
    return jax.tree.map(
        lambda v: jnp.moveaxis(v, 0, -1).reshape(*v.shape[1:-1], -1)[..., :size], states
    )


def times_state(factor: Array, state: Array) -> Array:
    """A product in which a zero state stays zero, even where growth has overflowed the factor."""
    return jnp.where(state == 0, 0, factor * state)


def saturate(table: Array, range_of: Any) -> Array:
    """Keeps a table finite, so that it takes a zero state to zero even in an unstable system."""
    xp, limits = namespace(table), np.finfo(range_of)
    if xp is np:
        table = np.where(np.abs(table) < limits.tiny, 0, table)
    return xp.where(xp.abs(table) <= float(limits.max), table, float(limits.max))
