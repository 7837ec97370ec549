"""The cores, and work on many files at once."""

import collections
import os
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_MOST_THREADS = 16
# The fewest threads for work that is mostly waiting, for a store or a network's disk.
WAITING_THREADS = 8
_MOST_BYTES_AHEAD = 2**29


def usable_cores() -> int:
    """How many this process may run on."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return cores or 1


def thread_count(least: int = 1) -> int:
    """One thread for each core up to a limit, and `least` or more."""
    return max(min(usable_cores(), _MOST_THREADS), least)


def map_in_order(
    fn: Callable[[T], R],
    items: Iterable[T],
    threads: int,
    ahead: int = 4,
    held_bytes: Callable[[T], int] = lambda item: 0,
) -> Generator[Future[R], None, None]:
    """Yields each item's call. Up to `ahead` wait for each thread, and fewer if they are large."""
    waiting: collections.deque[tuple[Future[R], int]] = collections.deque()
    pool, held = ThreadPoolExecutor(threads), 0
    try:
        for item in items:
            waiting.append((pool.submit(fn, item), size := held_bytes(item)))
            held += size
            while len(waiting) > ahead * threads or (held > _MOST_BYTES_AHEAD and len(waiting) > 1):
                future, size = waiting.popleft()
                held -= size
                yield future
        while waiting:
            yield waiting.popleft()[0]
    finally:
        pool.shutdown(cancel_futures=True)
