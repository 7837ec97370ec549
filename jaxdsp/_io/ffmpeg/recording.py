"""A file that FFmpeg decodes, as a `Recording`."""

import contextlib
from collections.abc import Iterator
from typing import Any

import av
import numpy as np
from numpy.typing import DTypeLike

from jaxdsp._io.ffmpeg.claims import shortfall
from jaxdsp._io.ffmpeg.seeking import LostPlaceError
from jaxdsp._io.ffmpeg.timeline import Timeline
from jaxdsp._io.ffmpeg.track import AudioTrack
from jaxdsp._io.rates import resample_blocks
from jaxdsp._io.recording import ENDLESS, ChannelNames, DerivedRecording, Recording, slice_blocks
from jaxdsp._io.source import Source
from jaxdsp._ops.resample.kaiser import KaiserSinc, Quality
from jaxdsp._ops.resample.polyphase import Polyphase

# Small enough to stay in the cache.
_BLOCK_VALUES = 2**16
_OPUS_RATES = (8000, 12000, 16000, 24000, 48000)
# There is little signal above the encoded rate, so this filter is flat to 93% of Nyquist and halves
# there.
_OPUS_LOW_PASS = Quality(32, 1.0, 7.0)


def open_recording(source: Source, stack: contextlib.ExitStack) -> Recording:
    """Opens a file until the stack closes."""
    recording = _FfmpegRecording(source, stack)
    header = recording.track.stream.codec_context.extradata or b""
    if recording.subtype == "OPUS" and recording.sample_rate == _OPUS_RATES[-1]:
        encoded = int.from_bytes(header[12:16], "little")
        if 0 < encoded <= _OPUS_RATES[-2]:
            return _OpusAtOriginalRate(
                recording, next(rate for rate in _OPUS_RATES if rate >= encoded)
            )
    return recording


class _FfmpegRecording(Recording):
    def __init__(self, source: Source, stack: contextlib.ExitStack) -> None:
        super().__init__(source)
        self.track = track = AudioTrack(source)
        stack.callback(lambda: self.track.container.close())
        self.sample_rate, self.channels = track.sample_rate, track.channels
        self.format = track.format
        self.subtype = track.subtype
        self.expected_frames = track.expected_frames
        if (tracks := len(track.container.streams.audio)) > 1:
            self.losses.append(f"{self.name} has {tracks} audio tracks; only the main one was read")

    def stated_layout(self) -> ChannelNames | None:
        return self.track.layout

    def count(self) -> int:
        with self.source.guard():
            for _ in self._frames(ENDLESS):
                pass
        return min(self._timeline.position, self._timeline.end)

    def blocks(
        self, dtype: DTypeLike, first: int = 0, limit: int = ENDLESS
    ) -> Iterator[np.ndarray]:
        blocks = self._blocks(np.dtype(dtype), first, first + limit)
        while limit:
            with self.source.guard():
                block = next(blocks, None)
            if block is None:
                return
            yield block

    def _frames(self, target: int) -> Iterator[Any]:
        try:
            self._timeline = Timeline(self.track, target, may_jump=True)
            yield from self._timeline.frames()
        except LostPlaceError:
            self.track.container.close()
            self.track = AudioTrack(self.source)
            self._timeline = Timeline(self.track, target, may_jump=False)
            yield from self._timeline.frames()
        if self._timeline.damage and not self._timeline.position:
            raise ValueError(
                f"{self.name} could not be read as audio: {self._timeline.damage[0][1]}"
            )

    def _blocks(self, dtype: np.dtype, first: int, stop: int) -> Iterator[np.ndarray]:
        # The frames in the queue run from `start` to `reached`.
        queue, start, reached = av.AudioFifo(), first, first
        size = max(_BLOCK_VALUES // self.channels, 1)

        def drained() -> Iterator[np.ndarray]:
            if (frame := queue.read()) is not None:
                end = min(stop, self._timeline.end)
                yield _samples(frame, dtype)[:, max(first - start, 0) : max(end - start, 0)]

        for frame in self._frames(first):
            end = self._timeline.position
            if end <= first:
                continue
            if end - frame.samples != reached:
                yield from drained()
                for silent in range(reached, min(end - frame.samples, stop), size):
                    count = min(size, end - frame.samples - silent, stop - silent)
                    yield np.zeros((self.channels, count), dtype)
                start = end - frame.samples
            frame.pts, reached = None, end
            try:
                queue.write(frame)
            except ValueError:  # The same channels, under another name or in another type.
                yield from drained()
                queue, start = av.AudioFifo(), end - frame.samples
                queue.write(frame)
            if end >= stop or end - start >= size:
                yield from drained()
                start = end
                if end >= stop:
                    break
        else:
            yield from drained()
            self._check_end()
        self._report_damage(first, stop)

    def _check_end(self) -> None:
        if loss := shortfall(self._timeline):
            self.losses.append(f"{self.name} {loss}")
        if self.format == "MP4" and (last := self._timeline.last) is not None:
            self._check_for_joined_file(rb"ftyp[ -~]{4}\0\0", (last.pos or 0) + last.size)

    def _report_damage(self, first: int, stop: int) -> None:
        rate = self.sample_rate
        if damage := [(at, why) for at, why in self._timeline.damage if first - rate <= at < stop]:
            (at, why), others = damage[0], len(damage) - 1
            self.losses.append(
                f"{self.name} is damaged at {at / rate:.2f} s, where {why}"
                + (f", and at {others} later places" if others else "")
            )


def _samples(frame: Any, dtype: np.dtype) -> np.ndarray:
    """A frame as `(channels, frames)`, at full scale 1."""
    if frame.format.bits == 64:  # PyAV has no array for such integers.
        (frame,) = av.AudioResampler("dblp").resample(frame)
    x = frame.to_ndarray()
    x = x if frame.format.is_planar else x.reshape(frame.samples, -1).T
    if x.dtype.kind == "f":
        return x.astype(dtype, copy=False)
    return x.astype(dtype) * 2.0 ** (1 - 8 * x.itemsize) - (x.dtype.kind == "u")


class _OpusAtOriginalRate(DerivedRecording):
    """Opus at the rate that it was encoded from. FFmpeg always decodes it at 48 kHz."""

    def __init__(self, full: Recording, rate: int) -> None:
        super().__init__(full)
        self._factor, self.sample_rate = full.sample_rate // rate, rate
        self.expected_frames = full.expected_frames and full.expected_frames // self._factor

    def count(self) -> int:
        return self._original.count() // self._factor

    def blocks(
        self, dtype: DTypeLike, first: int = 0, limit: int = ENDLESS
    ) -> Iterator[np.ndarray]:
        factor = self._factor
        filter_ = Polyphase(1, factor, KaiserSinc(1, factor, _OPUS_LOW_PASS))
        side = filter_.margin
        early, decoded = min(first, side), 0

        def counted() -> Iterator[np.ndarray]:
            nonlocal decoded
            span = min((early + limit + side) * factor, ENDLESS)
            for block in self._original.blocks(dtype, (first - early) * factor, span):
                decoded += block.shape[1]
                yield block

        # A last incomplete period gives no sample.
        given = early
        for block in slice_blocks(resample_blocks(counted(), filter_), early, limit):
            yield block[:, : max(decoded // factor - given, 0)]
            given += block.shape[1]
