"""What libsndfile misreads in a WAV: wrong sizes, padded last blocks and integers over 32 bits."""

import struct
from typing import NamedTuple

import numpy as np

from jaxdsp._io.source import Source
from jaxdsp._io.tags import TAGS

_PCM, _EXTENSIBLE = 1, 0xFFFE
_BLOCK_CODECS = (0x02, 0x11, 0x31)  # Microsoft's ADPCM, IMA ADPCM and GSM.
# MPEG layers 2 and 3, AAC, G.722, G.726 and AC-3.
_FFMPEG_CODECS = (0x50, 0x55, 0xFF, 0x28F, 0x45, 0x2000)
_MOST_CHUNKS = 1000
_LARGEST_METADATA = 2**24
# Writers that cannot go back, or that pass what 32 bits hold, leave a size of this or more.
PLACEHOLDER = 0x7F000000


class Layout(NamedTuple):
    """What a WAV header says, and where its samples really are."""

    order: str
    codec: int
    channels: int
    sample_rate: int
    width: int  # Bytes in a sample.
    start: int
    size: int  # Bytes of samples that the file holds.
    patch: tuple[int, bytes] | None  # A position and the bytes that should stand there.
    outgrown: bool  # Whether the header has no room for the size.
    frames: int | None  # For a block codec, how many frames are not padding.
    loss: str | None  # What is wrong with the size, if that loses audio.

    @property
    def wide(self) -> bool:
        """Whether the samples are integers of 5 to 8 bytes."""
        return self.codec == _PCM and 4 < self.width <= 8 and self.sample_rate > 0

    @property
    def for_sndfile(self) -> bool:
        """Whether the codec is one for libsndfile."""
        return self.codec not in _FFMPEG_CODECS


def read_layout(source: Source, head: bytes) -> Layout | None:
    """Parses a RIFF, RIFX or RF64 header. Returns None for anything else, malformed or not."""
    if head[:4] not in (b"RIFF", b"RIFX", b"RF64") or head[8:12] != b"WAVE":
        return None
    order = ">" if head[:4] == b"RIFX" else "<"
    position, encoding, long_size, fact, block_frames = 12, None, None, 0, 0
    for _ in range(_MOST_CHUNKS):
        chunk = source.read_at(position, 48)
        if len(chunk) < 8:
            break
        name, (size,) = chunk[:4], struct.unpack_from(order + "I", chunk, 4)
        if name == b"ds64" and len(chunk) >= 24:
            long_size = position + 16, struct.unpack_from("<Q", chunk, 16)[0]
        elif name == b"fact" and len(chunk) >= 12:
            (fact,) = struct.unpack_from(order + "I", chunk, 8)
        elif name == b"fmt " and len(chunk) >= 28:
            codec, channels, rate, block, frames = struct.unpack_from(order + "HHI4xH4xH", chunk, 8)
            if codec == _EXTENSIBLE and len(chunk) >= 36:
                (codec,) = struct.unpack_from(order + "I", chunk, 32)
            block_frames = frames if codec in _BLOCK_CODECS and block else 0
            encoding = (codec, channels, rate, block // channels) if channels else None
        elif name == b"data" and encoding:
            field, stated = long_size or (position + 4, size)
            size, loss = _true_size(source, order, position + 8, stated)
            outgrown, patch = size >= 2**32 and not long_size, None
            if size > stated and not outgrown:
                patch = field, struct.pack("<Q" if long_size else order + "I", size)
            # Some writers leave the `fact` chunk wrong, so it counts only where it ends in the last
            # block.
            ends = block_frames and 0 <= size // block * block_frames - fact < block_frames
            frames = fact if ends else None
            return Layout(order, *encoding, position + 8, size, patch, outgrown, frames, loss)
        position += 8 + size + size % 2
    return None


def _true_size(source: Source, order: str, start: int, stated: int) -> tuple[int, str | None]:
    """How many bytes are samples, and what is lost if that is not all there were."""
    held = source.size - start
    if stated > held:
        loss = f"is cut short: it holds {held} of the {stated} bytes that its header claims"
        return held, loss if stated < PLACEHOLDER else None
    wrapped = stated + (held - stated) // 2**32 * 2**32
    left = held - wrapped
    after = source.read_at(start + wrapped, 2**12) if left >= 8 else b""
    # Not every writer pads a chunk of odd size.
    if not after or any(_is_metadata(after[pad:], order, left) for pad in {0, wrapped % 2}):
        return wrapped, None
    if stated == 0 or held >= PLACEHOLDER:
        return held, None
    loss = f"has {left} bytes after the audio that its header claims, which were not read"
    return stated, loss if any(after) else None


def _is_metadata(head: bytes, order: str, remaining: int) -> bool:
    if head.startswith((b"RIFF", b"RIFX", b"RF64", *TAGS)):
        return True
    named = len(head) >= 8 and all(32 <= byte < 127 for byte in head[:4])
    most = min(remaining - 8, _LARGEST_METADATA)
    return named and struct.unpack_from(order + "I", head, 4)[0] <= most


class WideIntegers:
    """Reads 5- to 8-byte integers, through the part of soundfile's interface that we use."""

    format = "WAV"

    def __init__(self, source: Source, layout: Layout) -> None:
        self._source, self._layout, self._position = source, layout, 0
        self._stride = layout.width * layout.channels
        self.samplerate, self.channels = layout.sample_rate, layout.channels
        self.frames, self.subtype = layout.size // self._stride, f"PCM_{8 * layout.width}"

    def seek(self, frame: int) -> None:
        self._position = frame

    def buffer_read_into(self, out: np.ndarray, _: str) -> int:
        width, count = self._layout.width, min(len(out), self.frames - self._position)
        start = self._layout.start + self._position * self._stride
        raw = np.frombuffer(self._source.read_at(start, count * self._stride), np.uint8).reshape(
            -1, width
        )
        # Samples fill their containers from the top, so widening to 64 bits keeps full scale.
        widened = np.zeros((len(raw), 8), np.uint8)
        widened[:, 8 - width :] = raw if self._layout.order == "<" else raw[:, ::-1]
        out[:count] = widened.view("<i8").reshape(count, self.channels) * 2.0**-63
        self._position += count
        return count
