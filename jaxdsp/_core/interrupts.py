"""Keeps Ctrl-C from being lost.

Python raises `KeyboardInterrupt` in whatever code runs next. In a callback from C, such as the one
that JAX gives the garbage collector or a decoder's read, it is printed and then forgotten.
"""

import contextlib
import signal
import threading
from collections.abc import Iterator


@contextlib.contextmanager
def deferred_interrupts() -> Iterator[None]:
    """Delivers a Ctrl-C that comes during the block at its end."""
    handler = signal.getsignal(signal.SIGINT)
    if not callable(handler) or threading.current_thread() is not threading.main_thread():
        yield
        return
    arrived = []
    signal.signal(signal.SIGINT, lambda *details: arrived.append(details))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if arrived:
            handler(*arrived[0])
