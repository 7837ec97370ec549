"""Keeps a forked process from hanging in JAX, whose threads it lacks."""

import gc
import os
from collections.abc import Callable

from jaxdsp._runtime import jax_compat


class _Fork:
    """Whether JAX had started when this process forked, and when its parent forked it."""

    jax_started = forked_after_jax = False

    def __init__(self) -> None:
        self._unhooked: list[Callable[..., object]] = []

    def before(self) -> None:
        self.jax_started = self.jax_started or jax_compat.backends_have_started()
        # The child may collect garbage before `in_child` runs, so this cannot wait until then.
        if self.jax_started:
            self._unhooked += jax_compat.unhook_from_garbage_collector()

    def in_parent(self) -> None:
        unhooked, self._unhooked = self._unhooked, []
        gc.callbacks += unhooked

    def in_child(self) -> None:
        self.forked_after_jax, self._unhooked = self.jax_started, []
        if self.jax_started:  # Another thread's fork may have put them back.
            jax_compat.unhook_from_garbage_collector()


_FORK = _Fork()
os.register_at_fork(
    before=_FORK.before, after_in_parent=_FORK.in_parent, after_in_child=_FORK.in_child
)


def forked_after_jax() -> bool:
    """Whether a call into JAX could hang."""
    return _FORK.forked_after_jax


def check_not_forked() -> None:
    """Raises where a call into JAX could hang."""
    if _FORK.forked_after_jax:
        raise RuntimeError(
            "this process was forked after JAX had started, so JAX could hang in it. Use the NumPy "
            "functions in jaxdsp.host, or start workers with multiprocessing's 'spawn' method."
        )
