"""Reads files that were joined end to end, as stream recorders and `cat` join them, one by one.

Given such a file whole, a decoder keeps the first part's codebooks, drops later parts or seeks into
the wrong one. MP3 and AAC streams have no start to find, and their decoder reads on by itself.
"""

import contextlib
import re
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import DTypeLike

from jaxdsp._io import flac
from jaxdsp._io.recording import ENDLESS, ChannelNames, Recording, mixed_forms
from jaxdsp._io.source import Source
from jaxdsp._io.tags import after_id3

Opener = Callable[[Source, contextlib.ExitStack], Recording]

_OGG_START, _OGG_PAGE = rb"OggS\0\x02", rb"OggS\0[^\x02]"
_MATROSKA_START = rb"\x1a\x45\xdf\xa3.{1,8}\x42\x86\x81"
_SIZED_START = re.compile(rb"RIFF....WAVE|FORM....AIF[FC]", re.S)


def starts(source: Source, head: bytes) -> list[int]:
    """Where each file begins."""
    content = after_id3(source) if head.startswith(b"ID3") else 0
    if (source.read_at(content, 4) if content else head).startswith(b"fLaC"):
        return _flac_starts(source, content)
    found = [0]
    while (start := _next_start(source, head, found[-1])) is not None:
        found.append(start)
    return found


def _flac_starts(source: Source, content: int) -> list[int]:
    found, start = [0], content if flac.may_be_joined(source, content) else None
    while start is not None and (start := source.find(flac.START, start + 1)) is not None:
        found.append(start)
    return found


def _next_mp4_start(source: Source, start: int) -> int | None:
    """An MP4 is a row of boxes, each of which begins with its size and its type."""
    position = start
    while len(box := source.read_at(position, 16)) >= 8:
        if box[4:8] == b"ftyp" and position > start:
            return position
        size = int.from_bytes(box[8:] if box[:4] == b"\0\0\0\1" else box[:4])
        if size < 8:
            break
        position += size
    return None


def _next_start(source: Source, head: bytes, start: int) -> int | None:
    if sized := _SIZED_START.match(source.read_at(start, 12) if start else head):
        end = start + 8 + int.from_bytes(sized[0][4:8], "little" if head[0] == ord("R") else "big")
        return end if end < source.size and _SIZED_START.match(source.read_at(end, 12)) else None
    if head[4:8] == b"ftyp":
        return _next_mp4_start(source, start)
    if head.startswith(b"OggS"):
        # A video's streams all start together, before any other page.
        return source.find(_OGG_START, source.find(_OGG_PAGE, start) or source.size)
    return source.find(_MATROSKA_START, start + 1) if head.startswith(b"\x1aE\xdf\xa3") else None


class JoinedRecording(Recording):
    """Files of one rate and number of channels, as one."""

    def __init__(self, source: Source, starts: list[int], open_one: Opener) -> None:
        super().__init__(source)
        ends = [*starts[1:], source.size]
        self._parts = [
            source.part(f"{self.name} (part {number} of {len(starts)})", *span)
            for number, span in enumerate(zip(starts, ends, strict=True), 1)
        ]
        self._open_one, self.expected_frames = open_one, None
        with contextlib.ExitStack() as stack:
            first = open_one(self._parts[0], stack)
        self.sample_rate, self.channels = first.sample_rate, first.channels
        self.format, self.subtype = first.format, first.subtype

    def stated_layout(self) -> ChannelNames | None:
        with contextlib.ExitStack() as stack:
            return self._open_one(self._parts[0], stack).stated_layout()

    def count(self) -> int:
        return sum(map(self._count, self._parts))

    def blocks(
        self, dtype: DTypeLike, first: int = 0, limit: int = ENDLESS
    ) -> Iterator[np.ndarray]:
        for part in self._parts:
            if first and first >= (count := self._count(part)):
                first -= count
            elif limit:
                with contextlib.ExitStack() as stack:
                    if recording := self._open(part, stack):
                        for block in recording.blocks(dtype, first, limit):
                            limit -= block.shape[1]
                            yield block
                        self.losses += recording.losses
                first = 0

    def _count(self, part: Source) -> int:
        with contextlib.ExitStack() as stack:
            return recording.count() if (recording := self._open(part, stack)) else 0

    def _open(self, part: Source, stack: contextlib.ExitStack) -> Recording | None:
        try:
            recording = self._open_one(part, stack)
        except ValueError as error:
            if part.error:
                raise
            self.losses.append(str(error))
            return None
        if (recording.sample_rate, recording.channels) != (self.sample_rate, self.channels):
            here = recording.channels, recording.sample_rate
            raise mixed_forms(part.name, here, (self.channels, self.sample_rate))
        return recording
