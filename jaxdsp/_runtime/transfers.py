"""Keeps our own constants from breaching `jax.transfer_guard` outside `jit`.

Outside `jit`, JAX moves each NumPy array or Python number to the device when an operation meets it,
and again in the backward pass. The caller can do nothing about our windows, filters and formulas.
"""

import functools
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import jax

from jaxdsp._core.dtypes import is_traced
from jaxdsp._runtime import jax_compat, plain

P = ParamSpec("P")
T = TypeVar("T")


def would_breach_guard() -> bool:
    """Whether there is a guard, and no `jit` around the caller to hold our constants."""
    return plain.transfers_are_guarded() and not jax_compat.is_under_jit()


def embed_constants(fn: Callable[..., T]) -> Callable[..., T]:
    """`fn` as a program that holds its constants, and whose gradient keeps only its arguments."""
    return jax.jit(jax.checkpoint(jax.jit(fn)))


def embed_constants_if_guarded(fn: Callable[P, T]) -> Callable[P, T]:
    """Decorates arithmetic on traced coefficients. Under a guard, each call of it then compiles."""

    @functools.wraps(fn)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> T:
        if not (would_breach_guard() and is_traced(args, kwargs)):
            return fn(*args, **kwargs)
        leaves, structure = jax.tree.flatten((args, kwargs))

        def of_arrays(arrays: dict[int, Any]) -> T:
            given = [arrays.get(i, v) for i, v in enumerate(leaves)]
            positional, named = jax.tree.unflatten(structure, given)
            return fn(*positional, **named)

        return embed_constants(of_arrays)(
            {i: v for i, v in enumerate(leaves) if isinstance(v, jax.Array)}
        )

    return guarded
