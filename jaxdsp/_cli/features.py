"""The main job: runs the extraction, and says what it did."""

import contextlib
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from typing import Any

import jaxdsp as dsp
from jaxdsp._cli import picture
from jaxdsp._extraction.engine import Request, run
from jaxdsp._extraction.workers import dask
from jaxdsp._plotting.canvas import require_matplotlib
from jaxdsp._storage.credentials import safe_to_show


def extract(request: Request, plot: bool) -> int:
    """Brings the folder up to date, prints a summary and returns the number of failures."""
    started = time.perf_counter()
    if plot:
        require_matplotlib()
    with dsp.count_compilations() as compilations:
        report = run(request, verbose=True)
    elapsed = time.perf_counter() - started
    written = _count(report.written, "file" if request.format == "npy" else "row")
    # The compilations of a cluster's workers cannot be counted from here.
    compiled = f", {_count(compilations.count, 'compilation')}" if request.client is None else ""
    print(
        f"{written} written to {safe_to_show(request.out)}, "
        f"{report.up_to_date} up to date, {len(report.failed)} failed\n"
        f"{report.seconds / 3600:.3f} hours of audio in {elapsed:.1f} s: "
        f"{report.seconds / elapsed:.0f} times real time{compiled}"
    )
    if plot and report.written + report.up_to_date:
        name = picture.draw(request.out, request.format)
        print(f"picture: {safe_to_show(request.out).rstrip('/')}/{name}")
    return len(report.failed)


@contextlib.contextmanager
def connect(scheduler: str | None) -> Iterator[Any]:
    """Yields a client of the Dask scheduler at this address, if there is one."""
    if scheduler is None:
        yield None
        return
    try:
        with dask().Client(scheduler) as client:
            yield client
    except (dask().KilledWorker, CancelledError) as error:
        raise RuntimeError(f"the cluster could not go on: {error}") from None


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
