"""Gives each of a track's frames its place in samples.

Frames follow one another. What cannot be decoded, and a gap in the timestamps, become silence of
that length, so that later audio keeps its time and has the same place however it is reached.
"""

from collections.abc import Iterator
from typing import Any

import av

from jaxdsp._io.ffmpeg import seeking
from jaxdsp._io.ffmpeg.codec import TAG, Codec
from jaxdsp._io.ffmpeg.track import AudioTrack
from jaxdsp._io.recording import ENDLESS

# The seconds of a gap that is filled. Less is jitter, and more is a damaged timestamp. Ogg counts
# samples and has checksums, so it has little of either.
_GAPS, _OGG_GAPS = (0.25, 60), (0.015, 3600)
_SHORTEST_JUMP_SECONDS = 4
_OGG_HEADER_BYTES = 300
# These say where in the last frame the encoder's padding starts.
_WITH_STATED_END = (("MP4", "AAC"), ("MP4", "OPUS"), ("OGG", "VORBIS"))


class Timeline:
    """One pass over a track, which decodes as little as it can before a target.

    Attributes:
        position: The samples so far.
        end: Where the audio ends inside the last frame, once that is known.
        damage: The place and the cause of each loss.
        last: The last packet, once it is reached.
    """

    def __init__(self, track: AudioTrack, target: int, may_jump: bool) -> None:
        self.track, self._target, self._may_jump = track, target, may_jump
        self.position, self.end = 0, ENDLESS
        self.damage: list[tuple[int, str]] = []
        self.last: Any = None
        gaps = _OGG_GAPS if track.format == "OGG" else _GAPS
        self._smallest_gap, self._largest_gap = (gap * track.sample_rate for gap in gaps)
        self._ended: int | None = None  # The timestamp at which the samples so far end.
        self._packets = seeking.packets_of(track)
        self._first = self._next()
        self.codec = Codec(track, self._first)
        # The duration and the samples of a typical packet, if others like it may be skipped.
        self._typical: tuple[int, int] | None = None
        # FFmpeg may count an Ogg's first page from 0, though a captured stream starts later. While
        # on that page, this is the byte by which the next one begins unless one was lost.
        unsure = self._first and track.format == "OGG" and track.subtype != "OPUS"
        self._second_page: int | None = self._first.pos + _OGG_HEADER_BYTES if unsure else None

    def frames(self) -> Iterator[Any]:
        """Yields frames from before the target on. Each ends at `position`."""
        codec, previous, packet = self.codec, None, self._first
        undecided = self._target > 0 and (self._may_jump or not codec.renews)
        while packet is not None:
            following = self._next()
            if self._second_page is not None:
                self._follow_first_page(packet, self._second_page)
            if (typical := self._typical) and following and self._can_skip(packet, *typical):
                self._close_gap(packet, typical[1])
                self.position += typical[1]
            else:
                frames = codec.decode(previous, packet, following, self.position)
                samples = frames[0].samples if len(frames) == 1 else sum(f.samples for f in frames)
                if samples:
                    self._close_gap(packet, samples)
                if following is None:
                    self._reach_end(packet, samples)
                for frame in frames:
                    self.position += frame.samples
                    yield frame
                if undecided and following and self._is_typical(packet, samples):
                    undecided = False
                    self._typical = (packet.duration, samples) if codec.may_skip else None
                    if self._typical and self._jump(packet, samples):
                        packet, following = None, self._next()
            codec.number += 1
            previous, packet = packet, following
        for frame in codec.flush():
            self.position += frame.samples
            yield frame
        if codec.failure not in (None, TAG):
            self.damage.append((self.position, codec.failure))

    def _next(self) -> Any:
        try:
            return next(self._packets, None)
        except (av.FFmpegError, OverflowError, IndexError):
            self.damage.append((self.position, "nothing after it can be read"))
            return None

    def _follow_first_page(self, packet: Any, second_page: int) -> None:
        if packet.pos == self._first.pos:
            self._second_page = second_page + packet.size
            return
        if packet.pos <= second_page:
            self._ended = None
        self._second_page = None

    def _is_typical(self, packet: Any, samples: int) -> bool:
        """Whether a packet is whole, is not the first, and lies well before the target."""
        return (
            self.position + self.track.sample_rate < self._target
            and self.position > samples > 0
            and packet.pts is not None
            and self._second_page is None
            and abs((packet.duration or 0) * self.track.scale - samples) < max(self.track.scale, 1)
        )

    def _can_skip(self, packet: Any, duration: int, samples: int) -> bool:
        """Whether a packet can be counted without being decoded."""
        return (
            self.position + self.codec.lead(samples) <= self._target
            and packet.duration == duration
            and self.track.subtype != "VORBIS"
            and not (packet.is_discard or packet.has_sidedata("skip_samples"))
        )

    def _jump(self, packet: Any, samples: int) -> bool:
        distance = self._target - self.codec.lead(samples, anywhere=True) - self.position
        if not self._may_jump or distance < _SHORTEST_JUMP_SECONDS * self.track.sample_rate:
            return False
        if not (landing := seeking.jump(self.track, packet, distance)):
            return False
        self._packets, self._ended = landing
        passed = round((landing.timestamp - packet.pts - packet.duration) * self.track.scale)
        self.position += passed
        self.codec.number += passed // samples
        return True

    def _close_gap(self, packet: Any, samples: int) -> None:
        """Moves past any gap before a packet. Its end is what counts: Vorbis starts are inexact."""
        ended, self._ended, gap = self._ended, None, 0.0
        if packet.pts is not None and packet.duration:
            self._ended = packet.pts + packet.duration
            if ended is not None:
                gap = (self._ended - ended) * self.track.scale - samples
        if gap > self._smallest_gap or self.codec.failure:
            self._fill(packet, samples, round(gap))

    def _fill(self, packet: Any, samples: int, gap: int) -> None:
        cause, self.codec.failure = self.codec.failure, None
        if not cause and packet.has_sidedata("skip_samples"):
            return  # A trimmed packet's duration may be anything.
        if self._typical and self.codec.renews and self.position < self._target < ENDLESS:
            raise seeking.LostPlaceError  # The gap moves the decoder restart we aimed at.
        if cause != TAG:
            self.damage.append((self.position, cause or "its timestamps skip ahead"))
        elif self.codec.mp3 and self.codec.mp3.joined:
            return  # The frame lost with the tag was a header, not audio.
        if self.track.scale > 1 and self.track.subtype != "VORBIS":
            gap = round(gap / samples) * samples  # The timestamps are rounded.
        if 0 < gap <= self._largest_gap:
            self.position += gap

    def _reach_end(self, packet: Any, samples: int) -> None:
        self.last, claimed = packet, self.track.expected_frames
        stated = (self.track.format, self.track.subtype) in _WITH_STATED_END
        if stated and claimed is not None and 0 <= claimed - self.position <= samples:
            self.end = claimed
        elif self.codec.untrimmed:
            self.end = self.position + max(samples - self.codec.untrimmed, 0)
