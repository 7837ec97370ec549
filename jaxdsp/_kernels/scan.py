"""A parallel scan of maps that change with every sample (Blelloch, 1990, in blocks).

Each block's maps are composed into one, the same scan of those gives the state before each block,
and all blocks then run from there at once.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._core.slicing import tiled


class Stepping(NamedTuple):
    """The steps in a block, and whether they are written out in place of a loop."""

    block: int
    unrolled: bool


# A loop compiles quickly, but on a GPU each round of it is a launch.
LOOPED, FUSED = Stepping(64, False), Stepping(8, True)


def by_platform(twin: Callable[..., Any]) -> dict[str, Any]:
    """A kernel's twins, from one that takes a `Stepping` first."""
    return {"portable": functools.partial(twin, LOOPED), "gpu": functools.partial(twin, FUSED)}


def scan(
    stepping: Stepping,
    maps: Any,
    start: Any,
    compose: Callable[[Any, Any], Any],
    apply: Callable[[Any, Any], Any],
) -> Any:
    """The state after each map.

    Args:
        stepping: How to go through a block.
        maps: A pytree of arrays with time last.
        start: A pytree of the state before the first map, with a last axis of size 1.
        compose: `compose(early, late)` gives the map that does both.
        apply: `apply(map, state)` gives the next state.
    """
    size = jax.tree.leaves(maps)[0].shape[-1]
    block = min(stepping.block, size)
    blocks = jax.tree.map(lambda v: tiled(v, block), maps)
    if size > block:
        totals = _sliced(_composed(stepping, blocks, compose), slice(None, -1))
        ends = scan(stepping, totals, start, compose, apply)
        start = jax.tree.map(lambda *parts: jnp.concatenate(parts, axis=-1), start, ends)
    states = _applied(stepping, blocks, start, apply)
    return jax.tree.map(lambda v: v.reshape(*v.shape[:-2], -1)[..., :size], states)


def times(factor: Array, state: Array) -> Array:
    """A product in which a zero state stays zero, even where growth has overflowed the factor."""
    return jnp.where(state == 0, 0, factor * state)


def _sliced(tree: Any, index: Any) -> Any:
    return jax.tree.map(lambda v: v[..., index], tree)


def _steps_first(blocks: Any) -> Any:
    return jax.tree.map(lambda v: jnp.moveaxis(v, -1, 0), blocks)


def _composed(stepping: Stepping, blocks: Any, compose: Callable[[Any, Any], Any]) -> Any:
    """One map for each block."""
    if stepping.unrolled:
        total = functools.reduce(compose, (_sliced(blocks, i) for i in range(stepping.block)))
        # Left to fuse the levels together, XLA takes ten times as long to compile them.
        return jax.lax.optimization_barrier(total)
    rest = _steps_first(_sliced(blocks, slice(1, None)))
    return jax.lax.scan(lambda *pair: (compose(*pair), None), _sliced(blocks, 0), rest)[0]


def _applied(stepping: Stepping, blocks: Any, start: Any, apply: Callable[[Any, Any], Any]) -> Any:
    """The states within each block, from the state before it."""
    if stepping.unrolled:
        # Each element runs its own copy of the steps up to it, so this is one elementwise kernel.
        places = jnp.arange(jax.tree.leaves(blocks)[0].shape[-1], dtype=np.int32)
        states = _sliced(jax.lax.optimization_barrier(start), None)
        for i in range(len(places)):
            later = apply(_sliced(blocks, slice(i, i + 1)), states)
            states = jax.tree.map(functools.partial(jnp.where, places >= i), later, states)
        return states
    _, states = jax.lax.scan(lambda s, one: (apply(one, s),) * 2, start, _steps_first(blocks))
    return jax.tree.map(lambda v: jnp.moveaxis(v, 0, -1), states)
