"""Lets libsndfile read what is held in memory without the GIL.

From memory it calls back into Python for every 8 kB, and threads then wait on each other. From a
file it does not. So each thread has a nameless temporary file, whose pages it uses again and again.
"""

import tempfile
import threading
import weakref

from jaxdsp._io.source import Source

# A smaller recording takes few calls, and a larger one would reach the disk.
_SIZES = range(2**15, 2**24)
_THREAD = threading.local()


class _Scratch:
    """A file that is closed when its thread ends."""

    def __init__(self) -> None:
        self.file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, self.file.close)


def with_descriptor(source: Source) -> Source:
    """The same bytes, until this thread calls again."""
    if source.size not in _SIZES:
        return source
    if not hasattr(_THREAD, "scratch"):
        _THREAD.scratch = _Scratch()
    file = _THREAD.scratch.file
    file.seek(0)
    if file.write(source.read_at(0, source.size)) != source.size:
        raise OSError(f"the temporary folder, {tempfile.gettempdir()}, is full")
    file.truncate()
    return Source(source.name, source.size, source.read_at, file.fileno())
