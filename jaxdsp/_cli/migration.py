"""Checks a manifest's line that has no `source_crc32`, so that it can be given one.

Such a line may describe only part of an MP3, Ogg or WAV file, and cannot show that a recording
which has moved is the same one.
"""

import numpy as np

from jaxdsp import io
from jaxdsp._cli.extraction import Extracted, Extractor
from jaxdsp._cli.folder import FeatureFolder
from jaxdsp._cli.jobs import Job
from jaxdsp._cli.stamp import Stamp
from jaxdsp._corpus.stored import Record

# Features of one recording differ by less than this share of their spread, on any machine.
_SAME_FEATURES = 0.01


def covers_recording(record: Record, info: io.Info) -> bool:
    """Whether the features were made from as many samples as the recording has."""
    return bool(abs(info.duration - record["seconds"]) * info.sample_rate <= 0.5)


def is_same_recording(
    folder: FeatureFolder, job: Job, stamp: Stamp, info: io.Info, extractor: Extractor
) -> bool:
    """Recordings of one size often share their time too, so this compares features if it can."""
    record = folder.records[job.output]
    if not covers_recording(record, info) or info.subtype == "OPUS":  # Its features would differ.
        return bool(stamp.source_mtime_ns == record["source_mtime_ns"])
    result = extractor.extract_one(job)
    try:
        stored = np.load(folder.root / job.output)
    except (OSError, ValueError, EOFError):
        return True  # There is nothing to lose.
    if not isinstance(result, Extracted) or result.features.shape != stored.shape:
        return False
    spread = np.linalg.norm(stored - stored.mean()) if stored.size else 0.0
    return bool(np.linalg.norm(result.features - stored) <= _SAME_FEATURES * spread + 1e-3)
