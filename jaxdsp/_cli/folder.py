"""The feature folder: `.npy` files, their manifest and their settings. See docs/command-line.md."""

import contextlib
import json
import math
import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import filelock
import numpy as np

from jaxdsp._cli.jobs import Job, Shard, refuse_shared_outputs
from jaxdsp._cli.settings import Settings
from jaxdsp._io.atomic import PARTIAL_PATTERN, replacing

FORMAT_VERSION = 1
MANIFEST, SETTINGS = "manifest.jsonl", "settings.json"
_WORK = ".jaxdsp"  # Locks, and outputs that are still being written.
# Taking the lock costs as much as a short file's features, so manifest lines go in together.
_SECONDS_BETWEEN_APPENDS = 0.2
_FIELDS = {
    "source": str,
    "output": str,
    "frames": int,
    "seconds": int | float,
    "settings": dict,
    "source_bytes": int,
    "source_mtime_ns": int,
    "output_bytes": int,
}

Record = dict[str, Any]


class Stamp(NamedTuple):
    """What shows that a source has changed."""

    source_bytes: int
    source_mtime_ns: int

    @classmethod
    def of(cls, path: str) -> "Stamp":
        """Reads a file's stamp."""
        status = os.stat(path)
        return cls(status.st_size, status.st_mtime_ns)


class FeatureFolder:
    """A folder that holds features of one set of settings.

    The settings are written before any output, and each output before its manifest line. So a
    kill at any point leaves at worst a few finished outputs without a line, which are redone.
    """

    def __init__(self, root: Path, settings: Settings, staging: Path) -> None:
        self.root, self.settings, self._staging = root, settings, staging
        self.records: dict[str, Record] = {}
        self._unlisted: list[Record] = []
        self._listed_at = -math.inf
        # Held briefly, around every use of the files that all shards share.
        self._shared = filelock.FileLock(root / _WORK / "manifest.lock")

    def claim(self, jobs: Sequence[Job]) -> None:
        """Checks that the jobs mix with nothing that is here, and tidies up after a killed run."""
        with self._shared:
            self.records = {record["output"]: record for record in self._read_manifest()}
            self._check_settings()
            refuse_shared_outputs(jobs, ignore_case=(self.root / _WORK.upper()).exists())
            for job in jobs:
                record = self.records.get(job.output)
                if record and (self.root / job.output).exists() and not _same_source(record, job):
                    refuse_shared_outputs([Job(record["source"], job.output), job])
            for partial in self._staging.glob(PARTIAL_PATTERN):
                partial.unlink()
            described = {"format_version": FORMAT_VERSION, "settings": self.settings}
            with replacing(self.root / SETTINGS, self._staging) as partial:
                partial.write_text(json.dumps(described, indent=2) + "\n")
            self.compact()

    def is_current(self, job: Job) -> bool:
        """Whether the job's output is whole, and was made from the source as it is now."""
        record = self.records.get(job.output)
        if record is None or record["source"] != job.source:
            return False
        try:
            whole = (self.root / job.output).stat().st_size == record["output_bytes"]
            return whole and Stamp.of(job.source) == tuple(record[key] for key in Stamp._fields)
        except OSError:
            return False

    def add(self, job: Job, stamp: Stamp, features: np.ndarray, seconds: float) -> None:
        """Stores a job's features."""
        path = self.root / job.output
        path.parent.mkdir(parents=True, exist_ok=True)
        features = np.ascontiguousarray(features, "<f4")
        with replacing(path, self._staging) as partial, partial.open("wb") as file:
            # np.save would hide the cause of a failed write.
            np.lib.format.write_array_header_1_0(
                file, np.lib.format.header_data_from_array_1_0(features)
            )
            file.write(features.reshape(-1).data)
            size = file.tell()
        record = {
            "format_version": FORMAT_VERSION,
            **job._asdict(),
            "frames": features.shape[-1],
            "seconds": seconds,
            "settings": self.settings,
            **stamp._asdict(),
            "output_bytes": size,
        }
        self.records[job.output] = record
        self._unlisted.append(record)
        if time.monotonic() - self._listed_at >= _SECONDS_BETWEEN_APPENDS:
            self.list_outputs()

    def list_outputs(self) -> None:
        """Appends the lines of the outputs that are not yet in the manifest."""
        with self._shared, (self.root / MANIFEST).open("a+b") as manifest:
            # Another shard may have been killed in the middle of a line.
            end = manifest.tell()
            manifest.seek(max(end - 1, 0))
            if manifest.read(1) not in (b"", b"\n"):
                manifest.seek(0)
                manifest.truncate(manifest.read().rfind(b"\n") + 1)
            manifest.writelines(json.dumps(record).encode() + b"\n" for record in self._unlisted)
        self._unlisted, self._listed_at = [], time.monotonic()

    def compact(self) -> None:
        """Rewrites the manifest with one line for each output that exists, in order."""
        with self._shared, replacing(self.root / MANIFEST, self._staging) as partial:
            latest = {record["output"]: record for record in self._read_manifest()}
            kept = (latest[output] for output in sorted(latest) if (self.root / output).exists())
            with partial.open("w") as manifest:
                manifest.writelines(json.dumps(record) + "\n" for record in kept)

    def _others_running(self) -> bool:
        for path in set((self.root / _WORK).glob("*/lock")) - {self._staging / "lock"}:
            try:
                with filelock.FileLock(path).acquire(blocking=False):
                    pass
            except filelock.Timeout:
                return True
        return False

    def _read_manifest(self) -> Iterator[Record]:
        path = self.root / MANIFEST
        for number, line in enumerate(path.read_bytes().splitlines(True) if path.exists() else []):
            if not line.strip():
                continue
            try:
                record = json.loads(line)
            except ValueError:
                if not line.endswith(b"\n"):
                    return  # A kill can tear the last line.
                record = None
            yield _valid_record(record, _FIELDS, f"line {number + 1} of {path}")

    def _check_settings(self) -> None:
        path, earlier = self.root / SETTINGS, [r["settings"] for r in self.records.values()]
        if path.exists():
            try:
                described = json.loads(path.read_bytes())
            except ValueError:
                described = None
            earlier.append(_valid_record(described, {"settings": dict}, str(path))["settings"])
        other = next((settings for settings in earlier if settings != self.settings), None)
        if other is not None and (any(self.root.rglob("*.npy")) or self._others_running()):
            names = (
                ["preset"]
                if other.get("preset") != self.settings["preset"]
                else other | self.settings
            )
            changes = ", ".join(
                f"{name} is {other.get(name)} there and {self.settings.get(name)} here"
                for name in names
                if other.get(name) != self.settings.get(name)
            )
            raise ValueError(
                f"{self.root} holds features made with other settings: {changes}; "
                "use the same options, or another --out"
            )


@contextlib.contextmanager
def open_folder(
    root: Path, settings: Settings, jobs: Sequence[Job], shard: Shard
) -> Iterator[FeatureFolder]:
    """Locks a shard of a folder, creating it if need be, and claims it for the jobs."""
    staging = root / _WORK / f"{shard.number}-of-{shard.total}"
    staging.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(staging / "lock").acquire(blocking=False)
    except filelock.Timeout:
        raise ValueError(f"another run is writing to {root}; wait, or use another --out") from None
    with lock:
        folder = FeatureFolder(root, settings, staging)
        folder.claim(jobs)
        try:
            yield folder
        finally:
            folder.list_outputs()
        folder.compact()


def _valid_record(record: Any, fields: dict[str, Any], where: str) -> Record:
    version = record.get("format_version") if isinstance(record, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise ValueError(
            f"{where} has format version {version}, and this jaxdsp knows up to {FORMAT_VERSION}; "
            "upgrade jaxdsp"
        )
    if version != FORMAT_VERSION or not all(
        isinstance(record.get(name), kind) for name, kind in fields.items()
    ):
        raise ValueError(f"{where} is damaged or is not jaxdsp's; remove it, or use another --out")
    return record


def _same_source(record: Record, job: Job) -> bool:
    """Whether the record is of this source, or of one that has since been moved here."""
    if record["source"] == job.source:
        return True
    try:
        if os.path.exists(record["source"]):
            return os.path.samefile(record["source"], job.source)
        return Stamp.of(job.source).source_bytes == record["source_bytes"]
    except OSError:
        return False
