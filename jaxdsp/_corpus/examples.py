"""What `AudioSource` was given, as a sequence of examples."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping, MutableSequence, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from typing_extensions import TypeIs

from jaxdsp._core import checks
from jaxdsp._core.progress import with_progress
from jaxdsp._core.text import printable
from jaxdsp._core.threads import WAITING_THREADS, map_in_order, thread_count
from jaxdsp._inputs.discovery import Finder
from jaxdsp._inputs.example import AudioFile, Entry, Example, GivenFile, Shard
from jaxdsp._inputs.segment import Segment, is_file
from jaxdsp._io.source import Bytes, File, PathLike, content_of
from jaxdsp._storage import Options, locate, raise_error

Item = File | Segment


class LazyExamples(Sequence[Example]):
    """A sequence of the user's own, which is read only where it is indexed. Keys are indices."""

    def __init__(self, items: Sequence[Item], options: Options) -> None:
        self.items, self._options = items, options

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: int) -> Example:  # type: ignore[override]
        segment = _as_segment(self.items[index], index)
        file = segment.audio
        audio = AudioFile(locate(file, self._options)) if _is_path(file) else GivenFile(file)
        return Example(str(index), audio, None, segment.offset, segment.duration)


def examples_of(given: Any, options: Options, audio_field: str | None) -> Sequence[Example]:
    """Lists the inputs, and the shards among them on several threads, unless they are lazy."""
    if isinstance(given, Segment) or is_file(given):
        given = [given]
    elif _is_lazy(given):
        return LazyExamples(given, options)
    elif not isinstance(given, Iterable):
        raise TypeError(f"paths must be a path, bytes, a Segment or a sequence, got {given!r:.80}")
    found = list(_find(given, Finder(options, audio_field, raise_error, checks.warn)))
    shards = [item for item in found if isinstance(item, Shard)]
    warnings: list[str] = []
    futures = map_in_order(
        lambda shard: list(shard.examples(False, warnings.append)),
        shards,
        thread_count(WAITING_THREADS),
    )
    listed = iter([future.result() for future in with_progress(futures, "listing", len(shards), 2)])
    for message in warnings:
        checks.warn(printable(message))
    return [e for item in found for e in (next(listed) if isinstance(item, Shard) else [item])]


def _find(given: Iterable[Item | Example], finder: Finder) -> Iterator[Example | Shard]:
    # A file object could be neither shared by threads nor sent to a worker.
    contents: dict[File, bytes] = {}
    for index, item in enumerate(given):
        if isinstance(item, Example):  # From `AudioSource.from_manifest`.
            yield item
            continue
        segment = _as_segment(item, index)
        file = segment.audio
        if not _is_path(file):
            if not isinstance(file, Bytes):
                file = contents.get(file) or contents.setdefault(file, content_of(file))
            yield Example(
                str(index), GivenFile(bytes(file)), None, segment.offset, segment.duration
            )
        elif isinstance(item, Segment):
            yield from finder.find(item)
        else:
            yield from map(_with_real_path, finder.find(file))


def _with_real_path(found: Example | Shard) -> Example | Shard:
    """A recording that was named by itself must exist, and is known by its real path."""
    if isinstance(found, Example) and found.fields is None and isinstance(found.audio, AudioFile):
        location, required = found.audio
        if required and not location.is_remote:
            return found._replace(audio=AudioFile(locate(Path(location.name).resolve(True))))
    return found


def item_of(example: Example) -> Item:
    """The example's path, bytes or `Segment`. One in a shard has only a name."""
    audio = example.audio
    file = audio.file if isinstance(audio, GivenFile) else audio.name
    is_line = example.fields is not None and isinstance(audio, AudioFile)
    return (
        Segment(file, example.offset, example.duration) if example.is_segment or is_line else file
    )


def identity_of(audio: AudioFile | Entry | GivenFile, resolve_links: bool) -> str:
    """What stands for a recording in a source's `repr`."""
    if isinstance(audio, GivenFile):
        return hashlib.sha256(content_of(audio.file)).hexdigest()
    if isinstance(audio, AudioFile) and resolve_links:
        return audio.location.resolve_links().name
    return audio.name


def _is_path(file: File) -> TypeIs[PathLike]:
    return isinstance(file, str | os.PathLike)


def _is_lazy(given: Any) -> bool:
    """Whether it is a sequence of the user's own. pandas indexes by label, so it is iterated."""
    listed = isinstance(given, tuple | MutableSequence | Mapping | np.ndarray)
    indexed = hasattr(given, "__len__") and hasattr(given, "__getitem__")
    return indexed and not listed and not hasattr(given, "iloc")


def _as_segment(item: Any, index: int) -> Segment:
    if not (isinstance(item, Segment) or is_file(item)):
        raise TypeError(
            f"paths[{index}] must be a path, a file's bytes or a Segment, got {item!r:.80}"
        )
    return item if isinstance(item, Segment) else Segment(item)
