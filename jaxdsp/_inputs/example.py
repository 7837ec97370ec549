"""One example of a corpus, and the places where its audio can be. Making one reads no audio."""

import abc
import contextlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from jaxdsp._core.text import printable
from jaxdsp._io.source import File, Source, open_source, source_of_bytes
from jaxdsp._storage import Location, Stamp

Warn = Callable[[str], None]

# The most audio in a tar's member or a Parquet row, which is read into memory whole.
MOST_ENTRY_BYTES = 2**30
# Manifests round their times, so a segment may overrun its file by this much.
_SLACK_SECONDS = 0.1


class AudioFile(NamedTuple):
    """A recording in a file of its own.

    Attributes:
        location: The file.
        required: False if it was only found in a folder, where a video need not have sound.
    """

    location: Location
    required: bool = True

    @property
    def name(self) -> str:
        """What messages call it."""
        return self.location.name

    def open(self, stack: contextlib.ExitStack, whole: bool) -> Source:
        """Its bytes, until the stack closes. With `whole`, a store is asked for all at once."""
        if whole and self.location.is_remote:
            return source_of_bytes(str(self.location), self.location.read())
        return self.location.source(stack)


class GivenFile(NamedTuple):
    """A recording that the user holds, as bytes or as a file object."""

    file: File

    def open(self, stack: contextlib.ExitStack, whole: bool) -> Source:
        """Its bytes, until the stack closes."""
        return open_source(self.file, stack)


class Entry(NamedTuple):
    """A recording in a shard.

    Attributes:
        shard: The tar or Parquet file.
        label: The member's name, or the row's number.
        place: Two numbers by which the shard finds it.
        size: In bytes. For a row it is the mean of its row group.
        fault: Why it cannot be read, if that is known.
        data: Its bytes, once they have been fetched.
    """

    shard: "Shard"
    label: str
    place: tuple[int, int]
    size: int
    fault: str | None = None
    data: bytes | None = None

    @property
    def name(self) -> str:
        """What messages call it."""
        return f"{self.label} in {self.shard.location.name}"

    def check(self) -> None:
        """Raises if it is known that it cannot be read."""
        if self.fault:
            raise ValueError(printable(f"{self.name} {self.fault}"))

    def with_data(self, data: bytes | None) -> "Entry":
        """The entry with what was fetched for it."""
        fault = "has no audio" if data is None else fault_of_size(len(data))
        return self._replace(fault=fault, data=None if fault else data)

    def open(self, stack: contextlib.ExitStack, whole: bool) -> Source:
        """Its bytes, until the stack closes."""
        self.check()
        if self.data is None:
            return self.shard.open_entry(self, stack, whole)
        return source_of_bytes(printable(self.name), self.data)


class Example(NamedTuple):
    """A clip, with its key and whatever else the corpus says of it."""

    key: str
    audio: AudioFile | Entry | GivenFile
    fields: dict[str, Any] | None = None
    offset: float = 0.0
    duration: float | None = None

    @property
    def is_segment(self) -> bool:
        """Whether it may be only a small part of its recording."""
        return bool(self.offset) or self.duration is not None

    def overrun(self, seconds: float) -> str | None:
        """What to say if only so many seconds were read, and the segment promised more."""
        if (self.offset and not seconds) or seconds + _SLACK_SECONDS < (self.duration or 0):
            return (
                f"has only {seconds:.2f} s: offset={self.offset}, duration={self.duration} "
                "passes the end"
            )
        return None


class Shard(abc.ABC):
    """A file of many examples.

    Attributes:
        location: The file.
        path: Its path below the folder or the glob that it was found by.
        audio_field: The member or column that holds the audio, if the user has named it.
        stamp: Its stamp, from when `examples` began.
        count: How many examples it has, from then too; 0 if it is damaged.
        has_numbered_keys: Whether a key is only a place, which another example can come to have.
    """

    stamp: Stamp
    count: int
    has_numbered_keys = False

    def __init__(self, location: Location, path: str, audio_field: str | None) -> None:
        self.location, self.path, self.audio_field = location, path, audio_field

    @abc.abstractmethod
    def examples(self, streamed: bool, warn: Warn) -> Iterator[Example]:
        """Lists them in the order of their audio, and then raises if the file is damaged.

        Args:
            streamed: Whether the audio will be read by `fetch`, and not by `open_entry`.
            warn: Is told of what is left out.
        """

    @abc.abstractmethod
    def open_entry(self, entry: Entry, stack: contextlib.ExitStack, whole: bool) -> Source:
        """One entry's bytes, with as little else as the format allows. `whole` is a hint."""

    @abc.abstractmethod
    def fetch(self, entries: Iterable[Entry]) -> Iterator[bytes | None]:
        """The bytes of entries that are in order, in one pass over the file."""

    @abc.abstractmethod
    def block_of(self, entry: Entry) -> int:
        """Entries of one block cannot be read without those before them."""

    def _changed(self) -> ValueError:
        return ValueError(f"{self.location} has changed since its examples were listed")


def fault_of_size(size: int) -> str | None:
    """The reason to refuse an entry of so many bytes, if there is one."""
    if size > MOST_ENTRY_BYTES:
        return f"has {size} bytes, and the limit is {MOST_ENTRY_BYTES}; make it a file of its own"
    return None


def segment_key(path: str, offset: float, duration: float | None) -> str:
    """The key of a stretch of a file, as in "talk.flac@1.5+2.0"."""
    return f"{path}@{offset}" + ("" if duration is None else f"+{duration}")
