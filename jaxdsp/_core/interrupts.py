"""Keeps Ctrl-C from being lost.

Python raises `KeyboardInterrupt` in whatever code runs next. In a callback from C, such as the one
that JAX gives the garbage collector or a decoder's read, it is printed and then forgotten.
"""

import contextlib
import signal
import sys
import threading
from collections.abc import Iterator
from types import FrameType
from typing import Any

_INTERRUPTED = threading.Event()


@contextlib.contextmanager
def deferred_interrupts() -> Iterator[None]:
    """Delivers a Ctrl-C that comes during the block at its end, and a second one at once."""
    handler = signal.getsignal(signal.SIGINT)
    if not callable(handler) or threading.current_thread() is not threading.main_thread():
        yield
        return
    arrived = []

    def defer(number: int, frame: FrameType | None) -> None:
        arrived.append((number, frame))
        signal.signal(signal.SIGINT, handler)

    signal.signal(signal.SIGINT, defer)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if arrived:
            handler(*arrived[0])


def watch_for_interrupts() -> None:
    """Makes `stop_if_interrupted` work, unless the process is meant to ignore Ctrl-C."""
    if signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        return
    report = sys.unraisablehook

    def interrupt(*_: Any) -> None:
        _INTERRUPTED.set()
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    sys.unraisablehook = lambda lost: None if lost.exc_type is KeyboardInterrupt else report(lost)


def stop_if_interrupted() -> None:
    """Raises the interrupt again if the program has gone on after one."""
    if _INTERRUPTED.is_set():
        raise KeyboardInterrupt
