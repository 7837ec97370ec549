"""Counts XLA compilations."""

import contextlib
import dataclasses
import threading
from collections.abc import Iterator
from typing import Any

import jax

_EVENT = "/jax/core/compile/backend_compile_duration"


@dataclasses.dataclass
class Compilations:
    """How many programs have been compiled so far, and how long that took."""

    count: int = 0
    seconds: float = 0.0


@contextlib.contextmanager
def count_compilations() -> Iterator[Compilations]:
    """Counts the programs that JAX compiles, on any thread, inside a `with` block.

    A program read from the persistent cache counts too, with the time that reading it took.

    Yields:
        An object with `count` and `seconds`.

    Example:
        >>> double = jax.jit(lambda x: 2 * x)
        >>> with dsp.count_compilations() as compilations:
        ...     results = [double(np.ones(n)) for n in (3, 3, 4)]
        >>> compilations.count
        2
    """
    tally, lock = Compilations(), threading.Lock()

    def listen(event: str, duration_secs: float, **_: Any) -> None:
        if event == _EVENT:
            with lock:
                tally.count += 1
                tally.seconds += duration_secs

    jax.monitoring.register_event_duration_secs_listener(listen)
    try:
        yield tally
    finally:
        jax.monitoring.unregister_event_duration_listener(listen)
