"""Lets one definition run under JAX, or on the host with NumPy and no JAX backend.

Code that `jaxdsp.host` shares writes `xp` for `jnp` and `compiled` for `jax.jit`.
"""

import contextlib
import contextvars
import functools
import os
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

import jax
import jax.numpy as jnp
import numpy as np

F = TypeVar("F", bound=Callable[..., Any])

# The kernels' thread count on the host, and 0 under JAX.
host_threads = contextvars.ContextVar("host_threads", default=0)


class _Namespace:
    def __getattr__(self, name: str) -> Any:
        return getattr(np if host_threads.get() else jnp, name)


xp: Any = _Namespace()


@contextlib.contextmanager
def on_host(threads: int) -> Iterator[None]:
    """Within this block, on this thread, shared definitions run on NumPy."""
    token = host_threads.set(threads)
    try:
        yield
    finally:
        host_threads.reset(token)


def matmul(a: Any, b: Any) -> Any:
    """A matrix product at full precision, which accelerators do not give by default."""
    return a @ b if host_threads.get() else jnp.matmul(a, b, precision="highest")


def compiled(*static: int) -> Callable[[F], F]:
    """`jax.jit` with these static arguments, skipped on the host."""

    def decorate(fn: F) -> F:
        jitted = jax.jit(fn, static_argnums=static)

        @functools.wraps(fn)
        def run(*args: Any) -> Any:
            return (fn if host_threads.get() else jitted)(*args)

        return cast(F, run)

    return decorate


class _Fork:
    """Remembers whether this process was forked from one in which JAX's threads were running."""

    started = stranded = False

    def before(self) -> None:
        if self.started:
            return
        # JAX has no public query for this, but refuses to change the setting once it has started.
        devices = jax.config.values["jax_num_cpu_devices"]
        try:
            jax.config.update("jax_num_cpu_devices", devices + 2)
            jax.config.update("jax_num_cpu_devices", devices)
        except RuntimeError:
            self.started = True

    def in_child(self) -> None:
        self.stranded = self.started


_FORK = _Fork()
os.register_at_fork(before=_FORK.before, after_in_child=_FORK.in_child)


def refuse_stranded_jax() -> None:
    """Raises where a call into JAX could hang."""
    if _FORK.stranded and not host_threads.get():
        raise RuntimeError(
            "this process was forked after JAX had started, so JAX could hang in it. Use the NumPy "
            "functions in jaxdsp.host, or start workers with multiprocessing's 'spawn' method."
        )
