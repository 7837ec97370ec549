"""The two kinds of WAV that libsndfile misreads: unfinished headers, and integers over 32 bits."""

import io
import struct
from typing import Any, BinaryIO, NamedTuple

import numpy as np

_PCM, _EXTENSIBLE = 1, 0xFFFE
_MOST_CHUNKS = 1000


class Layout(NamedTuple):
    """What a WAV header says, and where its samples really are."""

    order: str
    integer: bool
    channels: int
    sample_rate: int
    width: int  # Bytes in a sample.
    start: int
    size: int  # Bytes of samples that the file holds.
    repair: tuple[int, bytes] | None  # A position and the bytes that should stand there.

    @property
    def wide(self) -> bool:
        """Whether the samples are integers of 5 to 8 bytes."""
        return self.integer and 4 < self.width <= 8 and self.sample_rate > 0


def read_layout(file: BinaryIO) -> Layout | None:
    """Parses a RIFF, RIFX or RF64 header. Returns None for anything else, malformed or not."""
    end = file.seek(0, io.SEEK_END)
    file.seek(0)
    head = file.read(12)
    if head[:4] not in (b"RIFF", b"RIFX", b"RF64") or head[8:] != b"WAVE":
        return None
    order = ">" if head[:4] == b"RIFX" else "<"
    position, encoding, long_size = 12, None, None
    for _ in range(_MOST_CHUNKS):
        file.seek(position)
        chunk = file.read(48)
        if len(chunk) < 8:
            break
        name, (size,) = chunk[:4], struct.unpack_from(order + "I", chunk, 4)
        if name == b"ds64" and len(chunk) >= 24:
            long_size = position + 16, struct.unpack_from("<Q", chunk, 16)[0]
        elif name == b"fmt " and len(chunk) >= 24:
            tag, channels, rate, _, block = struct.unpack_from(order + "HHIIH", chunk, 8)
            if tag == _EXTENSIBLE and len(chunk) >= 36:
                (tag,) = struct.unpack_from(order + "I", chunk, 32)
            encoding = (tag == _PCM, channels, rate, block // channels) if channels else None
        elif name == b"data" and encoding:
            start, held = position + 8, end - position - 8
            field, size = long_size or (position + 4, size)
            if size == 0 < held and not _is_chunk(chunk[8:16], order, held):
                # The recorder stopped before it could write the size.
                true = (
                    struct.pack("<Q", held)
                    if long_size
                    else struct.pack(order + "I", min(held, 2**32 - 1))
                )
                return Layout(order, *encoding, start, held, (field, true))
            return Layout(order, *encoding, start, min(size, held), None)
        position += 8 + size + size % 2
    return None


def _is_chunk(head: bytes, order: str, remaining: int) -> bool:
    named = len(head) == 8 and all(32 <= byte < 127 for byte in head[:4])
    return named and struct.unpack_from(order + "I", head, 4)[0] <= remaining - 8


class Repaired(io.RawIOBase):
    """A view of a file with a few bytes replaced."""

    def __init__(self, file: BinaryIO, position: int, replacement: bytes) -> None:
        self._file, self._position, self._replacement = file, position, replacement

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        try:
            return self._file.seek(offset, whence)
        except (OSError, OverflowError):
            # libsndfile calls this, and expects a failure as a value.
            return -1

    def readinto(self, buffer: Any) -> int:
        shift = self._position - self._file.tell()
        data = bytearray(self._file.read(len(buffer)))
        for i, byte in enumerate(self._replacement, shift):
            if 0 <= i < len(data):
                data[i] = byte
        buffer[: len(data)] = data
        return len(data)


class WideIntegers:
    """Reads 5- to 8-byte integers, through the part of soundfile's interface that we use."""

    format = "WAV"

    def __init__(self, file: BinaryIO, layout: Layout) -> None:
        self._file, self._layout = file, layout
        self._stride = layout.width * layout.channels
        self.samplerate, self.channels = layout.sample_rate, layout.channels
        self.frames, self.subtype = layout.size // self._stride, f"PCM_{8 * layout.width}"
        self.seek(0)

    def seek(self, frame: int) -> None:
        self._file.seek(self._layout.start + frame * self._stride)

    def tell(self) -> int:
        return (self._file.tell() - self._layout.start) // self._stride

    def read(self, *, out: np.ndarray) -> np.ndarray:
        width, count = self._layout.width, min(len(out), self.frames - self.tell())
        raw = np.frombuffer(self._file.read(count * self._stride), np.uint8).reshape(-1, width)
        # Samples fill their containers from the top, so widening to 64 bits keeps full scale.
        widened = np.zeros((len(raw), 8), np.uint8)
        widened[:, 8 - width :] = raw if self._layout.order == "<" else raw[:, ::-1]
        out[:count] = widened.view("<i8").reshape(count, self.channels) * 2.0**-63
        return out[:count]
