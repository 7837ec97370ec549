"""Decodes a track's packets, and gives each frame its place in samples.

Frames follow one another. What cannot be decoded, and a gap in the timestamps, become silence of
that length, so that later audio keeps its time and has the same place however it is reached.
"""

import contextlib
import math
from collections.abc import Iterator
from typing import Any

import av

from jaxdsp._io.ffmpeg import seeking
from jaxdsp._io.ffmpeg.mp3 import Mp3Packets, is_tag
from jaxdsp._io.ffmpeg.track import AudioTrack
from jaxdsp._io.recording import ENDLESS, mixed_forms

# Smaller gaps in the timestamps are jitter. Ogg counts samples, and has little.
_SMALLEST_GAP_SECONDS = 0.25
_SMALLEST_OGG_GAP_SECONDS = 0.015
_LONGEST_FILLED_SECONDS = 60
# Junk can pass for a few frames of another format.
_MOST_STRAY_FRAMES = 8
# Encodings whose state is rebuilt within `SETTLING_SECONDS`. Others are decoded from the start.
_SETTLING = ("ALAC", "FLAC", "OPUS", "VORBIS", "MPEG_LAYER_III")
# AAC fills some bands with noise from a generator that runs on from the decoder's first packet. A
# fresh decoder after every so many packets makes that noise the same wherever reading starts.
_AAC_PACKETS = 1024


class Timeline:
    """One pass over a track.

    Attributes:
        position: The samples so far.
        end: Where the audio ends inside the last frame, once that is known.
        damage: The place and the cause of each loss.
        mp3: For an MP3, what sorts its packets.
        last: The last packet, once it is reached.
    """

    def __init__(self, track: AudioTrack, target: int, may_jump: bool) -> None:
        self.track, self._target, self._may_jump = track, target, may_jump
        self.position, self.end = 0, ENDLESS
        self.damage: list[tuple[int, str]] = []
        self.last: Any = None
        self._codec = codec = track.stream.codec_context
        self._renews = (
            track.subtype == "AAC"
            and codec.profile == "LC"
            and bool(codec.extradata or track.channels <= 2)
        )
        gap = _SMALLEST_OGG_GAP_SECONDS if track.format == "OGG" else _SMALLEST_GAP_SECONDS
        self._smallest_gap = gap * track.sample_rate
        self.mp3: Mp3Packets | None = None
        self._number = 0  # Of the next packet.
        self._ended: float | None = None  # The timestamp at which the samples so far end.
        self._failure: str | None = None  # Why the latest packets gave nothing; "" for a tag.
        self._stray, self._strays = (
            (0, 0),
            0,
        )  # Another format, and how many frames in a row had it.

    def frames(self) -> Iterator[Any]:
        """Yields frames from before the target on. Each ends at `position`."""
        track, packets = self.track, seeking.packets_of(self.track)
        settles = self._renews or track.subtype in _SETTLING
        previous, packet = None, self._next(packets)
        if track.format == "MP3" and packet is not None:
            self.mp3 = Mp3Packets(track, packet)
        # The duration and the samples of a typical packet, while the target is still far ahead.
        typical: tuple[int, int] | None = None
        while packet is not None:
            following = self._next(packets)
            if following is None:
                self.last = packet
            if typical and following and self._can_pass(packet, *typical):
                self._advance(packet, typical[1])
            else:
                frames = self._decode(previous, packet, following)
                samples = frames[0].samples if len(frames) == 1 else sum(f.samples for f in frames)
                if samples:
                    self._advance(packet, samples)
                    self.position -= samples
                    for frame in frames:
                        self.position += frame.samples
                        yield frame
                if settles and not typical and self._is_typical(packet, samples):
                    # In a joined MP3, only decoding tells which packets count.
                    settles = not (self.mp3 and self.mp3.joined)
                    typical = (packet.duration, samples) if settles else None
                    if typical and following and (landing := self._jump(packet, samples)):
                        packets, packet = landing, None
                        following = self._next(packets)
            self._number += 1
            previous, packet = packet, following
        with contextlib.suppress(av.FFmpegError):
            for frame in self._codec.decode(None):
                self.position += frame.samples
                yield frame
        if self._failure and not (self.mp3 and self.position):
            self.damage.append((self.position, self._failure))

    def _next(self, packets: Iterator[Any]) -> Any:
        try:
            return next(packets, None)
        except (av.FFmpegError, OverflowError, IndexError):
            self.damage.append((self.position, "nothing after it can be read"))
            return None

    def _lead(self, samples: int) -> int:
        """How many samples before the target decoding must be under way."""
        if self._renews:
            return (_AAC_PACKETS - self._number % _AAC_PACKETS) * samples
        return math.ceil(seeking.SETTLING_SECONDS * self.track.sample_rate) + samples

    def _is_typical(self, packet: Any, samples: int) -> bool:
        """Whether a packet is whole, is not the first, and lies well before the target."""
        return (
            self.position + self.track.sample_rate < self._target
            and self.position > samples > 0
            and packet.pts is not None
            and abs((packet.duration or 0) * self.track.scale - samples) < max(self.track.scale, 1)
        )

    def _can_pass(self, packet: Any, duration: int, samples: int) -> bool:
        """Whether a packet can be counted without being decoded."""
        return (
            self.position + self._lead(samples) <= self._target
            and packet.duration == duration
            and self.track.subtype != "VORBIS"
            and not (packet.is_discard or packet.has_sidedata("skip_samples"))
        )

    def _jump(self, packet: Any, samples: int) -> Iterator[Any] | None:
        rate, scale = self.track.sample_rate, self.track.scale
        lead = (_AAC_PACKETS + 4) * samples if self._renews else self._lead(samples)
        distance = self._target - lead - self.position
        if not self._may_jump or distance < 4 * rate:
            return None
        if not (landing := seeking.jump(self.track, packet, distance)):
            return None
        passed = round((landing.timestamp - packet.pts - packet.duration) * scale)
        self.position, self._ended = self.position + passed, landing.timestamp
        self._number += passed // samples
        return landing.packets

    def _decode(self, previous: Any, packet: Any, following: Any) -> list[Any]:
        if self._renews and self._number % _AAC_PACKETS == 0 and previous is not None:
            self._codec = self.track.fresh_codec()
            with contextlib.suppress(av.FFmpegError):
                self._codec.decode(previous)
        trimmed = 0
        if following is None and self.track.subtype == "VORBIS":
            if self._number == 0:
                return []  # A first packet only primes the decoder.
            trimmed = _untrim(packet)
        if self.mp3 and not self._is_mp3_audio(self.mp3, packet, following):
            return []
        try:
            frames = self._codec.decode(packet)
        except av.FFmpegError:
            return self._fail(packet, "it could not be decoded")
        for frame in frames:
            rate, channels = frame.sample_rate, frame.layout.nb_channels
            if rate != self.track.sample_rate or channels != self.track.channels:
                self._strays = self._strays + 1 if self._stray == (rate, channels) else 1
                self._stray = rate, channels
                if self._strays > _MOST_STRAY_FRAMES:
                    track = self.track
                    where = f"{track.source.name} at {self.position / track.sample_rate:.2f} s"
                    raise mixed_forms(where, (channels, rate), (track.channels, track.sample_rate))
                return self._fail(packet, f"it has {channels} channels at {rate} Hz")
        if packet is self.last and frames:
            self._find_end(sum(frame.samples for frame in frames), trimmed)
        return frames

    def _is_mp3_audio(self, mp3: Mp3Packets, packet: Any, following: Any) -> bool:
        if following is None:
            return mp3.is_complete(packet)
        head = bytes(packet)
        if head[0] == 0xFF and head[6:10] != b"\0\0\0\0":
            return True
        if mp3.starts_a_file(packet):
            mp3.drop_priming(following)
            self._failure = self._failure or ""
            return False
        if head[0] != 0xFF:
            self._fail(packet, "there are bytes that are not audio")
        return True

    def _fail(self, packet: Any, cause: str) -> list[Any]:
        if self._failure is None:
            self._failure = "" if is_tag(packet) else cause
        return []

    def _advance(self, packet: Any, samples: int) -> None:
        """Moves past any gap before a packet, and past the packet."""
        ended, self._ended = self._ended, None
        if packet.pts is not None and packet.duration:
            self._ended = packet.pts + packet.duration
        gap = 0.0
        if ended is not None and self._ended is not None:
            gap = (self._ended - ended) * self.track.scale - samples
        if gap > self._smallest_gap or self._failure is not None:
            self._fill(packet, samples, round(gap))
        self.position += samples

    def _fill(self, packet: Any, samples: int, gap: int) -> None:
        cause, self._failure, self._strays = self._failure, None, 0
        if cause is None:
            # FFmpeg overlooks where Ogg FLAC starts, and miscounts a trimmed packet's duration.
            if gap < samples or packet.has_sidedata("skip_samples"):
                return
            cause = "its timestamps skip ahead"
        elif not cause and self.mp3 and self.mp3.joined:
            return
        if cause:
            self.damage.append((self.position, cause))
        if self.track.scale > 1 and self.track.subtype != "VORBIS":
            gap = (
                round(gap / samples) * samples
            )  # Whole packets, whatever the timestamps' rounding.
        if 0 < gap <= _LONGEST_FILLED_SECONDS * self.track.sample_rate:
            self.position += gap

    def _find_end(self, samples: int, trimmed: int) -> None:
        """MP4 and Ogg say where in the last frame the encoder's padding starts."""
        claimed, kind = self.track.claimed, (self.track.format, self.track.subtype)
        stated = kind in (("MP4", "AAC"), ("MP4", "OPUS"), ("OGG", "VORBIS"))
        if stated and claimed is not None and 0 <= claimed - self.position <= samples:
            self.end = claimed
        elif trimmed:
            self.end = self.position + max(samples - trimmed, 0)


def _untrim(packet: Any) -> int:
    """Takes over the trimming of Vorbis, of which FFmpeg does too much in a short file."""
    if not packet.has_sidedata("skip_samples"):
        return 0
    skips = packet.get_sidedata("skip_samples")
    trimmed = int.from_bytes(bytes(skips)[4:8], "little")
    skips.update(bytes(skips)[:4] + bytes(6))
    packet.set_sidedata(skips)
    return trimmed
