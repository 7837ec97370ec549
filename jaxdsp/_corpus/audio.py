"""Recordings as a random-access source of clips."""

import hashlib
import itertools
import operator
import os
from collections.abc import Iterable, Iterator, Mapping, MutableSequence, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from jaxdsp import io
from jaxdsp._core import checks
from jaxdsp._core.fractions import resampled_length
from jaxdsp._core.lazy import lazy_import
from jaxdsp._core.threads import map_in_order
from jaxdsp._corpus.digest import digest
from jaxdsp._corpus.manifest import read_manifest
from jaxdsp._corpus.segment import Segment, is_file
from jaxdsp._io.discovery import has_suffix, walk
from jaxdsp._io.source import Bytes, File, content_of
from jaxdsp._resampling.resample import rate_ratio

Item = File | Segment

# Reading headers is mostly waiting, above all on a network's disk.
_FEWEST_THREADS = 4
_FILES_IN_A_TASK = 8
_FEWEST_FOR_PROGRESS = 200
# Manifests round their times, so a segment may overrun its file by this much.
_SLACK_SECONDS = 0.1


class AudioSource:
    """Recordings as mono float32 clips of shape `(samples,)`, decoded when they are indexed.

    Args:
        paths: Files, folders, files' bytes and `Segment`s, or one of them. Folders are walked in
            sorted order. A sequence of your own, with `__len__` and `__getitem__`, is read only
            where it is indexed, so it cannot hold folders.
        sample_rate: The rate that every clip is resampled to.
        channel: The number of one channel to take, from 0. By default all are averaged.

    Attributes:
        paths: The recordings, in the order of their indices.
        records: From `from_manifest`, each clip's line as a dict; otherwise None.

    Example:
        >>> dsp.io.save("clip.wav", np.zeros((2, 44100)), 44100)
        >>> source = dsp.data.AudioSource(".", sample_rate=16000)
        >>> len(source), source[0].shape, source.lengths
        (1, (16000,), array([16000]))
    """

    records: list[dict[str, Any]] | None = None
    _lengths: np.ndarray | None = None
    _digest: str | None = None

    def __init__(
        self,
        paths: Item | Iterable[Item] | Sequence[Item],
        *,
        sample_rate: float,
        channel: int | None = None,
    ) -> None:
        self.channel = None if channel is None else checks.integer("channel", channel, 0)
        self.sample_rate = checks.rate("sample_rate", sample_rate)
        given: Any = [paths] if isinstance(paths, Segment) or is_file(paths) else paths
        self.paths: Sequence[Any] = given if _is_lazy(given) else tuple(_list_items(given))
        if not len(self.paths):
            raise ValueError(f"paths must hold at least one audio file, got {paths!s}")

    @classmethod
    def from_manifest(cls, path: File, *, sample_rate: float, channel: int | None = None) -> Self:
        """The clips of a NeMo manifest, with each one's line in `records`. No audio is read.

        Args:
            path: JSON lines with `audio_filepath`, and optionally `offset` and `duration` in
                seconds. Relative paths start at the manifest's folder, or else at the working one.
            sample_rate: The rate that every clip is resampled to.
            channel: The number of one channel to take, from 0. By default all are averaged.

        Returns:
            An `AudioSource`.

        Example:
            >>> dsp.io.save("talk.flac", np.zeros(48000), 16000)
            >>> line = b'{"audio_filepath": "talk.flac", "offset": 1, "duration": 2, "text": "hi"}'
            >>> source = dsp.data.AudioSource.from_manifest(line, sample_rate=16000)
            >>> source[0].shape, source.records[0]["text"]
            ((32000,), 'hi')
        """
        segments, records = read_manifest(path)
        source = cls(segments, sample_rate=sample_rate, channel=channel)
        source.records = records
        return source

    @property
    def lengths(self) -> np.ndarray:
        """Each clip's length, read on first use on several threads, with a bar on a terminal."""
        if self._lengths is None:
            self._lengths = np.fromiter(
                _with_progress(self._read_lengths(), len(self)), int, len(self)
            )
        return self._lengths

    @lengths.setter
    def lengths(self, lengths: np.ndarray) -> None:
        self._lengths = lengths

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> np.ndarray:
        segment = self._segment(range(len(self))[operator.index(index)])
        offset, duration, rate = segment.offset, segment.duration, self.sample_rate
        try:
            x, _ = io.load(
                segment.audio,
                sample_rate=rate,
                mono=True,
                channel=self.channel,
                offset=offset,
                duration=duration,
            )
        except ValueError as error:
            raise ValueError(f"clip {index}: {error}") from None
        if (offset and not x.size) or x.size / rate + _SLACK_SECONDS < (duration or 0):
            checks.warn(f"clip {index} has only {x.size / rate:.2f} s: {segment} passes the end")
        return x[0]

    def __repr__(self) -> str:
        # Grain compares this when it restores a checkpoint.
        if self._digest is None:
            self._digest = digest(tuple(self._identities()))
        channel = "" if self.channel is None else f", channel {self.channel}"
        return f"AudioSource({len(self)} files, {self.sample_rate} Hz{channel}, {self._digest})"

    def _segment(self, index: int) -> Segment:
        item = _checked_item(self.paths[index], index)
        return item if isinstance(item, Segment) else Segment(item)

    def _identities(self) -> Iterator[object]:
        """Each clip's recording and its place there. Neighbouring clips share one hash of it."""
        lazy = _is_lazy(self.paths)
        indices: Iterable[int] = range(len(self))
        if lazy and not isinstance(self.paths[0], str | os.PathLike):
            indices = 0, len(self) // 2, len(self) - 1  # Reading all could load the whole corpus.
        for audio, run in itertools.groupby(map(self._segment, indices), lambda s: s.audio):
            if isinstance(audio, str | os.PathLike):
                name = os.path.realpath(audio) if lazy else os.path.abspath(audio)
            else:
                name = hashlib.sha256(content_of(audio)).hexdigest()
            yield from ((name, segment.offset, segment.duration) for segment in run)

    def _read_lengths(self) -> Iterator[int]:
        """The sequence is indexed on this thread alone, and each file is opened once."""
        known: dict[str, io.Info] = {}

        def info(index: int, audio: File) -> io.Info:
            try:
                if not isinstance(audio, str | os.PathLike):
                    return io.info(audio)
                return known.get(path := os.fspath(audio)) or known.setdefault(path, io.info(path))
            except ValueError as error:
                raise ValueError(f"clip {index}: {error}") from None

        def measure(runs: list[list[tuple[int, Segment]]]) -> list[int]:
            infos = (info(run[0][0], run[0][1].audio) for run in runs)
            return [self._length(s, i) for run, i in zip(runs, infos, strict=True) for _, s in run]

        segments = ((index, self._segment(index)) for index in range(len(self)))
        runs = (list(run) for _, run in itertools.groupby(segments, lambda pair: pair[1].audio))
        tasks = iter(lambda: list(itertools.islice(runs, _FILES_IN_A_TASK)), [])
        for task in map_in_order(measure, tasks, _FEWEST_THREADS):
            yield from task.result()

    def _length(self, segment: Segment, info: io.Info) -> int:
        frames = max(info.frames - round(segment.offset * info.sample_rate), 0)
        if segment.duration is not None:
            frames = min(frames, round(segment.duration * info.sample_rate))
        return int(resampled_length(frames, *rate_ratio(info.sample_rate, self.sample_rate)))


def _is_lazy(given: Any) -> bool:
    """Whether it is a sequence of the user's own. pandas indexes by label, so it is iterated."""
    listed = isinstance(given, tuple | MutableSequence | Mapping | np.ndarray) or hasattr(
        given, "iloc"
    )
    return not listed and hasattr(given, "__len__") and hasattr(given, "__getitem__")


def _list_items(given: Iterable[Item]) -> Iterator[Item]:
    if not isinstance(given, Iterable):
        raise TypeError(f"paths must be a path, bytes, a Segment or a sequence, got {given!r:.80}")
    # A file object could be neither shared by threads nor sent to a worker.
    contents: dict[File, bytes] = {}

    def portable_file(audio: File) -> File:
        if isinstance(audio, str | os.PathLike):
            return os.path.abspath(audio) if not os.path.isabs(audio) else audio
        if isinstance(audio, Bytes):
            return bytes(audio)
        return contents.get(audio) or contents.setdefault(audio, content_of(audio))

    for index, unchecked in enumerate(given):
        item = _checked_item(unchecked, index)
        if isinstance(item, Segment):
            audio = portable_file(item.audio)
            yield item if audio is item.audio else Segment(audio, item.offset, item.duration)
        elif not isinstance(item, str | os.PathLike):
            yield portable_file(item)
        elif Path(item).is_dir():
            yield from map(os.path.abspath, filter(has_suffix, walk(Path(item), _raise)))
        else:
            yield str(Path(item).resolve(True))


def _checked_item(item: Any, index: int) -> Item:
    if not (isinstance(item, Segment) or is_file(item)):
        raise TypeError(
            f"paths[{index}] must be a path, a file's bytes or a Segment, got {item!r:.80}"
        )
    return item


def _with_progress(lengths: Iterator[int], total: int) -> Iterable[int]:
    if total < _FEWEST_FOR_PROGRESS:
        return lengths
    console = lazy_import("rich.console").Console(stderr=True)
    watched = console.is_terminal or console.is_jupyter
    track = lazy_import("rich.progress").track
    return track(lengths, "lengths", total, console=console, disable=not watched)


def _raise(error: OSError) -> None:
    raise error
