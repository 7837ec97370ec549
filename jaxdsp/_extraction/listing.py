"""Every example of the inputs. Only their marks are kept in memory."""

import itertools
from collections.abc import Iterable, Iterator
from typing import IO

import numpy as np

from jaxdsp._core.packing import unpack
from jaxdsp._extraction.job import Job
from jaxdsp._extraction.report import Tally
from jaxdsp._extraction.survey import BATCH, ShardToSurvey, survey
from jaxdsp._extraction.workers import Workers
from jaxdsp._folders.columns import Kinds, widest
from jaxdsp._folders.records import MARK, source_digest
from jaxdsp._inputs.example import AudioFile, Example, Shard

# Each file in a store is a request, so few of them make a call.
_URLS_IN_A_SURVEY = 64


class Listing:
    """Surveys the inputs on the workers, and keeps the jobs in `spool`.

    Args:
        finished: The mark of the stamp, and the count, of each shard that need not be listed, by
            the mark of its source.

    Attributes:
        marks: Each job's mark.
        weights: Each job's weight.
        kinds: Those of the jobs' fields.
        skipped: How many examples are in the finished shards.
        numbered: The marks of the sources whose keys are only the numbers of their rows.
    """

    def __init__(
        self,
        found: Iterable[Example | Shard],
        finished: dict[bytes, tuple[bytes, int]],
        spool: IO[bytes],
        workers: Workers,
        tally: Tally,
    ) -> None:
        self._spool, self._starts, self._offsets = spool, [0], [0]
        self.kinds: Kinds = {}
        self.skipped = 0
        self.numbered: set[bytes] = set()
        marks, weights = bytearray(), bytearray()
        with tally.stage("listing") as advance:
            for batches, notes, skipped, numbered in workers.map(
                survey, _subjects(found, finished)
            ):
                self.skipped += skipped
                self.numbered.update(numbered)
                for note in notes:
                    tally.add(note)
                for batch in batches:
                    self._starts.append(self._starts[-1] + len(batch.marks))
                    self._offsets.append(self._offsets[-1] + spool.write(batch.packed))
                    self.kinds = widest([self.kinds, batch.kinds])
                    marks += batch.marks.tobytes()
                    weights += batch.weights.tobytes()
                    advance(len(batch.marks))
        self.marks, self.weights = np.frombuffer(marks, MARK), np.frombuffer(weights, np.int64)

    def batches(self, chosen: np.ndarray) -> Iterator[tuple[np.ndarray, list[Job]]]:
        """The indices and the jobs for which the mask is true, a batch at a time."""
        spans = zip(
            itertools.pairwise(self._starts), itertools.pairwise(self._offsets), strict=True
        )
        for (start, stop), (offset, end) in spans:
            if len(wanted := np.flatnonzero(chosen[start:stop])):
                self._spool.seek(offset)
                jobs = unpack(self._spool.read(end - offset))
                yield start + wanted, [jobs[i] for i in wanted]

    def jobs(self, chosen: np.ndarray) -> Iterator[Job]:
        """The jobs for which the mask is true."""
        return (job for _, jobs in self.batches(chosen) for job in jobs)


def _subjects(
    found: Iterable[Example | Shard], finished: dict[bytes, tuple[bytes, int]]
) -> Iterator[ShardToSurvey | list[Example]]:
    files: list[Example] = []
    for item in found:
        if isinstance(item, Shard):
            yield ShardToSurvey(item, finished.get(source_digest(item.location.name)))
            continue
        files.append(item)
        is_remote = isinstance(item.audio, AudioFile) and item.audio.location.is_remote
        if len(files) >= (_URLS_IN_A_SURVEY if is_remote else BATCH):
            yield files
            files = []
    if files:
        yield files
