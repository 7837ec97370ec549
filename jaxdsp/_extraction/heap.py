"""Keeps freed memory in a Dask worker for the length of a task.

Dask starts its workers with `MALLOC_TRIM_THRESHOLD_=65536`, so that glibc hands every array back to
the system. Each clip's arrays then fault in page by page, which takes a third of the time.
"""

import contextlib
import ctypes
import os
import threading
from collections.abc import Iterator

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # From malloc.h.
_DASKS = {_TRIM_THRESHOLD: 2**16, _MMAP_THRESHOLD: 2**17}
# The most that glibc would choose by itself.
_OURS = {_TRIM_THRESHOLD: 2**26, _MMAP_THRESHOLD: 2**25}
_LOCK = threading.Lock()
_tasks = 0


@contextlib.contextmanager
def reusing_memory() -> Iterator[None]:
    """Dask's values are back once no task is left. Values that the user has chosen are kept."""
    _count_tasks(1)
    try:
        yield
    finally:
        _count_tasks(-1)


def _count_tasks(change: int) -> None:
    global _tasks
    mallopt = getattr(ctypes.CDLL(None), "mallopt", None)
    if mallopt and os.environ.get("MALLOC_TRIM_THRESHOLD_") == str(_DASKS[_TRIM_THRESHOLD]):
        with _LOCK:
            _tasks += change
            for parameter, value in (_OURS if _tasks else _DASKS).items():
                mallopt(parameter, value)
