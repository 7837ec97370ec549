"""A loop that is compiled once under JAX, and is Python's own on the host."""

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
