"""Checks a manifest's line that has no `source_crc32`, so that it can be given one.

Such a line may describe only part of an MP3, Ogg or WAV file, and cannot show that a recording
which has moved is the same one.
"""

import contextlib

import numpy as np

from jaxdsp._extraction.computation import Computation
from jaxdsp._extraction.job import Job
from jaxdsp._extraction.work import CLIP_ERRORS, extract_one
from jaxdsp._folders.npy import read_npy
from jaxdsp._io.decoders import open_recording
from jaxdsp._storage import Location

# Features of one recording differ by less than this share of their spread, on any machine.
_SAME_FEATURES = 0.01


def compare(
    job: Job, has_moved: bool, root: Location, computation: Computation
) -> tuple[bool, bool]:
    """Whether the stored features are of this recording, and whether they are of all of it."""
    assert job.stored
    record = job.stored.record
    with contextlib.ExitStack() as stack, open_recording(job.open(stack)) as recording:
        is_complete = abs(recording.count() - record["seconds"] * recording.sample_rate) <= 0.5
    if not has_moved or job.origin.source_bytes != record["source_bytes"]:
        return not has_moved, is_complete
    # Recordings of one size often share their time too, so features are compared where they can be.
    if not is_complete or recording.subtype == "OPUS":
        return job.origin.source_mtime_ns == record["source_mtime_ns"], is_complete
    return _has_features(job, root / record["output"], computation), is_complete


def _has_features(job: Job, output: Location, computation: Computation) -> bool:
    try:
        stored = read_npy(output)
    except (OSError, ValueError):
        return True  # There is nothing to lose.
    try:
        features = extract_one(job, computation).features
    except CLIP_ERRORS:
        return False
    if features.shape != stored.shape:
        return False
    spread = np.linalg.norm(stored - stored.mean()) if stored.size else 0.0
    return bool(np.linalg.norm(features - stored) <= _SAME_FEATURES * spread + 1e-3)
