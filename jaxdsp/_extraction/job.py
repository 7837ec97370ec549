"""An example on its way to a worker, and fetching its audio there."""

import contextlib
import itertools
import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple, cast

from jaxdsp._folders.interface import Stored
from jaxdsp._folders.records import Origin, Record
from jaxdsp._inputs.example import AudioFile, Entry, Example, Shard
from jaxdsp._io.source import Source
from jaxdsp._storage.ranges import LONG_READ

_CHUNK = 2**20
# A segment is known by so many bytes from the middle of its file, which may last for hours.
_SAMPLE = 2**16
# What an example costs beside its audio, and what a second of a segment does, as bytes of audio.
_OVERHEAD, _BYTES_A_SECOND = 2**12, 2**15


class Job(NamedTuple):
    """An example, where it came from, and if it is under review the result that its key has."""

    example: Example
    origin: Origin
    stored: Stored | None = None

    @property
    def audio(self) -> AudioFile | Entry:
        """Extraction takes no other kind."""
        return cast(AudioFile | Entry, self.example.audio)

    @property
    def shard(self) -> Shard | None:
        """The one that holds its audio."""
        return self.audio.shard if isinstance(self.audio, Entry) else None

    @property
    def weight(self) -> int:
        """About how much work it is, in bytes of audio."""
        size = self.audio.size if isinstance(self.audio, Entry) else self.origin.source_bytes
        if self.example.duration is not None:
            size = min(size, round(self.example.duration * _BYTES_A_SECOND))
        return size + _OVERHEAD

    @property
    def held_bytes(self) -> int:
        """How much of its audio is in memory."""
        return len(self.audio.data or b"") if isinstance(self.audio, Entry) else 0

    def open(self, stack: contextlib.ExitStack) -> Source:
        """Its audio's bytes. A small file in a store takes one request."""
        return self.audio.open(stack, self.origin.source_bytes <= min(2 * self.weight, LONG_READ))

    def checksum(self, source: Source) -> int:
        """The CRC-32 by which the recording is known after a move."""
        if self.example.is_segment:
            return zlib.crc32(source.read_at(max(source.size - _SAMPLE, 0) // 2, _SAMPLE))
        checksum = 0
        for start in range(0, source.size, _CHUNK):
            checksum = zlib.crc32(source.read_at(start, min(_CHUNK, source.size - start)), checksum)
        return checksum

    def record(self, seconds: float, checksum: int) -> Record:
        """What is stored beside its features."""
        return {
            "key": self.example.key,
            "fields": self.example.fields or {},
            **self.origin._asdict(),
            "source_crc32": checksum,
            "seconds": seconds,
        }


def with_audio(jobs: Iterable[Job]) -> Iterator[Job]:
    """The jobs, with their shards' entries fetched in one pass over each shard."""
    # Each batch of jobs has its own copy of the shard.
    for _, run in itertools.groupby(jobs, lambda job: job.shard and job.shard.location):
        yield from _fetched(run)


def _fetched(run: Iterator[Job]) -> Iterator[Job]:
    shard = (first := next(run)).shard
    if shard is None:
        yield from itertools.chain([first], run)
        return
    jobs, ahead = itertools.tee(itertools.chain([first], run))
    contents, fault = shard.fetch(cast(Entry, job.audio) for job in ahead), None
    for job in jobs:
        entry = cast(Entry, job.audio)
        try:
            entry = entry._replace(fault=fault) if fault else entry.with_data(next(contents))
        except (OSError, ValueError, MemoryError) as error:
            entry = entry._replace(fault=(fault := f"could not be fetched: {error}"))
        yield job._replace(example=job.example._replace(audio=entry))
