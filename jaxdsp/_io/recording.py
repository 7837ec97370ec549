"""Decodes an audio file block by block, trusting its samples over its header."""

import contextlib
import os
import stat
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
import soundfile
from numpy.typing import DTypeLike

from jaxdsp._io import wav

_BLOCK_VALUES = 2**19
_UNKNOWN_LENGTH = 2**63 - 1


class _Sequential(soundfile.SoundFile):
    """Stops soundfile from seeking after every read, which fails at a truncated FLAC's end."""

    def seekable(self) -> bool:
        return False


class Recording:
    """An open audio file. After `blocks` has run, `shortfall` describes any missing samples."""

    def __init__(self, path: str, file: BinaryIO, decoder: Any) -> None:
        self.path, self._file, self._decoder = path, file, decoder
        self.sample_rate: int = decoder.samplerate
        self.channels: int = decoder.channels
        self.format: str = decoder.format
        self.subtype: str = decoder.subtype
        self.claimed: int | None = None if decoder.frames == _UNKNOWN_LENGTH else decoder.frames
        self.shortfall: str | None = None

    def seek(self, frame: int) -> bool:
        """Moves to a frame. After a failure the recording must be opened again."""
        try:
            self._decoder.seek(min(frame, self._decoder.frames))
        except soundfile.SoundFileError:
            return False
        return True

    def blocks(self, dtype: DTypeLike, limit: int | None = None) -> Iterator[np.ndarray]:
        """Yields `(channels, frames)` arrays from the current position, `limit` frames at most."""
        left, ended = _UNKNOWN_LENGTH if limit is None else limit, False
        while left and not ended:
            block = np.empty((min(left, _BLOCK_VALUES // self.channels), self.channels), dtype)
            count, ended = self._fill(block)
            left -= count
            yield block[:count].T

    def _fill(self, block: np.ndarray) -> tuple[int, bool]:
        """Returns the number of frames read, and whether the audio has ended."""
        if self.format == "FLAC":
            before = self._decoder.tell()
        try:
            count = len(self._decoder.read(out=block))
            if count == len(block):
                return count, False
        except soundfile.LibsndfileError as error:
            # A FLAC that was cut short fails on its last frame, having read the whole file.
            if self.format != "FLAC" or self._file.read(1):
                raise ValueError(f"{self.path} is damaged: {error.error_string}") from None
            count = self._decoder.tell() - before
        # An MP3's length is often only an estimate.
        if self.format in ("FLAC", "OGG") and self._decoder.tell() < (self.claimed or 0):
            self.shortfall = (
                f"{self.path} is cut short or damaged: it holds {self._decoder.tell()} of the "
                f"{self.claimed} frames that its header claims"
            )
        return count, True


@contextlib.contextmanager
def open_recording(path: str | os.PathLike[str]) -> Iterator[Recording]:
    """Opens a file by its content, whatever its suffix."""
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"path must be a str or a pathlib.Path, got {path!r:.80}")
    name = os.fspath(path)
    status = os.stat(name)
    if not stat.S_ISREG(status.st_mode):
        raise ValueError(f"path must be a regular file, got {name}")
    if status.st_size == 0:
        raise ValueError(f"{name} is not audio: the file is empty")
    with contextlib.ExitStack() as stack:
        file = stack.enter_context(open(name, "rb", buffering=0))
        layout = wav.read_layout(file)
        file.seek(0)
        if layout and layout.wide:
            yield Recording(name, file, wav.WideIntegers(file, layout))
            return
        # libsndfile closes a descriptor on failure whatever it is told, so it gets its own.
        source = (
            wav.Repaired(file, *layout.repair)
            if layout and layout.repair
            else os.dup(file.fileno())
        )
        try:
            decoder = stack.enter_context(_Sequential(source, "r"))
        except soundfile.LibsndfileError as error:
            raise ValueError(f"{name} could not be read as audio: {error.error_string}") from None
        yield Recording(name, file, decoder)


def mixed_down(block: np.ndarray) -> np.ndarray:
    """The mean of a block's channels, as `(1, frames)`."""
    if len(block) == 1:
        return block
    total = sum(block[1:], block[0])
    total /= len(block)
    return total[None]


def joined(blocks: list[np.ndarray], channels: int, dtype: DTypeLike) -> np.ndarray:
    """Concatenates blocks into a C-contiguous `(channels, frames)`."""
    whole = np.empty((channels, sum(block.shape[1] for block in blocks)), dtype)
    return np.concatenate(blocks, axis=1, out=whole) if blocks else whole
