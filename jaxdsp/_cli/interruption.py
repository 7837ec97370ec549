"""Remembers a Ctrl-C, in case its exception was raised where Python could only print it."""

import signal
import sys
import threading
from typing import Any

_INTERRUPTED = threading.Event()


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
