"""Keeps a forked process from hanging in JAX, whose threads it lacks."""

import os

from jaxdsp._runtime import jax_compat


class _Fork:
    """Whether JAX had started when this process forked, and when its parent forked it."""

    jax_started = forked_after_jax = False

    def before(self) -> None:
        self.jax_started = self.jax_started or jax_compat.backends_have_started()

    def in_child(self) -> None:
        self.forked_after_jax = self.jax_started


_FORK = _Fork()
os.register_at_fork(before=_FORK.before, after_in_child=_FORK.in_child)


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
