"""Lists a shard, or stamps some files, on a worker. The driver gets it in a compact form."""

import functools
import itertools
import json
import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from jaxdsp._core.packing import pack
from jaxdsp._extraction.job import Job
from jaxdsp._extraction.report import Outcome
from jaxdsp._folders.columns import Kinds, kinds_of
from jaxdsp._folders.records import Origin, marks_of, output_of, source_digest, stamp_digest
from jaxdsp._inputs.example import AudioFile, Entry, Example, Shard

BATCH = 1024


class Batch(NamedTuple):
    """Some jobs, packed, with the mark and the weight of each and the kinds of their fields."""

    packed: bytes
    marks: np.ndarray
    weights: np.ndarray
    kinds: Kinds


class Survey(NamedTuple):
    """What was found.

    Attributes:
        batches: The jobs.
        notes: Failures and warnings.
        finished: How many examples were not listed, since the folder has them all.
        numbered: The mark of the shard's source, if its keys are only the numbers of its rows.
    """

    batches: list[Batch]
    notes: list[Outcome]
    finished: int = 0
    numbered: tuple[bytes, ...] = ()


class ShardToSurvey(NamedTuple):
    """A shard, and the mark of its stamp and its count if the folder has all of its examples."""

    shard: Shard
    finished: tuple[bytes, int] | None


def survey(subject: ShardToSurvey | list[Example]) -> Survey:
    """Surveys either."""
    notes: list[Outcome] = []
    if not isinstance(subject, ShardToSurvey):
        return Survey(_batches(_jobs(subject, notes)), notes)
    shard, finished = subject
    try:
        if finished and stamp_digest(shard.location.stamp()) == finished[0]:
            return Survey([], [], finished[1])
    except OSError as error:
        return Survey([], [Outcome.failure(shard.location.name, shard.location.name, error)])
    batches = _batches(_jobs(_examples(shard, notes), notes))
    is_numbered = shard.has_numbered_keys and batches
    return Survey(batches, notes, 0, (source_digest(shard.location.name),) if is_numbered else ())


def _examples(shard: Shard, notes: list[Outcome]) -> Iterator[Example]:
    name = shard.location.name
    try:
        yield from shard.examples(True, lambda text: notes.append(Outcome(name, warnings=(text,))))
    except (OSError, ValueError) as error:
        notes.append(Outcome.failure(name, name, error))


def _jobs(examples: Iterable[Example], notes: list[Outcome]) -> Iterator[Job]:
    """A file is stamped before it is read, so that a change meanwhile is seen by the next run."""
    stamp_of = functools.lru_cache(BATCH)(lambda location: location.stamp())
    for example in examples:
        audio = example.audio
        assert isinstance(audio, AudioFile | Entry)
        try:
            if isinstance(audio, Entry):
                audio.check()
                origin = Origin(audio.shard.location.name, *audio.shard.stamp, audio.shard.count)
            else:
                size, mtime_ns, version = stamp_of(audio.location)
                origin = Origin(audio.name, size, mtime_ns, version + _line_checksum(example))
        except (OSError, ValueError) as error:
            notes.append(Outcome.failure(example.key, audio.name, error))
        else:
            yield Job(example, origin)


def _line_checksum(example: Example) -> str:
    """The fields of a file lie elsewhere, and may change without it."""
    if example.fields is None:
        return ""
    return f"/{zlib.crc32(json.dumps(example.fields, default=str).encode()):08x}"


def _batches(jobs: Iterator[Job]) -> list[Batch]:
    return [
        Batch(
            pack(batch),
            marks_of((output_of(job.example.key) for job in batch), (job.origin for job in batch)),
            np.array([job.weight for job in batch], np.int64),
            kinds_of(job.example.fields or {} for job in batch),
        )
        for batch in iter(lambda: list(itertools.islice(jobs, BATCH)), [])
    ]
