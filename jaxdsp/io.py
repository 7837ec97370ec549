"""Reads and writes audio files: WAV, FLAC, MP3, Ogg, M4A, WebM, the sound of a video and more.

Samples are NumPy arrays of shape `(channels, frames)`, at full scale 1.0, with the channels in
WAV's order. A file is a path, its bytes or a binary file object. Nothing here starts JAX.
"""

import os
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
from numpy.typing import DTypeLike
from typing_extensions import TypeVar

from jaxdsp._core import checks
from jaxdsp._core.dtypes import ArrayLike
from jaxdsp._io.atomic import replacing
from jaxdsp._io.channels import layout_of, select_channels
from jaxdsp._io.decoders import open_recording
from jaxdsp._io.encoding import Encoding, format_of
from jaxdsp._io.rates import resample_array, resample_blocks
from jaxdsp._io.recording import ENDLESS, regroup_blocks
from jaxdsp._io.source import File, PathLike, name_of
from jaxdsp._resampling.resample import checked_filter

_Rate = TypeVar("_Rate", int, float, default=int)
__all__ = ["Info", "blocks", "info", "load", "save"]


class _InfoFields(NamedTuple):
    sample_rate: int
    channels: int
    frames: int
    duration: float
    format: str
    subtype: str


class Info(_InfoFields):
    """What `info` reports: a named tuple of the first six of these.

    Attributes:
        sample_rate: In Hz.
        channels: How many there are.
        frames: The samples in each.
        duration: In seconds.
        format: soundfile's name for the container, or one like it such as "MP4".
        subtype: The same for the encoding, such as "PCM_16" or "AAC".
        layout: FFmpeg's name for each channel that `load` gives, such as `("FL", "FR", "LFE")`,
            for `jaxdsp.loudness`. It is None if a file of more than two channels does not say.
    """

    layout: tuple[str, ...] | None = None

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}, layout={self.layout})"


def load(
    path: File,
    *,
    sample_rate: _Rate | None = None,
    mono: bool = False,
    channel: int | None = None,
    offset: float = 0.0,
    duration: float | None = None,
    dtype: DTypeLike = np.float32,
) -> tuple[np.ndarray, _Rate | int]:
    """Decodes a file. If it is cut short or damaged, you get what is there and a warning.

    Args:
        path: A path, a file's bytes, or a binary file object, which is read from its start and left
            where it was. The format is recognised by content.
        sample_rate: A rate to `resample` to, after cutting; by default the file's own.
        mono: Whether to average the channels into one. If they cancel, you get a warning.
        channel: The number of one channel to take instead, from 0.
        offset: Seconds to skip. The result is a slice of the whole.
        duration: The most seconds to read.
        dtype: float32 or float64.

    Returns:
        The samples, `(channels, frames)` even for mono, and their rate.

    Raises:
        OSError: The file cannot be opened.
        ValueError: It is not audio, changes its rate or channels, or is a damaged FLAC.

    See Also:
        `blocks` reads a long file in parts, and `info` reads only its facts.

    Example:
        >>> dsp.io.save("tone.flac", np.zeros((2, 44100)), 44100)
        >>> x, rate = dsp.io.load("tone.flac", sample_rate=16000, mono=True)
        >>> x.shape, rate
        ((1, 16000), 16000)
    """
    target = None if sample_rate is None else checks.rate("sample_rate", sample_rate)
    mono, offset = checks.flag("mono", mono), checks.number("offset", offset, 0, 1e9)
    duration = None if duration is None else checks.number("duration", duration, 0, 1e9)
    if dtype is not np.float32:
        dtype = checks.choice("dtype", np.dtype(dtype).name, ("float32", "float64"))
    with open_recording(path) as opened:
        recording = select_channels(opened, mono, channel)
        rate = recording.sample_rate
        limit = ENDLESS if duration is None else round(duration * rate)
        x = recording.whole(dtype, round(offset * rate), limit)
    for loss in recording.losses:
        checks.warn(loss)
    if target is None or target == rate:
        return x, rate
    return np.require(
        resample_array(x, checked_filter(rate, target, "high")), dtype, ["C", "W"]
    ), target


def blocks(
    path: File,
    block_size: int,
    *,
    sample_rate: float | None = None,
    mono: bool = False,
    channel: int | None = None,
) -> Iterator[np.ndarray]:
    """Decodes a file of any length in bounded memory. Joined, the blocks are what `load` gives.

    Args:
        path: A path, a file's bytes, or a binary file object. It is opened when the first block is
            asked for.
        block_size: The frames in each block but the last, after resampling.
        sample_rate: A rate to `resample` to; by default the file's own, which `info` gives.
        mono: Whether to average the channels into one.
        channel: The number of one channel to take instead, from 0.

    Yields:
        float32 arrays of shape `(channels, frames)`.

    See Also:
        `load` reads it whole.

    Example:
        >>> dsp.io.save("tone.flac", np.zeros((2, 44100)), 44100)
        >>> [block.shape for block in dsp.io.blocks("tone.flac", 6000, sample_rate=16000)]
        [(2, 6000), (2, 6000), (2, 4000)]
    """
    target = None if sample_rate is None else checks.rate("sample_rate", sample_rate)
    return _blocks(
        path, checks.integer("block_size", block_size), target, checks.flag("mono", mono), channel
    )


def _blocks(
    path: File, size: int, target: float | None, mono: bool, channel: int | None
) -> Iterator[np.ndarray]:
    with open_recording(path) as opened:
        recording = select_channels(opened, mono, channel)
        parts = recording.blocks(np.float32)
        if target not in (None, recording.sample_rate):
            parts = resample_blocks(parts, checked_filter(recording.sample_rate, target, "high"))
        try:
            yield from regroup_blocks(parts, size)
        finally:
            for loss in recording.losses:
                checks.warn(loss)


def info(path: File) -> Info:
    """Describes a file, with the length that `load` gives, and decodes as little as it can.

    Args:
        path: A path, a file's bytes, or a binary file object.

    Returns:
        An `Info`.

    See Also:
        `load` decodes the file.

    Example:
        >>> dsp.io.save("tone.wav", np.zeros(8000, np.float32), 16000)
        >>> found = dsp.io.info("tone.wav")
        >>> found.channels, found.frames, found.duration, found.subtype
        (1, 8000, 0.5, 'FLOAT')
    """
    with open_recording(path) as recording:
        layout, rate, frames = layout_of(recording), recording.sample_rate, recording.count()
    found = Info(
        rate, recording.channels, frames, frames / rate, recording.format, recording.subtype
    )
    found.layout = layout
    return found


def save(
    path: PathLike | IO[bytes],
    x: ArrayLike,
    sample_rate: int,
    *,
    subtype: str | None = None,
    format: str | None = None,
) -> None:
    """Writes a file in the format of its suffix. At a path, it appears whole or not at all.

    Args:
        path: A path that ends in .wav, .flac, .ogg, .opus, .mp3 or another of soundfile's formats,
            or a binary file object.
        x: Finite floats at full scale 1.0, shape `(channels, frames)` or `(frames,)`.
        sample_rate: In Hz.
        subtype: soundfile's name for the encoding, such as "PCM_16". The default loses least:
            floats where the format has them, and 24 bits in FLAC. An integer encoding refuses
            samples beyond full scale instead of clipping them.
        format: A suffix such as "flac", in place of the name's own.

    See Also:
        `load` reads it back.

    Example:
        >>> dsp.io.save("quiet.wav", np.full(4, 0.25), 8000, subtype="PCM_16")
        >>> dsp.io.load("quiet.wav")[0]
        array([[0.25, 0.25, 0.25, 0.25]], dtype=float32)
    """
    if not isinstance(path, str | os.PathLike) and not hasattr(path, "write"):
        raise TypeError(f"path must be a path or a binary file to write to, got {path!r:.80}")
    name = name_of(path)
    suffix = (Path(name).suffix if format is None else str(format)).lstrip(".").upper()
    if not format_of(suffix):
        raise ValueError(
            f"path must end in an audio suffix such as .wav or .flac, or format be one, got {name}"
            if format is None
            else f"format must be an audio suffix such as 'wav' or 'flac', got {format!r}"
        )
    encoding = Encoding(x, checks.integer("sample_rate", sample_rate), suffix, subtype)
    if not encoding.samples.size:
        _check_empty_file_loads(encoding, name)
    if not isinstance(path, str | os.PathLike):
        # Headers are finished last, and the object may not be able to go back.
        encoding.write(buffer := BytesIO(), name)
        left = buffer.getbuffer()
        while len(left):
            written = path.write(left)
            left = left[len(left) if written is None else written :]
        return
    with replacing(Path(path)) as partial:
        try:
            partial.touch()
        except OSError as error:
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        encoding.write(partial, name)


def _check_empty_file_loads(encoding: Encoding, name: str) -> None:
    encoding.write(buffer := BytesIO(), name)
    try:
        loads = load(buffer.getvalue())[0].shape == encoding.samples.shape
    except ValueError:
        loads = False
    if not loads:
        raise ValueError(
            f"x must have at least one frame to be saved as {encoding.format} {encoding.subtype}, "
            f"got shape {encoding.samples.shape}; a .wav can be empty"
        )
