"""Turns packets into frames, with each codec's quirks."""

import contextlib
import math
from typing import Any

import av

from jaxdsp._io.ffmpeg.mp3 import Mp3Packets, is_tag
from jaxdsp._io.ffmpeg.seeking import SETTLING_SECONDS
from jaxdsp._io.ffmpeg.track import AudioTrack
from jaxdsp._io.recording import mixed_forms

# Junk bytes can decode as a few frames of another rate or channel layout.
_MOST_STRAY_FRAMES = 8
# Encodings whose state is rebuilt within `SETTLING_SECONDS`.
_SETTLING = ("ALAC", "FLAC", "OPUS", "VORBIS", "MPEG_LAYER_III")
# AAC fills some bands with noise from a generator that runs on from the decoder's first packet. A
# fresh decoder after every so many packets makes that noise the same wherever reading starts.
_AAC_PACKETS = 1024
TAG = "there is a tag"


class Codec:
    """Decodes one pass over a track.

    Attributes:
        number: That of the next packet, which the caller keeps.
        failure: Why packets gave nothing, until the caller clears it. `TAG` loses no audio.
        untrimmed: Samples at the end of the last frame that FFmpeg would have cut.
        renews: Whether the decoder is replaced at fixed numbers of packets.
        mp3: For an MP3, what sorts its packets.
    """

    def __init__(self, track: AudioTrack, first: Any) -> None:
        self._track, self._context = track, track.stream.codec_context
        self.number, self.untrimmed = 0, 0
        self.failure: str | None = None
        self.mp3 = Mp3Packets(track, first) if track.format == "MP3" and first else None
        self._form = track.channels, track.sample_rate
        self._strays: list[tuple[int, int]] = []
        self.renews = (
            track.subtype == "AAC"
            and self._context.profile == "LC"
            and bool(self._context.extradata or track.channels <= 2)
        )

    @property
    def may_skip(self) -> bool:
        """Whether leaving packets out changes nothing that comes `lead` later."""
        # In a joined MP3, only decoding tells which packets count.
        settles = self.renews or self._track.subtype in _SETTLING
        return settles and not (self.mp3 and self.mp3.joined)

    def lead(self, samples: int, anywhere: bool = False) -> int:
        """How long decoding must go on, from here or from anywhere, in packets of `samples`."""
        if not self.renews:
            return math.ceil(SETTLING_SECONDS * self._track.sample_rate) + samples
        return (_AAC_PACKETS + (4 if anywhere else -(self.number % _AAC_PACKETS))) * samples

    def decode(self, previous: Any, packet: Any, following: Any, position: int) -> list[Any]:
        """A packet's frames, or none. `position` is for messages."""
        if self.renews and self.number % _AAC_PACKETS == 0 and previous is not None:
            self._context = self._track.fresh_codec()
            with contextlib.suppress(av.FFmpegError):
                self._context.decode(previous)
        if following is None and self._track.subtype == "VORBIS":
            if self.number == 0:
                return []  # A first packet only primes the decoder.
            self.untrimmed = _untrim(packet)
        if self.mp3 and not self._is_mp3_audio(self.mp3, packet, following):
            return []
        try:
            frames = self._context.decode(packet)
        except av.FFmpegError:
            return self._fail(packet, "it could not be decoded")
        for frame in frames:
            if (form := (frame.layout.nb_channels, frame.sample_rate)) != self._form:
                self._strays = [*self._strays, form] if self.failure else [form]
                if self._strays.count(form) > _MOST_STRAY_FRAMES:
                    where = f"{self._track.source.name} at {position / self._form[1]:.2f} s"
                    raise mixed_forms(where, form, self._form)
                return self._fail(packet, "its rate or channels change")
        return frames

    def flush(self) -> list[Any]:
        """The frames that the decoder has held back."""
        try:
            return self._context.decode(None)
        except av.FFmpegError:
            return []

    def _is_mp3_audio(self, mp3: Mp3Packets, packet: Any, following: Any) -> bool:
        if following is None:
            if not (complete := mp3.is_complete(packet)) and self.number == 0:
                self._fail(packet, "it has no whole frame")
            return complete
        head = bytes(packet)
        if head[0] == 0xFF and head[6:10] != b"\0\0\0\0":
            return True
        if mp3.starts_a_file(packet):
            mp3.drop_priming(following)
            self.failure = self.failure or TAG
            return False
        if head[0] != 0xFF:
            self._fail(packet, "there are bytes that are not audio")
        return True

    def _fail(self, packet: Any, cause: str) -> list[Any]:
        self.failure = self.failure or (TAG if is_tag(packet) else cause)
        return []


def _untrim(packet: Any) -> int:
    """Takes over the trimming of Vorbis, of which FFmpeg does too much in a short file."""
    if not packet.has_sidedata("skip_samples"):
        return 0
    skips = packet.get_sidedata("skip_samples")
    trimmed = int.from_bytes(bytes(skips)[4:8], "little")
    skips.update(bytes(skips)[:4] + bytes(6))
    packet.set_sidedata(skips)
    return trimmed
