"""Keeps a forked process from hanging: in JAX, whose threads it lacks, or in a half-done import."""

import importlib
import os
import threading
from typing import Any

import jax


class _Unequal(int):
    """The same number to whatever reads it, but a new one to whatever compares it."""

    def __eq__(self, other: object) -> bool:
        return False


def _jax_has_started() -> bool:
    """JAX has no public query for this, but once started it refuses a new number of devices."""
    devices = jax.config.values["jax_num_cpu_devices"]
    try:
        jax.config.update("jax_num_cpu_devices", _Unequal(devices))
    except RuntimeError:
        return True
    jax.config.update("jax_num_cpu_devices", devices)
    return False


class _Fork:
    started = stranded = False

    def before(self) -> None:
        self.started = self.started or _jax_has_started()

    def in_child(self) -> None:
        self.stranded = self.started


_FORK = _Fork()
os.register_at_fork(before=_FORK.before, after_in_child=_FORK.in_child)


def check_not_forked() -> None:
    """Raises where a call into JAX could hang."""
    if _FORK.stranded:
        raise RuntimeError(
            "this process was forked after JAX had started, so JAX could hang in it. Use the NumPy "
            "functions in jaxdsp.host, or start workers with multiprocessing's 'spawn' method."
        )


_IMPORTING = threading.RLock()
os.register_at_fork(
    before=_IMPORTING.acquire, after_in_parent=_IMPORTING.release, after_in_child=_IMPORTING.release
)


def imported(name: str) -> Any:
    """Imports a module on first use. A fork waits, since the child could never finish it."""
    with _IMPORTING:
        return importlib.import_module(name)
