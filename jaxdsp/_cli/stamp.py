"""What shows that a recording is the one that features were made from."""

import contextlib
import os
import zlib
from typing import NamedTuple

from jaxdsp._io.source import open_source

_CHUNK = 2**20


class Stamp(NamedTuple):
    """The size and time tell that a file has changed, and the checksum knows it after a move."""

    source_bytes: int
    source_mtime_ns: int
    source_crc32: int

    @classmethod
    def of(cls, path: str) -> "Stamp":
        """Reads the whole file."""
        status, checksum = os.stat(path), 0
        with contextlib.ExitStack() as stack:
            source = open_source(path, stack)
            for position in range(0, source.size, _CHUNK):
                chunk = source.read_at(position, min(_CHUNK, source.size - position))
                checksum = zlib.crc32(chunk, checksum)
        return cls(status.st_size, status.st_mtime_ns, checksum)
