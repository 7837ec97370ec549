"""Where the work runs: on this process's threads, or on a Dask cluster."""

import collections
import contextlib
import copy
import dataclasses
import functools
import itertools
import secrets
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Any, Protocol

from jaxdsp._core.interrupts import stop_if_interrupted
from jaxdsp._core.lazy import optional_import
from jaxdsp._core.packing import pack, unpack
from jaxdsp._core.threads import WAITING_THREADS, map_in_order, thread_count
from jaxdsp._extraction.computation import Computation
from jaxdsp._extraction.heap import reusing_memory
from jaxdsp._extraction.job import Job
from jaxdsp._extraction.report import Outcome
from jaxdsp._extraction.work import process
from jaxdsp._folders.interface import Writer
from jaxdsp._inputs.example import Entry

# A task has at most this much audio, unless one row group or compressed tar has more.
TASK_BYTES = 2**28
# Tasks that are handed out ahead: for each thread, and at least, so that a cluster can grow.
_AHEAD, _LEAST_AHEAD = 4, 32
_RETRIES = 2


class Workers(Protocol):
    """Either of the two."""

    @property
    def slots(self) -> int:
        """How many calls can run at once."""

    def map(self, fn: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        """Like the built-in `map`, never far ahead."""

    def process(
        self, jobs: Iterable[Job], weight: int, computation: Computation, writer: Writer
    ) -> Generator[Outcome, None, None]:
        """Does jobs whose weights come to `weight`."""


class Threads:
    """All threads feed one writer, so a lone shard keeps every core busy and parts are full."""

    def __init__(self, threads: int | None, uses_store: bool) -> None:
        self.slots = threads or thread_count(WAITING_THREADS if uses_store else 1)
        # What `map` runs is mostly Python, or waiting for a store. More threads only take memory.
        self._map_threads = min(self.slots, WAITING_THREADS if uses_store else 4)

    def map(self, fn: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        """Like the built-in `map`, never far ahead."""
        for future in map_in_order(fn, items, self._map_threads, ahead=2):
            stop_if_interrupted()
            yield future.result()

    def process(
        self, jobs: Iterable[Job], weight: int, computation: Computation, writer: Writer
    ) -> Generator[Outcome, None, None]:
        """Does the jobs."""
        return process(jobs, computation, writer, self.slots)


class Cluster:
    """Each task reads its audio and commits its features itself, and returns only outcomes."""

    def __init__(self, client: Any) -> None:
        self._client = client

    @property
    def slots(self) -> int:
        """The workers' threads, now."""
        return max(sum(self._client.nthreads().values()), 1)

    def map(self, fn: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        """Like the built-in `map`, never far ahead."""
        return (future.result() for _, future in self._submit(fn, items))

    def process(
        self, jobs: Iterable[Job], weight: int, computation: Computation, writer: Writer
    ) -> Generator[Outcome, None, None]:
        """Does the jobs, in tasks of which every thread gets about as many."""
        run = functools.partial(_run_task, computation, writer)
        tasks = cut_into_tasks(jobs, weight, self.slots)
        with contextlib.closing(self._submit(run, tasks)) as submitted:
            for task, future in submitted:
                try:
                    yield from future.result()
                except dask().KilledWorker:
                    yield from self._find_killer(run, unpack(task))

    def _find_killer(
        self, run: Callable[[bytes], list[Outcome]], jobs: list[Job]
    ) -> Iterator[Outcome]:
        """Halves a task that has killed several workers, down to the example that does so.

        Each half runs alone, since Dask also blames the tasks that only waited on a worker.
        """
        for half in filter(None, (jobs[: len(jobs) // 2], jobs[len(jobs) // 2 :])):
            try:
                yield from next(self.map(run, [pack(half)]))
            except dask().KilledWorker:
                if len(half) > 1:
                    yield from self._find_killer(run, half)
                else:
                    cause = RuntimeError("every worker that tried it died, perhaps out of memory")
                    yield Outcome.failure(half[0].example.key, half[0].audio.name, cause)

    def _submit(
        self, fn: Callable[[Any], Any], items: Iterable[Any]
    ) -> Generator[tuple[Any, Any], None, None]:
        """Yields each item and its future, in order. What is left at the end is cancelled."""
        waiting: collections.deque[tuple[Any, Any]] = collections.deque()
        ahead = _LEAST_AHEAD
        try:
            for item in items:
                key = f"jaxdsp-{secrets.token_hex(16)}"
                future = self._client.submit(_Call(fn, item), key=key, retries=_RETRIES)
                waiting.append((item, future))
                if len(waiting) >= ahead:
                    ahead = max(_AHEAD * self.slots, _LEAST_AHEAD)
                while len(waiting) >= ahead:
                    yield waiting.popleft()
            while waiting:
                yield waiting.popleft()
        finally:
            for _, future in waiting:
                future.release()


@dataclasses.dataclass(repr=False, eq=False)
class _Call:
    """Hides an argument from Dask, which would search it, and print it and its credentials."""

    fn: Callable[[Any], Any]
    item: Any

    def __call__(self) -> Any:
        return self.fn(self.item)


def dask() -> Any:
    """Imports Dask's `distributed`."""
    return optional_import("distributed", "a cluster", "distributed")


def cut_into_tasks(jobs: Iterable[Job], weight: int, slots: int) -> Iterator[bytes]:
    """Packs the jobs into equal tasks, a few for each slot. None splits a shard's block."""
    rounds = max(-(-weight // (slots * TASK_BYTES)), 2)
    step = max(weight / (rounds * slots), 1)
    task: list[Job] = []
    done, end = 0, step
    for _, block in itertools.groupby(jobs, _block_of):
        before = done
        for job in block:
            task.append(job)
            done += job.weight
        # It ends here if one more block like this would take it further from its planned end.
        if done + (done - before) / 2 >= end:
            yield pack(task)
            task, end = [], (round(done / step) + 1) * step
    if task:
        yield pack(task)


def _block_of(job: Job) -> object:
    """A file is a block of its own."""
    if isinstance(entry := job.audio, Entry):
        return entry.shard.location, entry.shard.block_of(entry)
    return object()


def _run_task(computation: Computation, writer: Writer, task: bytes) -> list[Outcome]:
    writer.ticket.confirm()
    # A worker in the driver's process would share the writer with other tasks.
    with reusing_memory():
        return list(process(unpack(task), computation, copy.deepcopy(writer), 1))
