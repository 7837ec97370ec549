"""Decodes through libsndfile, trusting a file's samples over its header."""

import contextlib
import os
import re
import sys
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np
import soundfile
from numpy.typing import DTypeLike

from jaxdsp._core.lazy import lazy_import
from jaxdsp._io import flac, wav
from jaxdsp._io.recording import BLOCK_VALUES, ENDLESS, ChannelNames, Recording, slice_blocks
from jaxdsp._io.source import Source, View
from jaxdsp._io.tags import after_id3

# Channels are pulled apart in pieces that stay in the cache.
_PIECE_VALUES = 2**17
# No header is believed enough to allocate more at once.
_MOST_CLAIMED_VALUES = 2**30
_FLAC_READ_AHEAD = 2**14
_TYPES = {2: "int16", 4: "float32", 8: "float64"}
_SIGNATURES = {
    **dict.fromkeys(("WAV", "WAVEX", "RF64"), rb"R(IF[FX]|F64)....WAVE"),
    "AIFF": rb"FORM....AIF[FC]",
    "FLAC": flac.START,
}
# How libsndfile's log reports a wrong size.
_CORRECTED = re.compile(r"(?:SSND|BODY|data|Data Size|riff) *: (\d+) \(should be (\d+)\)")


def _renew_lock() -> None:
    soundfile.SoundFile._sf_error_lock = threading.Lock()


# soundfile holds this lock while it opens a file, and a child has no thread that would release it.
os.register_at_fork(after_in_child=_renew_lock)


class UnreadableError(ValueError):
    """libsndfile could not open a file."""


class _Sequential(soundfile.SoundFile):
    """Stops soundfile from seeking after every read, which fails at a truncated FLAC's end."""

    def seekable(self) -> bool:
        return False


class SndfileRecording(Recording):
    """A WAV, FLAC, AIFF or other file of libsndfile's."""

    def __init__(
        self, source: Source, layout: wav.Layout | None, stack: contextlib.ExitStack
    ) -> None:
        super().__init__(source)
        self._layout, self._stack, self._broken = layout, stack, False
        decoder = self._open()
        self.sample_rate, self.channels = decoder.samplerate, decoder.channels
        self.format, self.subtype = decoder.format, decoder.subtype
        if layout and layout.outgrown and not layout.wide:
            endian = "BIG" if layout.order == ">" else "LITTLE"
            raw = self.sample_rate, self.channels, self.subtype, endian, "RAW"
            self._start(View(source, layout.start), *raw)
            self._end = layout.size // (layout.width * self.channels)
        else:
            self._end = min(decoder.frames, (layout and layout.frames) or ENDLESS)
        self.expected_frames = self._end if self._end < ENDLESS else None

    def stated_layout(self) -> ChannelNames | None:
        # soundfile does not pass on what libsndfile knows of it.
        return lazy_import("jaxdsp._io.ffmpeg.track").stated_layout(self.source, self.channels)

    def _open(self) -> Any:
        source, layout = self.source, self._layout
        self._view: View | None = None
        self._position = 0
        if layout and layout.wide:
            self._decoder: Any = wav.WideIntegers(source, layout)
        elif source.descriptor is None or (layout and layout.patch):
            self._view = View(source, patch=layout.patch if layout else None)
            self._start(self._view)
        else:
            # libsndfile closes a descriptor on failure whatever it is told, so it gets its own.
            os.lseek(source.descriptor, 0, os.SEEK_SET)
            self._start(os.dup(source.descriptor))
        return self._decoder

    def _start(self, file: View | int, *raw: int | str) -> None:
        with self.source.guard():
            try:
                self._decoder = _Sequential(file, "r", *raw)
            except soundfile.LibsndfileError as error:
                message = f"{self.name} could not be read as audio: {error.error_string}"
                raise UnreadableError(message) from None
            self._stack.callback(self._decoder.close)

    def _seek(self, frame: int) -> bool:
        """Moves to a frame, or to the start where the codec or a damaged end does not allow it."""
        try:
            with self.source.guard():
                self._decoder.seek(frame)
        except soundfile.SoundFileError:
            self._open()
            return False
        self._position = frame
        return True

    def count(self) -> int:
        last = np.empty((self.channels, 1), np.float32)
        if self.expected_frames and self._seek(self.expected_frames - 1) and self._read(last):
            return self.expected_frames
        self._open()
        self._end = self.expected_frames or self._end
        return sum(block.shape[1] for block in self.blocks(np.float32))

    def blocks(
        self, dtype: DTypeLike, first: int = 0, limit: int = ENDLESS
    ) -> Iterator[np.ndarray]:
        if first >= self._end:
            self._check_end()
            return iter(())
        if first != self._position:
            self._seek(first)
        return slice_blocks(self._blocks(dtype, first + limit), first - self._position, limit)

    def _blocks(self, dtype: DTypeLike, stop: int) -> Iterator[np.ndarray]:
        while (left := min(stop, self._end) - self._position) > 0:
            block = np.empty((self.channels, min(left, BLOCK_VALUES // self.channels)), dtype)
            yield block[:, : self._read(block)]

    def whole(self, dtype: DTypeLike, first: int, limit: int) -> np.ndarray:
        frames = min(limit, self._end - first)
        direct = 0 < frames * self.channels <= _MOST_CLAIMED_VALUES
        if not direct or (first and not self._seek(first)):
            return super().whole(dtype, first, limit)
        x = np.empty((self.channels, frames), dtype)
        count = self._read(x)
        return x if count == frames else x[:, :count].copy()

    def _read(self, out: np.ndarray) -> int:
        """Fills `(channels, frames)` as far as the audio goes, and returns the frames read."""
        start, wanted = self._position, out.shape[1]
        # NumPy turns 16 bits into floats several times faster than libsndfile.
        shorts = self.subtype == "PCM_16" and self.format not in ("FLAC", "SDS")
        if self.channels == 1 and not shorts:
            self._decode(out.T)
        else:
            size = min(wanted, max(_PIECE_VALUES // self.channels, 1))
            buffer = np.empty((size + 1, self.channels), np.int16 if shorts else out.dtype)
            for first in range(0, wanted, size):
                count = self._decode(buffer[: min(size, wanted - first)])
                _part_channels(buffer, out[:, first : first + count])
                if count < size:
                    break
        count = self._position - start
        if count < wanted or self._position == self._end:
            self._check_end()
            self._end = self._position
        return count

    def _decode(self, out: np.ndarray) -> int:
        """Fills `(frames, channels)`."""
        with self.source.guard():
            try:
                count = self._decoder.buffer_read_into(out, _TYPES[out.itemsize])
            except soundfile.LibsndfileError as error:
                # A FLAC that was cut short fails on its last frame, having read the whole file.
                if self.format != "FLAC" or self._bytes_read() < self.source.size:
                    raise ValueError(f"{self.name} is damaged: {error.error_string}") from None
                count, self._broken = self._decoder.tell() - self._position, True
        self._position += count
        return int(count)

    def _bytes_read(self) -> int:
        if self._view:
            return self._view.tell()
        assert self.source.descriptor is not None
        return os.lseek(self.source.descriptor, 0, os.SEEK_CUR)

    def _check_end(self) -> None:
        """Notes what is missing before the end of the audio, and what is left after it."""
        layout, loss = self._layout, None
        if layout:
            loss, rest = layout.loss, layout.start + layout.size
        elif self.format == "FLAC":
            rest = max(self._bytes_read() - _FLAC_READ_AHEAD, after_id3(self.source) + 1)
        else:
            rest = max(self._bytes_read(), 1)
            sizes = _CORRECTED.search(self._decoder.extra_info)
            if sizes and int(sizes[2]) < int(sizes[1]) < wav.PLACEHOLDER:
                loss = f"is cut short: it holds {sizes[2]} of the {sizes[1]} bytes that it claims"
        if self._broken and not self.expected_frames:
            loss = f"is cut short or damaged after {self._position} frames"
        elif 0 < self._position < (self.expected_frames or 0) or self._broken:
            loss = (
                f"is cut short or damaged: it holds {self._position} of the "
                f"{self.expected_frames} frames that its header claims"
            )
        if loss:
            self.losses.append(f"{self.name} {loss}")
        if rest < self.source.size:
            signature = _SIGNATURES.get(self.format) or re.escape(self.source.read_at(0, 8))
            self._check_for_joined_file(signature, rest)


def _part_channels(frames: np.ndarray, out: np.ndarray) -> None:
    """Copies the start of `(frames, channels)`, which has a frame to spare, into `out`."""
    count = out.shape[1]
    if frames.dtype == np.float32 and len(out) == 2 and sys.byteorder == "little":
        # A sample is the low half of the 8 bytes that start with it, and narrowing is vectorised.
        for channel, row in enumerate(out.view(np.uint32)):
            row[:] = frames.reshape(-1)[channel : channel + 2 * count].view(np.uint64)
        return
    out[...] = frames[:count].T
    if frames.dtype == np.int16:
        out *= 2.0**-15
