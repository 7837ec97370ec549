"""Paths on this machine. They need no extra package."""

import contextlib
import dataclasses
import glob
import os
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import IO

from jaxdsp._io.atomic import partial_file
from jaxdsp._io.source import Bytes, Source, content_of, open_source
from jaxdsp._storage.location import Location, Stamp


@dataclasses.dataclass(unsafe_hash=True, repr=False, slots=True)
class LocalPath(Location):
    """An absolute path."""

    path: str
    is_remote = False

    @property
    def name(self) -> str:
        return self.path

    @property
    def parent(self) -> "LocalPath":
        return LocalPath(os.path.dirname(self.path))

    def __truediv__(self, relative: str) -> "LocalPath":
        return LocalPath(f"{self.path.rstrip('/')}/{relative}")

    def resolve_links(self) -> "LocalPath":
        return LocalPath(os.path.realpath(self.path))

    def is_folder(self) -> bool:
        return os.path.isdir(self.path)

    def stamp(self) -> Stamp:
        status = os.stat(self.path)
        return Stamp(status.st_size, status.st_mtime_ns)

    def walk(self, on_error: Callable[[OSError], None]) -> Iterator[str]:
        return _walk(self.path, "", on_error, ())

    def glob(self, pattern: str) -> dict[str, bool]:
        matches = glob.iglob(pattern, root_dir=self.path, recursive=True)
        return {match.rstrip("/"): (self / match).is_folder() for match in matches}

    def files(self) -> dict[str, int]:
        entries = os.scandir(self.path) if self.is_folder() else ()
        return self.sizes([entry.name for entry in entries if entry.is_file()])

    def sizes(self, paths: Collection[str]) -> dict[str, int]:
        found = {}
        for path in paths:
            with contextlib.suppress(OSError, ValueError):
                found[path] = os.stat(f"{self.path}/{path}").st_size
        return found

    def open(self, ahead: int) -> IO[bytes]:
        # Opening a pipe would wait for ever.
        if self.exists() and not os.path.isfile(self.path):
            raise OSError(f"{self} must be a regular file")
        return open(self.path, "rb")

    def source(self, stack: contextlib.ExitStack) -> Source:
        return open_source(self.path, stack)

    def read(self) -> bytes:
        return content_of(self.path)

    def read_range(self, start: int, stop: int) -> bytes:
        with contextlib.ExitStack() as stack:
            return open_source(self.path, stack).read_at(start, stop - start)

    def write(self, *pieces: Bytes, staging: Location) -> None:
        with staging.scratch_file() as partial:
            with partial.open("wb") as file:
                file.writelines(pieces)
            self.take(partial)

    def scratch_file(self) -> contextlib.AbstractContextManager[Path]:
        return partial_file(Path(self.path))

    def take(self, scratch_file: Path) -> None:
        if not self.parent.is_folder():
            os.makedirs(self.parent.path, exist_ok=True)
        os.replace(scratch_file, self.path)

    def remove(self, paths: Iterable[str]) -> None:
        for path in paths:
            Path(self.path, path).unlink(missing_ok=True)


def _walk(
    folder: str, prefix: str, on_error: Callable[[OSError], None], ancestors: tuple[str, ...]
) -> Iterator[str]:
    """Links are followed, except back into an ancestor."""
    real = os.path.realpath(folder)
    if real in ancestors:
        return
    try:
        names = sorted(os.listdir(folder))
    except OSError as error:
        on_error(error)
        return
    for name in names:
        if os.path.isdir(path := os.path.join(folder, name)):
            yield from _walk(path, f"{prefix}{name}/", on_error, (*ancestors, real))
        else:
            yield prefix + name
