"""A key has a result from another source. Either the recording has moved, or two share the key."""

import contextlib
import dataclasses
import functools
import json
import os
from collections.abc import Callable

import numpy as np

from jaxdsp._core.packing import unpack
from jaxdsp._core.text import printable
from jaxdsp._extraction import migration
from jaxdsp._extraction.computation import Computation
from jaxdsp._extraction.job import Job, with_audio
from jaxdsp._extraction.report import Outcome
from jaxdsp._folders.interface import Snapshot
from jaxdsp._folders.records import Origin, Record
from jaxdsp._storage import Location, Options, Stamp, locate

# The record with which the stored features stand, None to redo them, or why neither is known.
Verdict = Record | Outcome | None
_ROWS_AT_ONCE = 4096


def shared_key(one: str, other: str, key: str) -> ValueError:
    """The error for two examples of one key."""
    return ValueError(
        printable(
            f"{one} and {other} would share the key {key}; give a folder or a glob that holds "
            "both, give each its own output folder, or delete what is stored for that key"
        )
    )


@dataclasses.dataclass(frozen=True)
class Reviewer:
    """Reviews the features in `root`. It is sent to the workers."""

    root: Location
    computation: Computation
    options: Options = dataclasses.field(repr=False)

    def review(self, task: bytes) -> list[Verdict]:
        """The verdict on each job. Raises if one would overwrite another recording's result."""
        stamp_now = functools.cache(self._stamp_now)
        return [self._verdict(job, stamp_now) for job in with_audio(unpack(task))]

    def refuse_rivals(self, folder: Snapshot) -> None:
        """Raises if a result has replaced one whose source still holds it.

        A plan cannot see that coming when another job of an array has the other example.
        """
        order = np.argsort(folder.marks["key"], kind="stable")
        keys, sources = folder.marks["key"][order], folder.marks["source"][order]
        places = np.flatnonzero((keys[1:] == keys[:-1]) & (sources[1:] != sources[:-1]))
        places = places[np.argsort(order[places])]
        stamp_now = functools.lru_cache(_ROWS_AT_ONCE)(self._stamp_now)
        for some in np.array_split(places, len(places) // _ROWS_AT_ONCE + 1):
            for place, (old, _) in zip(some, folder.stored(order[some]), strict=True):
                if _still_holds(Origin.of(old), stamp_now(old["source"])):
                    new = folder.stored(order[[place + 1]])[0].record
                    if not _is_same_file(old["source"], new["source"]):
                        raise shared_key(old["source"], new["source"], new.get("key", ""))

    def _verdict(self, job: Job, stamp_now: Callable[[str], Stamp | None]) -> Verdict:
        assert job.stored
        (record, is_whole), old = job.stored, Origin.of(job.stored.record)
        has_moved = not _is_same_file(old.source, job.origin.source)
        if not has_moved and old.stamp != job.origin.stamp:
            return None
        old_stamp = stamp_now(old.source) if has_moved else None
        if _still_holds(old, old_stamp):
            raise shared_key(old.source, job.audio.name, job.example.key)
        try:
            with contextlib.ExitStack() as stack:
                checksum = job.checksum(job.open(stack))
            if "source_crc32" in record:
                is_same, is_complete = checksum == record["source_crc32"], True
            else:
                is_same, is_complete = migration.compare(
                    job, has_moved, self.root, self.computation
                )
        except (OSError, ValueError) as error:
            return Outcome.failure(job.example.key, job.audio.name, error)
        # A shard that has been written anew may have passed the key on to its neighbour.
        if has_moved and not is_same and old_stamp is None:
            raise shared_key(old.source, job.audio.name, job.example.key)
        if is_same and is_complete and is_whole and _has_same_fields(job, record):
            return record | job.record(record["seconds"], checksum)
        return None

    def _stamp_now(self, source: str) -> Stamp | None:
        """None if it is gone, or is in a store that is out of reach now."""
        try:
            return locate(source, self.options).stamp()
        except (OSError, ValueError, ImportError):
            return None


def _still_holds(origin: Origin, now: Stamp | None) -> bool:
    """A recording holds its example while it exists, and a shard while it is unchanged."""
    return now is not None and (not origin.source_examples or now == origin.stamp)


def _has_same_fields(job: Job, record: Record) -> bool:
    """Compared as they are stored, where a null is as good as no field."""
    ours, stored = (
        json.loads(json.dumps(job.example.fields or {}, default=str)),
        record.get("fields", {}),
    )
    return all(ours.get(name) == stored.get(name) for name in ours.keys() | stored.keys())


def _is_same_file(one: str, other: str) -> bool:
    try:
        return one == other or os.path.samefile(one, other)
    except (OSError, ValueError):
        return False
