"""Reads and writes audio files: WAV in all its forms, FLAC, Ogg, MP3 and more, through soundfile.

Samples are NumPy arrays of shape `(channels, frames)`, at full scale 1.0.
"""

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
from numpy.typing import DTypeLike

from jaxdsp._core import checks
from jaxdsp._core.boundary import Placed, as_track, run
from jaxdsp._core.compilation import backend
from jaxdsp._core.dtypes import ArrayLike, as_array
from jaxdsp._core.runtime import JAX, Runtime
from jaxdsp._io.atomic import replacing
from jaxdsp._io.recording import joined, mixed_down, open_recording
from jaxdsp._resampling.resample import apply_polyphase, checked_filter

__all__ = ["Info", "info", "load", "save"]

_FORMATS_BY_SUFFIX = {"AIF": "AIFF", "OGA": "OGG", "OPUS": "OGG", "WAVE": "WAV"}
_UNCLIPPED = ("FLOAT", "DOUBLE", "VORBIS", "OPUS", "MPEG_LAYER_III")
# libvorbis puts a whole write on the stack.
_WRITE_FRAMES = 2**15


class Info(NamedTuple):
    """What `info` reports. `duration` is in seconds; `format` and `subtype` are soundfile's."""

    sample_rate: int
    channels: int
    frames: int
    duration: float
    format: str
    subtype: str


def load(
    path: str | os.PathLike[str],
    *,
    sample_rate: int | None = None,
    mono: bool = False,
    offset: float = 0.0,
    duration: float | None = None,
    dtype: DTypeLike = np.float32,
) -> tuple[np.ndarray, int]:
    """Decodes a file. If its header is unfinished or claims too much, you get what is there.

    Args:
        path: The file; its format is recognised by content.
        sample_rate: A rate to `resample` to; by default the file's own. Nothing is compiled.
        mono: Whether to average the channels into one.
        offset: Seconds to skip.
        duration: The most seconds to read.
        dtype: float32 or float64.

    Returns:
        The samples, `(channels, frames)` even for mono, and their rate.

    Raises:
        OSError: The file cannot be opened.
        ValueError: It is not audio, or is damaged before its end.

    Example:
        >>> dsp.io.save("tone.flac", np.zeros((2, 44100)), 44100)
        >>> x, rate = dsp.io.load("tone.flac", sample_rate=16000, mono=True)
        >>> x.shape, rate
        ((1, 16000), 16000)
    """
    target = None if sample_rate is None else checks.integer("sample_rate", sample_rate)
    mono, offset = checks.flag("mono", mono), checks.number("offset", offset, 0, 1e9)
    duration = None if duration is None else checks.number("duration", duration, 0, 1e9)
    dtype = checks.choice("dtype", np.dtype(dtype).name, ("float32", "float64"))
    with open_recording(path) as recording:
        rate, first = recording.sample_rate, round(offset * recording.sample_rate)
        limit = None if duration is None else round(duration * rate)
        found = not first or recording.seek(first)
        blocks = (
            recording.blocks(dtype, limit) if found else _decoded_from(path, first, limit, dtype)
        )
        parts = [mixed_down(block) if mono else block for block in blocks]
    if recording.shortfall:
        checks.warn(recording.shortfall)
    x = joined(parts, 1 if mono else recording.channels, dtype)
    if target is None or target == rate:
        return x, rate
    track = as_track(Placed(x, JAX if backend() == "portable" else Runtime(1)))
    y = run(apply_polyphase, track, filter_=checked_filter(rate, target, "high"))
    return np.require(y, dtype, "W"), target


def _decoded_from(
    path: str | os.PathLike[str], first: int, limit: int | None, dtype: DTypeLike
) -> list[np.ndarray]:
    """For files that cannot seek: decodes from the start and drops what comes before `first`."""
    with open_recording(path) as recording:
        for _ in recording.blocks(dtype, first):
            pass
        return list(recording.blocks(dtype, limit))


def info(path: str | os.PathLike[str]) -> Info:
    """Describes a file. It is decoded only if its last frame is not where its header says.

    Example:
        >>> dsp.io.save("tone.wav", np.zeros(8000, np.float32), 16000)
        >>> found = dsp.io.info("tone.wav")
        >>> found.channels, found.frames, found.duration, found.subtype
        (1, 8000, 0.5, 'FLOAT')
    """
    with open_recording(path) as recording:
        frames = recording.claimed or 0
        whole = frames and recording.seek(frames - 1) and next(recording.blocks(np.float32, 1)).size
    if not whole:
        with open_recording(path) as recording:
            frames = sum(block.shape[1] for block in recording.blocks(np.float32))
    rate = recording.sample_rate
    return Info(
        rate, recording.channels, frames, frames / rate, recording.format, recording.subtype
    )


def save(
    path: str | os.PathLike[str], x: ArrayLike, sample_rate: int, *, subtype: str | None = None
) -> None:
    """Writes a file in the format of its suffix. It appears whole or not at all.

    Args:
        path: Ends in .wav, .flac, .ogg, .mp3 or another of soundfile's formats.
        x: Finite floats at full scale 1.0, shape `(channels, frames)` or `(frames,)`.
        sample_rate: In Hz.
        subtype: soundfile's name for the encoding, such as "PCM_16". The default loses least:
            floats where the format has them, and 24 bits in FLAC. An integer encoding refuses
            samples beyond full scale instead of clipping them.

    Example:
        >>> dsp.io.save("quiet.wav", np.full(4, 0.25), 8000, subtype="PCM_16")
        >>> dsp.io.load("quiet.wav")[0]
        array([[0.25, 0.25, 0.25, 0.25]], dtype=float32)
    """
    path, sample_rate = Path(path), checks.integer("sample_rate", sample_rate)
    samples = np.atleast_2d(np.asarray(as_array("x", x)))
    if samples.dtype.kind in "biuc":
        raise TypeError(f"x must be real floats at full scale 1.0, got dtype {samples.dtype}")
    if samples.ndim > 2 or not 1 <= len(samples) <= 255:
        raise ValueError(f"x must have shape (1 to 255 channels, frames), got {samples.shape}")
    samples = samples.astype(np.float64 if samples.itemsize >= 8 else np.float32, copy=False)
    container, subtype = _encoding(path, subtype, samples.dtype)
    peak = np.abs(samples).max(initial=0)
    if not np.isfinite(peak):
        raise ValueError(f"x must be finite, got {peak}")
    if peak > 1 and subtype not in _UNCLIPPED:
        raise ValueError(
            f"x must stay within ±1 to be saved as {subtype}, got a peak of {peak:g}; "
            "scale it down, or save a .wav of floats"
        )
    with replacing(path) as partial:
        try:
            partial.touch()
            with soundfile.SoundFile(
                partial, "w", sample_rate, len(samples), subtype, format=container
            ) as file:
                for first in range(0, samples.shape[1], _WRITE_FRAMES):
                    file.write(samples[:, first : first + _WRITE_FRAMES].T)
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(path)) from None
        except soundfile.LibsndfileError as error:
            raise OSError(
                f"{path} could not be written as {subtype} with {len(samples)} channels at "
                f"{sample_rate} Hz: {error.error_string}"
            ) from None


def _encoding(path: Path, subtype: str | None, dtype: np.dtype) -> tuple[str, str]:
    suffix = path.suffix[1:].upper()
    container = _FORMATS_BY_SUFFIX.get(suffix, suffix)
    if container == "RAW" or container not in soundfile.available_formats():
        raise ValueError(f"path must end in an audio suffix such as .wav or .flac, got {path}")
    allowed = soundfile.available_subtypes(container)
    if subtype is None:
        best = (
            ("OPUS",)
            if suffix == "OPUS"
            else ("DOUBLE" if dtype.itemsize == 8 else "FLOAT", "PCM_24")
        )
        subtype = next((s for s in best if s in allowed), soundfile.default_subtype(container))
    return container, checks.choice("subtype", subtype, allowed)
