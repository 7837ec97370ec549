"""Turns each input into examples, or into the shards that hold them. No shard is opened."""

import dataclasses
import errno
import os
import posixpath
import re
from collections.abc import Callable, Iterator

from jaxdsp._inputs import suffixes
from jaxdsp._inputs.example import AudioFile, Example, Shard, Warn, segment_key
from jaxdsp._inputs.manifest import read_manifest
from jaxdsp._inputs.parquet import ParquetShard
from jaxdsp._inputs.segment import Segment
from jaxdsp._inputs.suffixes import has_suffix
from jaxdsp._inputs.tar import TarShard
from jaxdsp._io.source import PathLike
from jaxdsp._storage import Location, Options, locate

_WILDCARD = re.compile(r"[*?[]")


@dataclasses.dataclass(frozen=True)
class Finder:
    """How to search.

    Attributes:
        options: For the stores that URLs name.
        audio_field: The member or column of a shard that holds the audio, if it must be chosen.
        on_error: Is told of a folder that cannot be listed, and of a glob that matches nothing.
        warn: Is told of shards that are left out.
        resolve_links: Whether to name a folder by its real path, so that a file has one name.
        skipped: A folder whose files are never inputs.
    """

    options: Options = dataclasses.field(repr=False)
    audio_field: str | None
    on_error: Callable[[OSError], None]
    warn: Warn
    resolve_links: bool = False
    skipped: Location | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.audio_field, str | None):
            raise TypeError(f"audio_field must be a name or None, got {self.audio_field!r:.80}")

    def find(self, given: PathLike | Segment) -> Iterator[Example | Shard]:
        """What a file, a folder, a glob or a segment holds, in order."""
        if isinstance(given, Segment):
            assert isinstance(given.audio, str | os.PathLike)
            file, times = self._file(given.audio), (given.offset, given.duration)
            yield Example(segment_key(file.basename, *times), AudioFile(file), None, *times)
            return
        location = locate(given, self.options)
        if _WILDCARD.search(location.name) and not location.exists():
            yield from self._matches(location)
        elif _is_folder(location, given):
            folder = self._real(location)
            yield from self._chosen(folder, self._walk(folder), ())
        else:
            yield from self._contents(self._file(given), location.basename, required=True)

    def _real(self, folder: Location) -> Location:
        return folder.resolve_links() if self.resolve_links else folder

    def _file(self, path: PathLike) -> Location:
        """A linked file keeps its own name."""
        file = locate(path, self.options)
        return file if file.is_remote else self._real(file.parent) / file.basename

    def _walk(self, folder: Location) -> list[str]:
        return [path for path in folder.walk(self.on_error) if not suffixes.is_metadata(path)]

    def _matches(self, glob: Location) -> Iterator[Example | Shard]:
        """Keys start below the last folder that has no wildcard."""
        folder, pattern = glob.parent, glob.basename
        while _WILDCARD.search(folder.name) and not folder.exists():
            folder, pattern = folder.parent, f"{folder.basename}/{pattern}"
        folder = self._real(folder)
        paths: set[str] = set()
        for path, is_folder in folder.glob(pattern).items():
            if is_folder:
                paths.update(posixpath.join(path, below) for below in self._walk(folder / path))
            elif not suffixes.is_metadata(path):
                paths.add(path)
        if not paths:
            self.on_error(
                FileNotFoundError(errno.ENOENT, "No file has this name or matches it", glob.name)
            )
        in_order = sorted(paths, key=lambda path: path.split("/"))
        yield from self._chosen(folder, in_order, suffixes.MANIFEST)

    def _chosen(
        self, folder: Location, paths: list[str], last_choice: tuple[str, ...]
    ) -> Iterator[Example | Shard]:
        """Takes one kind of file, since audio often lies beside the archive that it came in."""
        inside = f"{self.skipped.name}/" if self.skipped else None
        audio = [path for path in paths if has_suffix(path, suffixes.AUDIO)]
        shards = [
            path
            for path in paths
            if has_suffix(path, suffixes.SHARD)
            and not (inside and (folder / path).name.startswith(inside))
        ]
        if audio and shards:
            self.warn(
                f"{folder} has audio files, so its {len(shards)} shards were left out; "
                f"to read those, name them or give a glob that matches only such as {shards[0]!r}"
            )
        for path in audio or shards or [path for path in paths if has_suffix(path, last_choice)]:
            yield from self._contents(folder / path, path, required=False)

    def _contents(self, file: Location, path: str, required: bool) -> Iterator[Example | Shard]:
        """A file that is of no other kind is taken for audio, whatever its suffix."""
        if has_suffix(path, suffixes.TAR):
            yield TarShard(file, path, self.audio_field)
        elif has_suffix(path, suffixes.PARQUET):
            yield ParquetShard(file, path, self.audio_field, self.options)
        elif has_suffix(path, suffixes.MANIFEST):
            yield from read_manifest(file, self.options, posixpath.dirname(path))
        else:
            yield Example(path, AudioFile(file, required))


def _is_folder(location: Location, given: PathLike) -> bool:
    """A store is not asked about what is named as a file, which would take a request for each."""
    known = suffixes.AUDIO + suffixes.SHARD + suffixes.MANIFEST
    if location.is_remote and has_suffix(location.name, known):
        return os.fspath(given).endswith("/")
    return location.is_folder()
