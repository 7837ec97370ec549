"""Computes each recording's features: short ones on threads, and long ones as streams."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import jax
import numpy as np

from jaxdsp._cli.interruption import stop_if_interrupted
from jaxdsp._cli.jobs import Job
from jaxdsp._cli.pipeline import Pipeline
from jaxdsp._cli.settings import Settings
from jaxdsp._cli.stamp import Stamp
from jaxdsp._core.threads import map_in_order
from jaxdsp._io.channels import select_channels
from jaxdsp._io.decoders import open_recording
from jaxdsp._io.recording import ENDLESS, Recording, join_blocks
from jaxdsp._runtime import library
from jaxdsp._runtime.compilation import backend

# A recording with more samples than this, before or after resampling, is never held whole.
LONGEST_HELD = 2**24


class Extracted(NamedTuple):
    """One recording's features, and what the manifest and the user are told of it."""

    stamp: Stamp
    features: np.ndarray
    seconds: float
    losses: list[str]


class Extractor:
    """Turns recordings into the features that the settings describe."""

    def __init__(self, settings: Settings) -> None:
        self._rate, self._pipeline = settings["sample_rate"], Pipeline(settings)
        self._channel = settings.get("channel")
        self._native = backend() != "portable"
        if self._native:
            library.load()

    def each(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, Extracted | Exception]]:
        """Yields every job in order, with its features or the reason that it has none."""
        held = map_in_order(lambda job: self._extract(job.source, False), jobs)
        for job, future in zip(jobs, held, strict=True):
            yield job, self._outcome(job, future.result)

    def extract_one(self, job: Job) -> Extracted | Exception:
        """Extracts one job's features, on this thread."""
        return self._outcome(job, lambda: self._extract(job.source, False))

    def _outcome(self, job: Job, held: Callable[[], Extracted | None]) -> Extracted | Exception:
        try:
            extracted = held() or self._extract(job.source, True)
            assert extracted is not None
            return extracted
        except (OSError, ValueError, MemoryError, jax.errors.JaxRuntimeError) as error:
            return error

    def _extract(self, path: str, streamed: bool) -> Extracted | None:
        """Returns None for a recording that must wait for its turn to be streamed."""
        sizes: list[int] = []

        def blocks(recording: Recording, limit: int = ENDLESS) -> Iterator[np.ndarray]:
            integers = recording.subtype.startswith("PCM")
            for block in recording.blocks(np.float32, 0, limit):
                stop_if_interrupted()
                if not integers and not (finite := np.isfinite(block[0])).all():
                    first = finite.argmin()
                    raise ValueError(
                        f"{recording.name} is damaged: sample {sum(sizes) + first} is "
                        f"{block[0, first]}"
                    )
                sizes.append(block.shape[1])
                yield block

        with open_recording(path) as opened, np.errstate(all="ignore"):
            recording = select_channels(opened, True, self._channel)
            rate = recording.sample_rate
            most = int(LONGEST_HELD / max(self._rate / rate, 1))
            if not streamed and (not self._native or (recording.expected_frames or 0) > most):
                return None
            # Stamped first, so that a change during decoding is noticed by the next run.
            stamp = Stamp.of(path)
            if streamed:
                features = self._pipeline.features_in_blocks(blocks(recording), rate)
            elif (samples := _whole(list(blocks(recording, most + 1)))).shape[1] <= most:
                features = self._pipeline.whole(samples, rate)
            else:
                return None
        if not np.isfinite(features).all():
            raise ValueError("its features overflow, because its samples are far beyond full scale")
        return Extracted(stamp, features[0], sum(sizes) / rate, recording.losses)


def _whole(blocks: list[np.ndarray]) -> np.ndarray:
    """Joins the blocks. The result may be a view of a far larger buffer, so do not keep it."""
    return blocks[0] if len(blocks) == 1 else join_blocks(blocks, 1, np.float32)
