"""Loops that are compiled once under JAX, and are Python's own on the host."""

from collections.abc import Callable
from typing import Any, TypeVar

import jax
import jax.numpy as jnp

from jaxdsp._core.runtime import Runtime

T = TypeVar("T")


def iterated(runtime: Runtime, step: Callable[[T, Any], T], state: T, count: int) -> T:
    """Applies `state = step(state, i)` for each i below `count`."""
    if not runtime.threads:
        return jax.lax.scan(lambda *both: (step(*both), None), state, jnp.arange(count))[0]
    for i in range(count):
        state = step(state, i)
    return state


def until_settled(runtime: Runtime, step: Callable[[T], tuple[T, Any]], state: T, most: int) -> T:
    """Applies `state, changed = step(state)` while `changed`, `most` times at most."""
    if not runtime.threads:
        # The loop carries the state, whether it changed, and the rounds so far. The first round is
        # outside it, to give those the sharding that later rounds do.
        return jax.lax.while_loop(
            lambda v: v[1] & (v[2] < most), lambda v: (*step(v[0]), v[2] + 1), (*step(state), 1)
        )[0]
    for _ in range(most):
        state, changed = step(state)
        if not changed:
            break
    return state
