"""The work itself: decodes each example, computes its features and stores them."""

import contextlib
import errno
import functools
import itertools
from collections.abc import Generator, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from jaxdsp._core.interrupts import stop_if_interrupted
from jaxdsp._core.threads import map_in_order
from jaxdsp._extraction.computation import Computation
from jaxdsp._extraction.descriptor import with_descriptor
from jaxdsp._extraction.job import Job, with_audio
from jaxdsp._extraction.report import Outcome
from jaxdsp._folders.interface import Writer
from jaxdsp._folders.records import Record
from jaxdsp._inputs.example import AudioFile
from jaxdsp._io.channels import select_channels
from jaxdsp._io.decoders import open_recording
from jaxdsp._io.recording import ENDLESS, NoAudioError, Recording, join_blocks

# A recording with more samples than this, before or after resampling, is taken in blocks.
LONGEST_HELD = 2**24
# Jobs that wait for each thread: enough for the time it takes to read a row group.
_AHEAD = 32
# Write errors that the next file would only meet again.
_FATAL = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EIO)
# What can go wrong with one example. XLA's errors are of the last type.
CLIP_ERRORS = (OSError, ValueError, MemoryError, RuntimeError)


class Extracted(NamedTuple):
    """One example's features, and what the folder and the user are told of it."""

    record: Record
    features: np.ndarray
    losses: list[str]


def process(
    jobs: Iterable[Job], computation: Computation, writer: Writer, threads: int
) -> Generator[Outcome, None, None]:
    """Yields each job's outcome in order. However it ends, what is finished is committed."""
    attempt = functools.partial(_attempt, computation, writer)
    futures = map_in_order(attempt, with_audio(jobs), threads, _AHEAD, lambda job: job.held_bytes)
    try:
        for future in futures:
            outcome, prepared = future.result()
            if prepared is not None:
                writer.add(prepared)
            yield outcome
    finally:
        futures.close()
        writer.commit()


def _attempt(computation: Computation, writer: Writer, job: Job) -> tuple[Outcome, Any]:
    key, audio = job.example.key, job.audio
    try:
        record, features, losses = extract_one(job, computation)
    except CLIP_ERRORS as error:
        if isinstance(error, NoAudioError) and isinstance(audio, AudioFile) and not audio.required:
            return Outcome(key, warnings=(f"{error}, and was skipped",)), None
        return Outcome.failure(key, audio.name, error), None
    try:
        return Outcome(key, record["seconds"], None, (*losses,)), writer.prepare(record, features)
    except (OSError, ValueError) as error:
        if getattr(error, "errno", None) in _FATAL:
            raise
        return Outcome.failure(key, audio.name, error), None


def extract_one(job: Job, computation: Computation) -> Extracted:
    """Decodes an example, and computes its features."""
    example, settings = job.example, computation.settings
    with contextlib.ExitStack() as stack:
        source = job.open(stack)
        checksum = job.checksum(source)
        opened = stack.enter_context(
            open_recording(with_descriptor(source) if job.held_bytes else source)
        )
        recording = select_channels(opened, True, settings.get("channel"))
        rate = recording.sample_rate
        limit = ENDLESS if example.duration is None else round(example.duration * rate)
        blocks = _CheckedBlocks(recording, round(example.offset * rate), limit)
        most = int(LONGEST_HELD / max(settings["sample_rate"] / rate, 1))
        # A header may understate the length, so the blocks are counted too.
        held, is_long = [], min(recording.expected_frames or 0, limit) > most
        while not is_long and (block := next(blocks, None)) is not None:
            held.append(block)
            is_long = blocks.frames > most
        if is_long:
            features = computation.in_blocks(itertools.chain(held, blocks), rate)
        else:
            samples = held[0] if len(held) == 1 else join_blocks(held, 1, np.float32)
            features = computation.whole(samples, rate)
    seconds = blocks.frames / rate
    if overrun := example.overrun(seconds):
        recording.losses.append(f"{source.name} {overrun}")
    return Extracted(job.record(seconds, checksum), features, recording.losses)


class _CheckedBlocks(Iterator[np.ndarray]):
    """A recording's blocks, with a count of their frames. A NaN or an infinity is an error."""

    def __init__(self, recording: Recording, first: int, limit: int) -> None:
        self._recording, self._first, self.frames = recording, first, 0
        self._blocks = recording.blocks(np.float32, first, limit)

    def __next__(self) -> np.ndarray:
        stop_if_interrupted()
        block, recording = next(self._blocks), self._recording
        if not recording.subtype.startswith("PCM") and not (finite := np.isfinite(block[0])).all():
            bad = finite.argmin()
            raise ValueError(
                f"{recording.name} is damaged: sample {self._first + self.frames + bad} is "
                f"{block[0, bad]}"
            )
        self.frames += block.shape[1]
        return block
