"""Recordings as a random-access source of clips."""

import collections
import contextlib
import itertools
import operator
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self, cast

import numpy as np

from jaxdsp import io
from jaxdsp._core import checks
from jaxdsp._core.fractions import resampled_length
from jaxdsp._core.lazy import cached_property
from jaxdsp._core.progress import with_progress
from jaxdsp._core.threads import WAITING_THREADS, map_in_order, thread_count
from jaxdsp._corpus.digest import digest
from jaxdsp._corpus.examples import Item, LazyExamples, examples_of, identity_of, item_of
from jaxdsp._inputs.example import AudioFile, Example
from jaxdsp._inputs.manifest import read_manifest
from jaxdsp._io.source import File
from jaxdsp._resampling.resample import rate_ratio
from jaxdsp._storage import Options, locate
from jaxdsp._storage.credentials import safe_to_show

_FILES_IN_A_TASK = 8
_FEWEST_FOR_PROGRESS = 200


class AudioSource:
    """Recordings as mono float32 clips of shape `(samples,)`, decoded when they are indexed.

    Args:
        paths: Paths or fsspec URLs of files, folders, globs, tar shards, Parquet files and NeMo
            manifests; files' bytes; and segments; or one of them. Folders and globs are taken in
            sorted order. A sequence of your own, with `__len__` and `__getitem__`, is read only
            where it is indexed, so each of its items must be one recording.
        sample_rate: The rate that every clip is resampled to.
        channel: The number of one channel to take, from 0. By default all are averaged.
        storage_options: fsspec's options for the store, or a dict of them for each protocol.
        audio_field: The suffix of the tar members, or the Parquet column, to take the audio from,
            where an example has several.

    Example:
        >>> dsp.io.save("clip.wav", np.zeros((2, 44100)), 44100)
        >>> source = dsp.data.AudioSource(".", sample_rate=16000)
        >>> len(source), source[0].shape, source.lengths
        (1, (16000,), array([16000]))
    """

    _lengths: np.ndarray | None = None
    _digest: str | None = None

    def __init__(
        self,
        paths: Item | Iterable[Item] | Sequence[Item],
        *,
        sample_rate: float,
        channel: int | None = None,
        storage_options: Options = None,
        audio_field: str | None = None,
    ) -> None:
        self.channel = None if channel is None else checks.integer("channel", channel, 0)
        self.sample_rate = checks.rate("sample_rate", sample_rate)
        self._examples = examples_of(paths, storage_options, audio_field)
        if not len(self._examples):
            raise ValueError(f"paths must hold at least one audio file, got {safe_to_show(paths)}")

    @classmethod
    def from_manifest(
        cls,
        path: File,
        *,
        sample_rate: float,
        channel: int | None = None,
        storage_options: Options = None,
    ) -> Self:
        """The clips of a NeMo manifest, whatever it is called or as its bytes. No audio is read.

        Args:
            path: JSON lines with `audio_filepath`, and optionally `offset` and `duration` in
                seconds. Relative paths start at the manifest's folder, or else at the working one.
            sample_rate: The rate that every clip is resampled to.
            channel: The number of one channel to take, from 0. By default all are averaged.
            storage_options: fsspec's options for the store, or a dict of them for each protocol.

        Returns:
            An `AudioSource`, with each clip's line in `records`.

        Example:
            >>> dsp.io.save("talk.flac", np.zeros(48000), 16000)
            >>> line = b'{"audio_filepath": "talk.flac", "offset": 1, "duration": 2, "text": "hi"}'
            >>> source = dsp.data.AudioSource.from_manifest(line, sample_rate=16000)
            >>> source[0].shape, source.records[0]["text"]
            ((32000,), 'hi')
        """
        manifest = locate(path, storage_options) if isinstance(path, str | os.PathLike) else path
        return cls(
            cast(Any, read_manifest(manifest, storage_options)),
            sample_rate=sample_rate,
            channel=channel,
        )

    @cached_property
    def paths(self) -> Sequence[Item]:
        """The recordings, in the order of their indices."""
        if isinstance(self._examples, LazyExamples):
            return self._examples.items
        return tuple(map(item_of, self._examples))

    @cached_property
    def keys(self) -> tuple[str, ...]:
        """Each clip's key, as `extract` stores it. It is an error if two have the same."""
        if isinstance(self._examples, LazyExamples):
            return tuple(map(str, range(len(self))))
        keys = tuple(example.key for example in self._examples)
        key, count = collections.Counter(keys).most_common(1)[0]
        if count > 1:
            first = keys.index(key)
            raise ValueError(
                f"clips {first} and {keys.index(key, first + 1)} share the key {key!r}"
            )
        return keys

    @cached_property
    def records(self) -> list[dict[str, Any]] | None:
        """Each clip's other fields, or None if no clip is from a manifest or a shard."""
        if isinstance(self._examples, LazyExamples) or all(
            e.fields is None for e in self._examples
        ):
            return None
        return [example.fields or {} for example in self._examples]

    @property
    def lengths(self) -> np.ndarray:
        """Each clip's length, read on first use on several threads, with a bar on a terminal."""
        if self._lengths is None:
            read = with_progress(self._read_lengths(), "lengths", len(self), _FEWEST_FOR_PROGRESS)
            self._lengths = np.array(list(read), int)
        return self._lengths

    @lengths.setter
    def lengths(self, lengths: np.ndarray) -> None:
        self._lengths = lengths

    def __len__(self) -> int:
        return len(self._examples)

    def __getitem__(self, index: int) -> np.ndarray:
        example = self._examples[range(len(self))[operator.index(index)]]
        with _opened(example, index, whole=not example.is_segment) as file:
            x, _ = io.load(
                file,
                sample_rate=self.sample_rate,
                mono=True,
                channel=self.channel,
                offset=example.offset,
                duration=example.duration,
            )
        if overrun := example.overrun(x.size / self.sample_rate):
            checks.warn(f"clip {index} {overrun}")
        return x[0]

    def __repr__(self) -> str:
        # Grain compares this when it restores a checkpoint.
        if self._digest is None:
            self._digest = digest(tuple(self._identities()))
        channel = "" if self.channel is None else f", channel {self.channel}"
        return f"AudioSource({len(self)} files, {self.sample_rate} Hz{channel}, {self._digest})"

    def _identities(self) -> Iterator[object]:
        """Each clip's recording and its place there. Neighbouring clips share one hash of it."""
        lazy = isinstance(self._examples, LazyExamples)
        indices: Iterable[int] = range(len(self))
        if lazy and not isinstance(self.paths[0], str | os.PathLike):
            indices = 0, len(self) // 2, len(self) - 1  # Reading all could load the whole corpus.
        examples = map(self._examples.__getitem__, indices)
        for audio, run in itertools.groupby(examples, lambda example: example.audio):
            name = identity_of(audio, resolve_links=lazy)
            yield from ((name, example.offset, example.duration) for example in run)

    def _read_lengths(self) -> Iterator[int]:
        """The sequence is indexed on this thread alone, and each file is opened once."""
        known: dict[AudioFile, io.Info] = {}

        def info(index: int, example: Example) -> io.Info:
            if isinstance(example.audio, AudioFile) and example.audio in known:
                return known[example.audio]
            with _opened(example, index, whole=False) as file:
                found = io.info(file)
            if isinstance(example.audio, AudioFile):
                known[example.audio] = found
            return found

        def measure(runs: list[list[tuple[int, Example]]]) -> list[int]:
            infos = (info(*run[0]) for run in runs)
            return [self._length(e, i) for run, i in zip(runs, infos, strict=True) for _, e in run]

        examples = ((index, self._examples[index]) for index in range(len(self)))
        runs = (list(run) for _, run in itertools.groupby(examples, lambda pair: pair[1].audio))
        tasks = iter(lambda: list(itertools.islice(runs, _FILES_IN_A_TASK)), [])
        for task in map_in_order(measure, tasks, thread_count(WAITING_THREADS)):
            yield from task.result()

    def _length(self, example: Example, info: io.Info) -> int:
        frames = max(info.frames - round(example.offset * info.sample_rate), 0)
        if example.duration is not None:
            frames = min(frames, round(example.duration * info.sample_rate))
        return int(resampled_length(frames, *rate_ratio(info.sample_rate, self.sample_rate)))


@contextlib.contextmanager
def _opened(example: Example, index: int, whole: bool) -> Iterator[File]:
    """The example's audio for `io`, which takes an open `Source` too. Errors name the clip."""
    try:
        with contextlib.ExitStack() as stack:
            yield cast(File, example.audio.open(stack, whole))
    except ValueError as error:
        raise ValueError(f"clip {index}: {error}") from None
