"""Decides which stored features still stand."""

import os
from collections.abc import Sequence

from jaxdsp import io
from jaxdsp._cli import migration
from jaxdsp._cli.extraction import Extractor
from jaxdsp._cli.folder import FeatureFolder
from jaxdsp._cli.interruption import stop_if_interrupted
from jaxdsp._cli.jobs import Job
from jaxdsp._cli.stamp import Stamp
from jaxdsp._core.threads import map_in_order
from jaxdsp._corpus.stored import Record


def is_current(folder: FeatureFolder, job: Job) -> bool:
    """Whether the job's output is whole, and is known to be of the source as it is now."""
    record = folder.records.get(job.output)
    return (
        record is not None
        and record["source"] == job.source
        and "source_crc32" in record
        and _is_whole(folder, record)
        and _is_unchanged(record, job.source)
    )


def jobs_to_do(folder: FeatureFolder, jobs: Sequence[Job], extractor: Extractor) -> list[Job]:
    """The jobs that are left to do. Raises, having changed nothing, if one would overwrite."""
    doubtful = [job for job in jobs if not is_current(folder, job)]
    stored = [
        j for j in doubtful if j.output in folder.records and (folder.root / j.output).exists()
    ]
    standing = {}
    for job, review in zip(
        stored,
        map_in_order(lambda j: _record_if_still_valid(folder, j, extractor), stored),
        strict=True,
    ):
        stop_if_interrupted()
        if record := review.result():
            standing[job] = record
    for record in standing.values():
        folder.note(record)
    return [job for job in doubtful if job not in standing]


def _record_if_still_valid(folder: FeatureFolder, job: Job, extractor: Extractor) -> Record | None:
    """The line for features that stand, or None to redo them."""
    record = folder.records[job.output]
    moved = not _is_same_file(record["source"], job.source)
    if not moved and not (_is_unchanged(record, job.source) and _is_whole(folder, record)):
        return None
    try:
        stamp = Stamp.of(job.source)
        info = None if "source_crc32" in record else io.info(job.source)
    except (OSError, ValueError):
        return None  # The job will fail when it runs, and report the cause.
    if moved:
        if os.path.exists(record["source"]) or stamp.source_bytes != record["source_bytes"]:
            same = False
        elif info is None:
            same = stamp.source_crc32 == record["source_crc32"]
        else:
            same = migration.is_same_recording(folder, job, stamp, info, extractor)
        if not same:
            raise ValueError(
                f"{record['source']} and {job.source} would share the output {job.output}; pass a "
                "folder that contains both, give each its own --out, or delete that output"
            )
    if (info and not migration.covers_recording(record, info)) or not _is_whole(folder, record):
        return None
    return record | {"source": job.source, **stamp._asdict()}


def _is_whole(folder: FeatureFolder, record: Record) -> bool:
    try:
        return bool((folder.root / record["output"]).stat().st_size == record["output_bytes"])
    except OSError:
        return False


def _is_unchanged(record: Record, path: str) -> bool:
    try:
        status = os.stat(path)
    except OSError:
        return False
    stamp = record["source_bytes"], record["source_mtime_ns"]
    return (status.st_size, status.st_mtime_ns) == stamp


def _is_same_file(one: str, other: str) -> bool:
    try:
        return one == other or os.path.samefile(one, other)
    except (OSError, ValueError):
        return False
