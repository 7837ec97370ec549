"""Counts XLA compilations, and makes several at once."""

import contextlib
import dataclasses
import sys
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from typing import Any

import jax

from jaxdsp._runtime import plain

_EVENT = "/jax/core/compile/backend_compile_duration"
# Each compilation takes memory, and threads of its own.
_MOST_AT_ONCE = 8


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

    See Also:
        `bucketed` keeps the count low.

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


def compile_together(programs: Iterable[jax.stages.Lowered], total: int = 0) -> None:
    """Compiles on other threads while this one, which has the caller's settings, traces on.

    With a `total` above 1, it counts them on stderr.
    """
    jobs: list[Future[Any]] = []

    def report() -> None:
        if total > 1:
            done = sum(job.done() for job in jobs)
            print(
                f"\rjaxdsp: {done} of {total} buckets compiled", end="", file=sys.stderr, flush=True
            )

    pool = ThreadPoolExecutor(min(plain.runtime_like_xla().threads, _MOST_AT_ONCE))
    try:
        report()
        for program in programs:
            jobs.append(pool.submit(program.compile))
            report()
        for job in as_completed(jobs):
            job.result()
            report()
    finally:
        pool.shutdown(cancel_futures=True)
        print(end="\n" * (total > 1), file=sys.stderr)
