"""Turns the command's inputs into one job for each recording."""

import os
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from jaxdsp._io.discovery import SUFFIXES, has_suffix, walk


class Job(NamedTuple):
    """A recording's absolute path, and its output's path within the feature folder."""

    source: str
    output: str


class Shard(NamedTuple):
    """One of `total` runs that share a folder. A job's shard depends on its output's name alone."""

    number: int = 0
    total: int = 1

    @classmethod
    def parse(cls, text: str) -> "Shard":
        """Reads "I/N"."""
        number, _, total = text.partition("/")
        if not (number.isdecimal() and total.isdecimal() and int(number) < int(total)):
            raise ValueError(f"--shard must be I/N with I from 0 to N - 1, got {text}")
        return cls(int(number), int(total))

    def owns(self, job: Job) -> bool:
        """Whether the job is this run's to do."""
        return zlib.crc32(os.fsencode(job.output)) % self.total == self.number


class Plan(NamedTuple):
    """The jobs, folders that could not be listed, and the sources that were named directly."""

    jobs: list[Job]
    errors: list[OSError]
    named: set[str]


def plan_jobs(inputs: Sequence[Path], shard: Shard) -> Plan:
    """Walks the folders among `inputs`. A file that is named directly is taken whatever it is."""
    jobs: dict[Job, None] = {}
    errors: list[OSError] = []
    named = set()
    for given in inputs:
        # Folders are resolved so that one source has one name; a linked file keeps its own.
        is_folder = os.path.isdir(given)
        root = Path(os.path.realpath(given if is_folder else given.parent))
        for path in walk(root, errors.append) if is_folder else [root / given.name]:
            if not is_folder or has_suffix(path):
                jobs[Job(str(path), f"{path.relative_to(root).as_posix()}.npy")] = None
            if not is_folder:
                named.add(str(path))
    if not jobs and not errors:
        raise ValueError(
            f"no audio files in {', '.join(map(str, inputs))}; looked for {' '.join(SUFFIXES)}"
        )
    refuse_shared_outputs(list(jobs))
    return Plan(list(filter(shard.owns, jobs)), errors, named)


def refuse_shared_outputs(jobs: Sequence[Job], ignore_case: bool = False) -> None:
    """Raises if two sources would be written to one file."""
    owners: dict[str, Job] = {}
    for job in jobs:
        owner = owners.setdefault(job.output.casefold() if ignore_case else job.output, job)
        if owner != job:
            raise ValueError(
                f"{owner.source} and {job.source} would share the output {job.output}; "
                "pass a folder that contains both, or give each its own --out"
            )
