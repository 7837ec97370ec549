"""Lists of small objects in about a tenth of the memory."""

import pickle
import zlib
from typing import Any


def pack(items: list[Any]) -> bytes:
    """The items, pickled and compressed."""
    return zlib.compress(pickle.dumps(items), 1)


def unpack(packed: bytes) -> list[Any]:
    """Undoes `pack`."""
    return list(pickle.loads(zlib.decompress(packed)))
