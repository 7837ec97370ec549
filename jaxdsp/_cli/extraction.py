"""Computes each recording's features: short ones on threads, and long ones as streams."""

import collections
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import jax
import numpy as np

from jaxdsp._cli.folder import Stamp
from jaxdsp._cli.jobs import Job
from jaxdsp._cli.pipeline import Pipeline
from jaxdsp._cli.settings import Settings
from jaxdsp._core.compilation import backend
from jaxdsp._io.recording import Recording, joined, mixed_down, open_recording
from jaxdsp._kernels import library

_MOST_THREADS = 16
# A recording with more samples than this, before or after resampling, is never held whole.
LONGEST_HELD = 2**24


class Extracted(NamedTuple):
    """One recording's features, and what the manifest and the user are told of it."""

    stamp: Stamp
    features: np.ndarray
    seconds: float
    shortfall: str | None


class Extractor:
    """Turns recordings into the features that the settings describe."""

    def __init__(self, settings: Settings) -> None:
        self._rate, self._pipeline = settings["sample_rate"], Pipeline(settings)
        self._native = backend() == "native"
        if self._native:
            library.load()

    def each(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, Extracted | Exception]]:
        """Yields every job in order, with its features or the reason that it has none."""
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        threads = min(cores or 1, _MOST_THREADS)
        waiting: collections.deque[tuple[Job, Future[Extracted | None]]] = collections.deque()
        pool = ThreadPoolExecutor(threads)
        try:
            for job in jobs:
                waiting.append((job, pool.submit(self._extract, job.source, False)))
                if len(waiting) > 4 * threads:
                    yield self._outcome(*waiting.popleft())
            while waiting:
                yield self._outcome(*waiting.popleft())
        finally:
            pool.shutdown(cancel_futures=True)

    def _outcome(
        self, job: Job, future: Future[Extracted | None]
    ) -> tuple[Job, Extracted | Exception]:
        try:
            extracted = future.result() or self._extract(job.source, True)
            assert extracted is not None
            return job, extracted
        except (OSError, ValueError, MemoryError, jax.errors.JaxRuntimeError) as error:
            return job, error

    def _extract(self, path: str, streamed: bool) -> Extracted | None:
        """Returns None for a recording that must wait for its turn to be streamed."""
        # Stamped first, so that a change during decoding is noticed by the next run.
        stamp = Stamp.of(path)
        sizes: list[int] = []

        def blocks(recording: Recording) -> Iterator[np.ndarray]:
            integers = recording.subtype.startswith("PCM")
            for block in map(mixed_down, recording.blocks(np.float32)):
                if not integers and not (finite := np.isfinite(block[0])).all():
                    first = finite.argmin()
                    raise ValueError(
                        f"{path} is damaged: sample {sum(sizes) + first} is {block[0, first]}"
                    )
                sizes.append(block.shape[1])
                yield block

        with open_recording(path) as recording, np.errstate(all="ignore"):
            rate, claimed = recording.sample_rate, recording.claimed
            if streamed:
                features = self._pipeline.streamed(blocks(recording), rate)
            elif (
                self._native
                and claimed is not None
                and claimed * max(self._rate / rate, 1) <= LONGEST_HELD
            ):
                features = self._pipeline.whole(_whole(list(blocks(recording))), rate)
            else:
                return None
        if not np.isfinite(features).all():
            raise ValueError("its features overflow, because its samples are far beyond full scale")
        return Extracted(stamp, features[0], sum(sizes) / rate, recording.shortfall)


def _whole(blocks: list[np.ndarray]) -> np.ndarray:
    """Unlike `joined`, may return a view of a far larger buffer, so it is not for keeping."""
    return blocks[0] if len(blocks) == 1 else joined(blocks, 1, np.float32)
