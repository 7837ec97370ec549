"""The one place that decides what is done.

An example is done if the folder's newest result for its key came from the same source, with the
same stamp. If that source has changed, it is done again. If the result came from another source,
`review.py` says whether the recording has only moved.
"""

import collections
from collections.abc import Iterable, Iterator
from typing import IO, NamedTuple

import numpy as np

from jaxdsp._extraction.job import Job
from jaxdsp._extraction.listing import Listing
from jaxdsp._extraction.report import Outcome, Tally
from jaxdsp._extraction.review import Reviewer, shared_key
from jaxdsp._extraction.workers import Workers, cut_into_tasks
from jaxdsp._folders.interface import Snapshot
from jaxdsp._folders.records import Record, newest, output_of
from jaxdsp._inputs.example import Example, Shard


class Plan(NamedTuple):
    """What is left to do.

    Attributes:
        listing: All the jobs.
        to_do: Which of them must run.
        up_to_date: How many examples need not.
        moved: New records for stored features whose recordings have moved.
        withdrawn: The rows of the folder's marks whose results must go.
    """

    listing: Listing
    to_do: np.ndarray
    up_to_date: int
    moved: list[Record]
    withdrawn: list[int]


def make_plan(
    found: Iterable[Example | Shard],
    folder: Snapshot,
    reviewer: Reviewer,
    spool: IO[bytes],
    workers: Workers,
    tally: Tally,
) -> Plan:
    """Compares the inputs with the folder. It writes nothing, and raises if a key is shared."""
    rows = newest(folder.marks)
    listing = Listing(found, _finished_shards(folder.marks[rows]), spool, workers, tally)
    marks = listing.marks
    _refuse_repeated_keys(listing)
    if not len(rows):
        return Plan(listing, np.ones(len(marks), bool), listing.skipped, [], [])

    withdrawn = rows[_is_left_over(folder.marks[rows], listing)].tolist()
    # The row of each job's key, or of some other key if the folder lacks it.
    rows = rows[np.searchsorted(folder.marks["key"][rows], marks["key"]).clip(max=len(rows) - 1)]
    same = {name: folder.marks[name][rows] == marks[name] for name in ("key", "source", "stamp")}
    done = same["key"] & same["source"] & same["stamp"]
    doubtful = same["key"] & ~same["source"]

    def with_stored() -> Iterator[Job]:
        for indices, jobs in listing.batches(doubtful):
            pairs = zip(jobs, folder.stored(rows[indices]), strict=True)
            yield from (job._replace(stored=stored) for job, stored in pairs)

    to_do, moved = ~done, []
    tasks = cut_into_tasks(with_stored(), int(listing.weights[doubtful].sum()), workers.slots)
    verdicts = (verdict for some in workers.map(reviewer.review, tasks) for verdict in some)
    with tally.stage("checking moves") as advance:
        for index, verdict in zip(np.flatnonzero(doubtful), verdicts, strict=True):
            to_do[index], done[index] = verdict is None, isinstance(verdict, dict)
            if isinstance(verdict, Outcome):
                tally.add(verdict)
            elif verdict and folder.follows_moves:
                moved.append(verdict)
            advance(1)
    return Plan(listing, to_do, listing.skipped + int(done.sum()), moved, withdrawn)


def _finished_shards(marks: np.ndarray) -> dict[bytes, tuple[bytes, int]]:
    """The shards of which the folder has as many examples as they had, all under one stamp."""
    counts: collections.Counter[tuple[bytes, bytes, int]] = collections.Counter()
    for piece in np.array_split(marks, len(marks) // 2**16 + 1):
        counts.update(piece[piece["examples"] > 0][["source", "stamp", "examples"]].tolist())
    return {source: (stamp, n) for (source, stamp, n), count in counts.items() if count == n}


def _is_left_over(stored: np.ndarray, listing: Listing) -> np.ndarray:
    """When a Parquet file loses rows, the others move up, and its last keys would double them."""
    left_over = np.isin(stored["source"], np.array(list(listing.numbered), "S8"))
    for name in ("stamp", "key"):
        if left_over.any():
            left_over[left_over] = ~np.isin(stored[name][left_over], np.unique(listing.marks[name]))
    return left_over


def _refuse_repeated_keys(listing: Listing) -> None:
    keys = np.sort(listing.marks["key"])
    if len(repeated := keys[1:][keys[1:] == keys[:-1]]):
        keys = listing.marks["key"]
        jobs = listing.jobs(keys == keys[np.isin(keys, repeated).argmax()])
        first, second = next(jobs), next(jobs)
        raise shared_key(first.audio.name, second.audio.name, second.example.key)


def refuse_keys_that_differ_in_case(listing: Listing) -> None:
    """For `.npy` files on a disk that takes "A" and "a" for one name."""
    owners: dict[str, str] = {}
    for job in listing.jobs(np.ones(len(listing.marks), bool)):
        output = output_of(job.example.key).casefold()
        if output in owners:
            raise shared_key(owners[output], job.audio.name, job.example.key)
        owners[output] = job.audio.name
