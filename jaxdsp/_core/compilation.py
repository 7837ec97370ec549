"""The one use of `jax.jit`."""

import functools
import os
from collections.abc import Callable, Sequence
from typing import ParamSpec, TypeVar

import jax

from jaxdsp._core import checks
from jaxdsp._core.fork import check_not_forked

P = ParamSpec("P")
T = TypeVar("T")


def backend() -> str:
    """The path that CPU programs are lowered to: "native" or "portable"."""
    value = os.environ.get("JAXDSP_BACKEND") or "native"
    return checks.choice("JAXDSP_BACKEND", value, ("native", "portable"))


def compiled(fn: Callable[P, T], static: Sequence[str] = ()) -> Callable[P, T]:
    """`jax.jit` behind the fork guard, with programs of its own for each backend."""

    @functools.cache
    def jitted(_backend: str | None) -> Callable[P, T]:
        # JAX keys its caches by the function, so each backend gets a new one.
        fresh = functools.wraps(fn, updated=())(lambda *args, **kwargs: fn(*args, **kwargs))
        return jax.jit(fresh, static_argnames=static)

    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        check_not_forked()
        return jitted(os.environ.get("JAXDSP_BACKEND"))(*args, **kwargs)

    return call
