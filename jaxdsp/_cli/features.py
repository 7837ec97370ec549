"""The main job: a set of recordings in, a feature folder out."""

import dataclasses
import errno
import time
from collections.abc import Sequence
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

import jaxdsp as dsp
from jaxdsp._cli import picture
from jaxdsp._cli.extraction import Extractor
from jaxdsp._cli.folder import FeatureFolder, open_folder
from jaxdsp._cli.interruption import stop_if_interrupted
from jaxdsp._cli.jobs import Job, Shard, plan_jobs
from jaxdsp._cli.resuming import is_current, jobs_to_do
from jaxdsp._cli.settings import Settings
from jaxdsp._core.text import printable
from jaxdsp._io.recording import NoAudioError
from jaxdsp._plotting.canvas import require_matplotlib

# Write errors that the next file would only meet again.
_FATAL = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EIO)


@dataclasses.dataclass
class _Tally:
    console: Console
    done: int = 0
    failed: int = 0
    seconds: float = 0.0

    def say(self, kind: str, message: str) -> None:
        self.console.print(printable(f"{kind}: {message}"))

    def fail(self, source: str, error: Exception) -> None:
        self.failed += 1
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        self.say("error", cause if printable(source) in cause else f"{source}: {cause}")


def extract(inputs: Sequence[Path], out: Path, settings: Settings, plot: bool, shard: Shard) -> int:
    """Brings the folder up to date, prints a summary and returns the number of failures."""
    started = time.perf_counter()
    if plot:
        require_matplotlib()
    plan = plan_jobs(inputs, shard)
    tally = _Tally(Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True))
    for error in plan.errors:
        tally.fail(error.filename, error)
    with (
        open_folder(out, settings, plan.jobs, shard) as folder,
        dsp.count_compilations() as compilations,
    ):
        extractor = Extractor(settings)
        jobs = jobs_to_do(folder, plan.jobs, extractor)
        _run(jobs, plan.named, extractor, folder, tally)
    elapsed = time.perf_counter() - started
    print(
        f"{_count(tally.done, 'file')} written to {printable(out)}, "
        f"{len(plan.jobs) - len(jobs)} up to date, {tally.failed} failed\n"
        f"{tally.seconds / 3600:.3f} hours of audio in {elapsed:.1f} s: "
        f"{tally.seconds / elapsed:.0f} times real time, "
        f"{_count(compilations.count, 'compilation')}"
    )
    outputs = [job.output for job in plan.jobs if plot and is_current(folder, job)]
    if outputs:
        print(f"picture: {printable(picture.draw(out, outputs, settings))}")
    return tally.failed


def _run(
    jobs: Sequence[Job], named: set[str], extractor: Extractor, folder: FeatureFolder, tally: _Tally
) -> None:
    with Progress(
        *Progress.get_default_columns(), MofNCompleteColumn(), console=tally.console
    ) as bar:
        for job, result in bar.track(extractor.each(jobs), len(jobs), description="features"):
            stop_if_interrupted()
            if isinstance(result, NoAudioError) and job.source not in named:
                tally.say("warning", f"{result}, and was skipped")
                continue
            if isinstance(result, Exception):
                tally.fail(job.source, result)
                continue
            for loss in result.losses:
                tally.say("warning", loss)
            try:
                folder.add(job, result.stamp, result.features, result.seconds)
            except OSError as error:
                if error.errno in _FATAL:
                    raise
                tally.fail(job.source, error)
            else:
                tally.done += 1
                tally.seconds += result.seconds


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
