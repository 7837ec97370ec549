"""What is stored about each example beside its features, in either format."""

import functools
import hashlib
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from jaxdsp._storage import Stamp

WORK = ".jaxdsp"  # Unfinished writes, and whatever else a finished folder can do without.

Settings = dict[str, Any]
# An `Origin`'s fields, with `key`, `fields`, `seconds` and `source_crc32`.
Record = dict[str, Any]


class Origin(NamedTuple):
    """The file that an example came from, as it was then. If that changes, the example is redone.

    Attributes:
        source: The recording or the shard.
        source_bytes: Its size.
        source_mtime_ns: Its time, on a disk.
        source_version: Its version in a store, and a checksum of any line of a manifest.
        source_examples: How many examples it has, if it is a whole shard; otherwise 0.
    """

    source: str
    source_bytes: int
    source_mtime_ns: int
    source_version: str = ""
    source_examples: int = 0

    @property
    def stamp(self) -> Stamp:
        """Its size, time and version."""
        return Stamp(self.source_bytes, self.source_mtime_ns, self.source_version)

    @classmethod
    def of(cls, record: Record) -> "Origin":
        """The origin that a record states."""
        return cls(**{name: record[name] for name in cls._fields if name in record})


# A mark is a record cut down to digests, so that NumPy can compare many millions.
MARK = np.dtype([("key", "S16"), ("source", "S8"), ("stamp", "S8"), ("examples", "<i8")])


def marks_of(outputs: Iterable[str], origins: Iterable[Origin]) -> np.ndarray:
    """The mark of each example. Keys count as equal if their `output_of` is."""
    pairs = zip(outputs, origins, strict=True)
    return np.array([(key_digest(out), *_origin_mark(origin)) for out, origin in pairs], MARK)


def key_digest(output: str) -> bytes:
    """A mark's key."""
    return _digest(output, 16)


def source_digest(source: str) -> bytes:
    """A mark's source."""
    return _digest(source, 8)


def stamp_digest(stamp: Stamp) -> bytes:
    """A mark's stamp."""
    return _digest(ascii(tuple(stamp)), 8)


@functools.lru_cache(maxsize=64)
def _origin_mark(origin: Origin) -> tuple[bytes, bytes, int]:
    """A mark without its key."""
    return source_digest(origin.source), stamp_digest(origin.stamp), origin.source_examples


def _digest(text: str, size: int) -> bytes:
    # NumPy drops a string's trailing zeros.
    return (
        hashlib.blake2b(text.encode("utf-8", "surrogatepass"), digest_size=size)
        .digest()
        .rstrip(b"\0")
    )


def newest(marks: np.ndarray) -> np.ndarray:
    """The index of the last mark of each key, in the order of the keys' digests."""
    order = np.argsort(marks["key"], kind="stable")
    keys = marks["key"][order]
    return order[np.append(keys[1:] != keys[:-1], True)[: len(keys)]]


def distinct(all_settings: Iterable[Settings]) -> list[Settings]:
    """Each of these once. Dicts cannot go in a set."""
    found: list[Settings] = []
    for settings in all_settings:
        if settings not in found:
            found.append(settings)
    return found


def output_of(key: str) -> str:
    """The `.npy` file for a key. Whatever the key is, that lies inside the folder."""
    parts = (part for part in key.split("/") if part not in ("", "."))
    return "/".join(f"_{part}" if part in ("..", WORK) else part for part in parts) + ".npy"


def check_version(record: Any, version: int, fields: dict[str, Any], where: str) -> None:
    """Raises unless it is an object of this format version, with fields of these types."""
    stated = record.get("format_version") if isinstance(record, dict) else None
    if isinstance(stated, int) and stated > version:
        raise ValueError(
            f"{where} has format version {stated}, and this jaxdsp knows up to {version}; "
            "upgrade jaxdsp"
        )
    if stated != version or not all(isinstance(record.get(n), t) for n, t in fields.items()):
        raise ValueError(f"{where} is damaged or is not jaxdsp's; remove it, or use another folder")
