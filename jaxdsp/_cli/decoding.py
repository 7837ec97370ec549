"""Decodes recordings on threads, ahead of the computation and in bounded memory."""

import collections
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from jaxdsp._cli.folder import Stamp
from jaxdsp._cli.jobs import Job
from jaxdsp._io.recording import joined, mixed_down, open_recording

_MOST_THREADS = 8
# A file longer than this is left for its turn, so that few samples ever wait in memory.
_LONGEST_AHEAD = 2**24


class Decoded(NamedTuple):
    """One recording, mixed down to `(samples,)` at its own rate."""

    stamp: Stamp
    samples: np.ndarray
    sample_rate: int
    shortfall: str | None


def decode_ahead(jobs: Sequence[Job]) -> Iterator[tuple[Job, Decoded | Exception]]:
    """Yields each job, in order, with its audio or with the reason that it has none."""
    threads = min(os.cpu_count() or 1, _MOST_THREADS)
    waiting: collections.deque[tuple[Job, Future[Decoded | None]]] = collections.deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for job in jobs:
            waiting.append((job, pool.submit(_decode, job.source, _LONGEST_AHEAD)))
            if len(waiting) > 2 * threads:
                yield _outcome(*waiting.popleft())
        while waiting:
            yield _outcome(*waiting.popleft())
    finally:
        pool.shutdown(cancel_futures=True)


def _outcome(job: Job, future: Future[Decoded | None]) -> tuple[Job, Decoded | Exception]:
    try:
        decoded = future.result() or _decode(job.source, None)
        assert decoded is not None
        return job, decoded
    except (OSError, ValueError, MemoryError) as error:
        return job, error


def _decode(path: str, longest: int | None) -> Decoded | None:
    # Stamped first, so that a change during decoding is noticed by the next run.
    stamp = Stamp.of(path)
    with open_recording(path) as recording:
        if longest and (recording.claimed is None or recording.claimed > longest):
            return None
        blocks = [mixed_down(block) for block in recording.blocks(np.float32)]
    (samples,) = joined(blocks, 1, np.float32)
    if not np.isfinite(samples).all():
        first = np.argmin(np.isfinite(samples))
        raise ValueError(f"{path} is damaged: sample {first} is {samples[first]}")
    return Decoded(stamp, samples, recording.sample_rate, recording.shortfall)
