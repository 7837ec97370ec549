"""The feature folder: `.npy` files, their manifest and their settings. See docs/command-line.md."""

import contextlib
import json
import math
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import filelock
import numpy as np

from jaxdsp._cli.jobs import Job, Shard, refuse_shared_outputs
from jaxdsp._cli.settings import Settings
from jaxdsp._cli.stamp import Stamp
from jaxdsp._corpus.stored import (
    FORMAT_VERSION,
    MANIFEST,
    SETTINGS,
    Record,
    read_records,
    read_settings,
)
from jaxdsp._io.atomic import PARTIAL_PATTERN, replacing

_WORK = ".jaxdsp"  # Locks, and outputs that are still being written.
# Taking the lock costs as much as a short file's features, so manifest lines go in together.
_SECONDS_BETWEEN_APPENDS = 0.2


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
        """Checks that the settings are those of what is here, and tidies up after a killed run."""
        with self._shared:
            self.records = read_records(self.root)
            self._check_settings()
            refuse_shared_outputs(jobs, ignore_case=(self.root / _WORK.upper()).exists())
            for partial in self._staging.glob(PARTIAL_PATTERN):
                partial.unlink()
            described = {"format_version": FORMAT_VERSION, "settings": self.settings}
            with replacing(self.root / SETTINGS, self._staging) as partial:
                partial.write_text(json.dumps(described, indent=2) + "\n")
            self.compact()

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
        self.note(
            {
                "format_version": FORMAT_VERSION,
                **job._asdict(),
                "frames": features.shape[-1],
                "seconds": seconds,
                "settings": self.settings,
                **stamp._asdict(),
                "output_bytes": size,
            }
        )

    def note(self, record: Record) -> None:
        """Takes a new line for an output that is stored."""
        self.records[record["output"]] = record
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
            latest = read_records(self.root)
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

    def _check_settings(self) -> None:
        earlier = [record["settings"] for record in self.records.values()]
        if (claimed := read_settings(self.root)) is not None:
            earlier.append(claimed)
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
