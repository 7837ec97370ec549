"""URLs, through fsspec. Nothing else in jaxdsp calls it, so every message is made safe here."""

import contextlib
import dataclasses
import errno
import io
import os
import posixpath
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any, cast

from jaxdsp._core.lazy import optional_import
from jaxdsp._io.atomic import partial_file
from jaxdsp._io.source import Bytes, Source
from jaxdsp._storage.credentials import hide_secrets, without_credentials
from jaxdsp._storage.location import Location, Stamp
from jaxdsp._storage.ranges import RangeReader

# What the stores call a file's version, the most telling first.
_VERSIONS = ("ETag", "etag", "blob_id", "mtime", "Last-Modified", "last_modified", "created")


@dataclasses.dataclass(unsafe_hash=True, repr=False, slots=True)
class Url(Location):
    """A URL that the user gave, and a path below it.

    They are kept apart so that no name from a listing or an archive is ever parsed as a URL.
    """

    url: str
    options: Mapping[str, Any] = dataclasses.field(compare=False)
    below: str = ""
    is_remote = True

    @property
    def name(self) -> str:
        return f"{without_credentials(self.url)}/{self.below}".rstrip("/")

    @property
    def parent(self) -> "Url":
        if self.below:
            return Url(self.url, self.options, posixpath.dirname(self.below))
        return Url(self.url.partition("?")[0].rpartition("/")[0], self.options)

    def __truediv__(self, relative: str) -> "Url":
        return Url(self.url, self.options, posixpath.join(self.below, relative))

    def resolve_links(self) -> "Url":
        return self

    def is_folder(self) -> bool:
        with contextlib.suppress(FileNotFoundError), self._store() as (store, path):
            return bool(store.info(path)["type"] == "directory")
        return False

    def stamp(self) -> Stamp:
        with self._store() as (store, path):
            info = store.info(path)
        return Stamp(info["size"] or 0, 0, str(next(filter(None, map(info.get, _VERSIONS)), "")))

    def walk(self, on_error: Callable[[OSError], None]) -> Iterator[str]:
        try:
            yield from sorted(self._listing(None), key=lambda path: path.split("/"))
        except OSError as error:
            on_error(error)

    def glob(self, pattern: str) -> dict[str, bool]:
        with self._store() as (store, path):
            matches = store.glob(f"{path}/{pattern}", detail=True)
        return {_below(path, name): info["type"] == "directory" for name, info in matches.items()}

    def files(self) -> dict[str, int]:
        return self._listing(1)

    def sizes(self, paths: Collection[str]) -> dict[str, int]:
        listed = self._listing(None) if paths else {}
        return {path: listed[path] for path in paths if path in listed}

    @contextlib.contextmanager
    def open(self, ahead: int) -> Iterator[IO[bytes]]:
        caching = (
            {"block_size": ahead, "cache_type": "readahead"} if ahead else {"cache_type": "none"}
        )
        with self._store() as (store, path):
            file = store.open(path, "rb", **caching)
        with file:
            yield cast(IO[bytes], _GuardedFile(file, self))

    def source(self, stack: contextlib.ExitStack) -> Source:
        return self.part(stack, str(self), 0, self.stamp().size)

    def part(self, stack: contextlib.ExitStack, name: str, start: int, stop: int) -> Source:
        return Source(name, stop - start, RangeReader(self.read_range, start, stop - start).read_at)

    def read(self) -> bytes:
        with self._store() as (store, path):
            return bytes(store.cat_file(path))

    def read_range(self, start: int, stop: int) -> bytes:
        with self._store() as (store, path):
            data = bytes(store.cat_file(path, start=start, end=stop))
        # A web server that knows no ranges sends all of the file.
        return data[start:stop] if len(data) > stop - start else data

    def write(self, *pieces: Bytes, staging: Location) -> None:
        with self._store(writing=True) as (store, path):
            store.pipe_file(path, b"".join(pieces))

    def scratch_file(self) -> contextlib.AbstractContextManager[Path]:
        return partial_file(Path(tempfile.gettempdir()))

    def take(self, scratch_file: Path) -> None:
        with self._store(writing=True) as (store, path):
            store.put_file(str(scratch_file), path)

    def remove(self, paths: Iterable[str]) -> None:
        for relative in paths:
            with (
                contextlib.suppress(FileNotFoundError),
                (self / relative)._store() as (store, path),
            ):
                store.rm_file(path)

    def _listing(self, depth: int | None) -> dict[str, int]:
        with self._store() as (store, path):
            found = store.find(path, maxdepth=depth, detail=True)
        # Consoles mark a folder with an empty object whose name ends in "/".
        files = (name for name, info in found.items() if info["type"] == "file" and name[-1] != "/")
        return {_below(path, name): found[name]["size"] for name in files}

    @contextlib.contextmanager
    def _store(self, writing: bool = False) -> Iterator[tuple[Any, str]]:
        """fsspec's file system and the path in it. It keeps a connection for each process."""
        with self.safe_errors():
            # A listing that was remembered would hide what other processes have written.
            store, root = _fsspec().url_to_fs(
                self.url, **{**self.options, "use_listings_cache": False}
            )
            path = f"{root.rstrip('/')}/{self.below}" if self.below else root
            # An asynchronous driver is that of an object store, where this would make a bucket.
            if writing and not store.async_impl:
                store.makedirs(posixpath.dirname(path), exist_ok=True)
            yield store, path

    @contextlib.contextmanager
    def safe_errors(self) -> Iterator[None]:
        """Turns whatever a store's driver raises into an `OSError` that holds no credentials."""
        try:
            yield
        except ImportError:
            raise  # fsspec's message names the driver to install.
        except Exception as error:
            # fsspec's driver for the web calls any failure a missing file.
            missing = isinstance(error, FileNotFoundError)
            cause = error.__cause__ or error if missing else error
            if missing and not _is_other_failure(cause):
                raise FileNotFoundError(
                    errno.ENOENT, os.strerror(errno.ENOENT), self.name
                ) from None
            told = hide_secrets(str(cause), self.url, self.options)
            raise OSError(f"{self}: {type(cause).__name__}: {told}") from None


def options_for(protocol: str, options: Mapping[str, Any], is_chained: bool) -> Mapping[str, Any]:
    """A protocol's options, if there is a dict for each. fsspec itself sorts those of a chain."""
    protocols = _fsspec().available_protocols()
    if protocol not in protocols:
        raise ValueError(f"a URL's protocol must be one of fsspec's, such as s3, got {protocol}")
    is_by_protocol = not is_chained and options.keys() <= set(protocols)
    return dict(options.get(protocol, {}) if is_by_protocol else options)


def _fsspec() -> Any:
    return optional_import("fsspec", "a URL", "fsspec")


class _GuardedFile(io.RawIOBase):
    """A store's file, whose failed reads are safe to show."""

    def __init__(self, file: IO[bytes], url: Url) -> None:
        self._file, self._url = file, url

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._file.tell()

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        with self._url.safe_errors():
            return self._file.seek(offset, whence)

    def read(self, size: int = -1) -> bytes:
        with self._url.safe_errors():
            return self._file.read(size)

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


def _is_other_failure(cause: BaseException) -> bool:
    """Whether it is a failed connection, or an answer other than 404."""
    unreachable = isinstance(cause, OSError) and not isinstance(cause, FileNotFoundError)
    return unreachable or getattr(cause, "status", 404) != 404


def _below(folder: str, path: str) -> str:
    return path.removeprefix(folder).strip("/")
