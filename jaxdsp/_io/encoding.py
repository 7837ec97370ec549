"""Writes samples through libsndfile."""

from pathlib import Path
from typing import IO

import numpy as np
import soundfile

from jaxdsp._core import checks
from jaxdsp._core.dtypes import ArrayLike, as_array
from jaxdsp._core.interrupts import deferred_interrupts

_FORMATS_BY_SUFFIX = {"AIF": "AIFF", "OGA": "OGG", "OPUS": "OGG", "WAVE": "WAV"}
_UNCLIPPED = ("FLOAT", "DOUBLE", "VORBIS", "OPUS", "MPEG_LAYER_III")
# Which of WAV's channels stands at each of Ogg's places (Vorbis I, section 4.3.9).
_OGG_ORDER = {
    3: [0, 2, 1],
    5: [0, 2, 1, 3, 4],
    6: [0, 2, 1, 4, 5, 3],
    7: [0, 2, 1, 5, 6, 4, 3],
    8: [0, 2, 1, 6, 7, 4, 5, 3],
}
# libvorbis copies each write to the stack, so writes must be short.
_WRITE_FRAMES = 2**15


def format_of(suffix: str) -> str | None:
    """soundfile's name for the format of a suffix in capitals, if it can write one."""
    container = _FORMATS_BY_SUFFIX.get(suffix, suffix)
    return container if container != "RAW" and container in soundfile.available_formats() else None


class Encoding:
    """Checked samples, and how they are to be written."""

    def __init__(self, x: ArrayLike, sample_rate: int, suffix: str, subtype: str | None) -> None:
        self.sample_rate, self.format = sample_rate, format_of(suffix)
        samples = np.atleast_2d(np.asarray(as_array("x", x)))
        if samples.dtype.kind in "biuc":
            raise TypeError(f"x must be real floats at full scale 1.0, got dtype {samples.dtype}")
        if samples.ndim > 2 or not 1 <= len(samples) <= 255:
            raise ValueError(f"x must have shape (1 to 255 channels, frames), got {samples.shape}")
        double = samples.itemsize >= 8
        self.samples = samples.astype(np.float64 if double else np.float32, copy=False)
        allowed = soundfile.available_subtypes(self.format)
        if subtype is None:
            best = ("OPUS",) if suffix == "OPUS" else ("DOUBLE" if double else "FLOAT", "PCM_24")
            subtype = next(
                (s for s in best if s in allowed), soundfile.default_subtype(self.format)
            )
        self.subtype = checks.choice("subtype", subtype, allowed)
        peak = np.abs(self.samples).max(initial=0)
        if not np.isfinite(peak):
            raise ValueError(f"x must be finite, got {peak}")
        if peak > 1 and subtype not in _UNCLIPPED:
            raise ValueError(
                f"x must stay within ±1 to be saved as {subtype}, got a peak of {peak:g}; "
                "scale it down, or save a .wav of floats"
            )

    def write(self, target: Path | IO[bytes], name: str) -> None:
        """Writes the file, which messages call `name`."""
        channels, frames = self.samples.shape
        order = _OGG_ORDER.get(channels, slice(None)) if self.format == "OGG" else slice(None)
        options = self.sample_rate, channels, self.subtype
        try:
            with deferred_interrupts():
                file = soundfile.SoundFile(target, "w", *options, format=self.format)
            try:
                for first in range(0, max(frames, 1), _WRITE_FRAMES):
                    with deferred_interrupts():
                        file.write(self.samples[order, first : first + _WRITE_FRAMES].T)
            finally:
                with deferred_interrupts():
                    file.close()
        except soundfile.LibsndfileError as error:
            raise OSError(
                f"{name} could not be written as {self.subtype} with {channels} channels at "
                f"{self.sample_rate} Hz: {error.error_string}"
            ) from None
