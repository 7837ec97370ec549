"""A path, bytes or a file object as one thing: bytes of a known size, to be read anywhere."""

import contextlib
import io
import os
import re
import shutil
import stat
import tempfile
from collections.abc import Callable, Iterator
from typing import IO, Any

from jaxdsp._core.interrupts import deferred_interrupts
from jaxdsp._core.text import printable

PathLike = str | os.PathLike[str]
Bytes = bytes | bytearray | memoryview
File = PathLike | Bytes | IO[bytes]

_CHUNK = 2**18
_LONGEST_MATCH = 16
# A stream that cannot seek is copied first: to memory up to this size, and to disk beyond it.
_MOST_SPOOLED = 2**25
_UNGUARDED = contextlib.nullcontext()


class Source:
    """An open file's content.

    Attributes:
        name: What messages call it.
        size: In bytes.
        read_at: Takes a position and a count, and gives fewer bytes only at the end.
        descriptor: For a path, that of the open file.
    """

    def __init__(
        self,
        name: str,
        size: int,
        read_at: Callable[[int, int], bytes],
        descriptor: int | None = None,
    ) -> None:
        self.name, self.size, self.read_at, self.descriptor = name, size, read_at, descriptor
        self.viewed = False
        self.error: Exception | None = None

    def part(self, name: str, start: int, stop: int) -> "Source":
        """Some of the bytes, as a file of their own."""
        size = stop - start
        return Source(name, size, lambda at, n: self.read_at(start + at, max(min(n, size - at), 0)))

    def find(self, pattern: bytes, start: int) -> int | None:
        """The first position from `start` on where a short regular expression matches."""
        for position in range(max(start, 0), self.size, _CHUNK):
            if match := re.search(pattern, self.read_at(position, _CHUNK + _LONGEST_MATCH), re.S):
                return position + match.start()
        return None

    def guard(self) -> contextlib.AbstractContextManager[None]:
        """Goes around a decoder's calls. It would take a failed read of a `View` for the end."""
        return self._guard() if self.viewed else _UNGUARDED

    @contextlib.contextmanager
    def _guard(self) -> Iterator[None]:
        with deferred_interrupts():
            try:
                yield
            finally:
                if self.error:
                    raise self.error from None


class View:
    """A source as a file for a decoder, from `start` on, with the bytes at one place replaced.

    C calls these methods, so they leave errors in the source for its `guard` to raise.
    """

    def __init__(
        self, source: Source, start: int = 0, patch: tuple[int, bytes] | None = None
    ) -> None:
        self._source, self._start, self._patch, self._position = source, start, patch, 0
        self._size = source.size - start
        source.viewed = True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        # As in a real file, a seek to an impossible place moves nothing.
        if 0 <= (position := offset + (0, self._position, self._size)[whence]) < 2**62:
            self._position = position
        return self._position

    def read(self, count: int) -> bytes:
        first, count = self._start + self._position, min(count, self._size - self._position)
        try:
            data = self._source.read_at(first, count) if count > 0 else b""
        except Exception as error:
            self._source.error = error
            return b""
        self._position += len(data)
        if self._patch and first < self._patch[0] + len(self._patch[1]):
            patch = dict(enumerate(self._patch[1], self._patch[0] - first))
            return bytes(patch.get(i, byte) for i, byte in enumerate(data))
        return data

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


def open_source(file: File | Source, stack: contextlib.ExitStack) -> Source:
    """Opens a file until the stack closes. A file object is left open, and where it was."""
    if isinstance(file, Source):
        return file
    if isinstance(file, str | os.PathLike):
        name = name_of(file)
        status = os.stat(file)
        if not stat.S_ISREG(status.st_mode):
            raise ValueError(f"path must be a regular file or a file object, got {name}")
        descriptor = os.open(file, os.O_RDONLY)
        stack.callback(os.close, descriptor)
        return Source(name, status.st_size, lambda at, n: os.pread(descriptor, n, at), descriptor)
    if isinstance(file, Bytes):
        data = bytes(file)
        return source_of_bytes(f"<{len(data)} bytes>", data)
    if not hasattr(file, "read") or not isinstance(file.read(0), Bytes):
        raise TypeError(f"path must be a path, a file's bytes or a binary file, got {file!r:.80}")
    name = name_of(file)
    if hasattr(file, "seek") and getattr(file, "seekable", lambda: True)():
        stack.callback(file.seek, file.tell())
    else:
        copy = stack.enter_context(tempfile.SpooledTemporaryFile(_MOST_SPOOLED))  # noqa: SIM115
        shutil.copyfileobj(file, copy)
        file = copy
    file.seek(0, io.SEEK_END)
    return Source(name, file.tell(), lambda at, n: _read_fully(file, at, n))


def source_of_bytes(name: str, data: bytes) -> Source:
    """A file that is held in memory."""
    return Source(name, len(data), lambda at, n: data[at : at + n])


def content_of(file: File) -> bytes:
    """All of a file's bytes."""
    with contextlib.ExitStack() as stack:
        source = open_source(file, stack)
        return source.read_at(0, source.size)


def name_of(file: object) -> str:
    """What messages call a path or a file object."""
    name = file if isinstance(file, str | os.PathLike) else getattr(file, "name", None)
    if isinstance(name, str | os.PathLike):
        return printable(os.fsdecode(name))
    return f"<{type(file).__name__}>"


def _read_fully(file: IO[bytes], position: int, count: int) -> bytes:
    file.seek(position)
    data = b""
    while len(data) < count and (more := file.read(count - len(data))):
        data += more
    return data
