"""The cores, and work on many files at once."""

import collections
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_MOST_THREADS = 16


def usable_cores() -> int:
    """How many this process may run on."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return cores or 1


def map_in_order(fn: Callable[[T], R], items: Iterable[T], least: int = 1) -> Iterator[Future[R]]:
    """Yields each item's call, on a thread for each core and `least` or more, never far ahead."""
    threads = min(max(usable_cores(), least), _MOST_THREADS)
    waiting: collections.deque[Future[R]] = collections.deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for item in items:
            waiting.append(pool.submit(fn, item))
            if len(waiting) > 4 * threads:
                yield waiting.popleft()
        while waiting:
            yield waiting.popleft()
    finally:
        pool.shutdown(cancel_futures=True)
