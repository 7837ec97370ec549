"""What a path and a URL have in common."""

import abc
import contextlib
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import IO, NamedTuple

from jaxdsp._core.text import printable
from jaxdsp._io.source import Bytes, Source


class Stamp(NamedTuple):
    """What changes when a file does: its time on a disk, and its ETag or the like in a store."""

    size: int
    mtime_ns: int
    version: str = ""


class Location(abc.ABC):
    """A file or a folder, which need not exist. It can be pickled, and holds nothing open.

    Every failure is an `OSError`. A file is written whole or not at all: a store does that by
    itself, and a disk by renaming a file from a `staging` folder.
    """

    __slots__ = ()
    is_remote: bool

    @property
    @abc.abstractmethod
    def name(self) -> str:
        """The absolute path, or the URL without any credentials."""

    def __repr__(self) -> str:
        return printable(self.name)

    @property
    def basename(self) -> str:
        """The last part of the name."""
        return self.name.rpartition("/")[2]

    @property
    @abc.abstractmethod
    def parent(self) -> "Location":
        """The folder that holds it."""

    @abc.abstractmethod
    def __truediv__(self, relative: str) -> "Location":
        """What lies at a path below this folder. No character but "/" is special."""

    @abc.abstractmethod
    def resolve_links(self) -> "Location":
        """The same place by its one true name."""

    @abc.abstractmethod
    def is_folder(self) -> bool:
        """Whether it exists and is one."""

    @abc.abstractmethod
    def stamp(self) -> Stamp:
        """The file's size and version."""

    def exists(self) -> bool:
        """Whether there is such a file."""
        try:
            self.stamp()
        except (FileNotFoundError, NotADirectoryError):
            return False
        return True

    @abc.abstractmethod
    def walk(self, on_error: Callable[[OSError], None]) -> Iterator[str]:
        """The relative path of every file below this folder, in sorted order."""

    @abc.abstractmethod
    def glob(self, pattern: str) -> dict[str, bool]:
        """The relative paths below this folder that match, and whether each is a folder."""

    @abc.abstractmethod
    def files(self) -> dict[str, int]:
        """The size of each file directly in this folder. A missing folder has none."""

    @abc.abstractmethod
    def sizes(self, paths: Collection[str]) -> dict[str, int]:
        """The size of each of these files below this folder that exists."""

    @abc.abstractmethod
    def open(self, ahead: int) -> contextlib.AbstractContextManager[IO[bytes]]:
        """Opens the file to read. A request to a store fetches `ahead` more bytes than asked."""

    @abc.abstractmethod
    def source(self, stack: contextlib.ExitStack) -> Source:
        """Opens the file for a decoder, until the stack closes."""

    def part(self, stack: contextlib.ExitStack, name: str, start: int, stop: int) -> Source:
        """Opens some of its bytes likewise, as a file of this name."""
        return self.source(stack).part(name, start, stop)

    @abc.abstractmethod
    def read(self) -> bytes:
        """The whole file."""

    @abc.abstractmethod
    def read_range(self, start: int, stop: int) -> bytes:
        """Some of its bytes, with one request."""

    @abc.abstractmethod
    def write(self, *pieces: Bytes, staging: "Location") -> None:
        """Makes or replaces the file."""

    @abc.abstractmethod
    def scratch_file(self) -> contextlib.AbstractContextManager[Path]:
        """A path on this machine at which to build a large file, if this is the staging folder."""

    @abc.abstractmethod
    def take(self, scratch_file: Path) -> None:
        """Makes or replaces the file from a finished `scratch_file`."""

    @abc.abstractmethod
    def remove(self, paths: Iterable[str]) -> None:
        """Deletes these files below this folder, in order, if they exist."""


def raise_error(error: OSError) -> None:
    """The `on_error` of a walk that must see everything."""
    raise error
