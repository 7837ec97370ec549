"""What FFmpeg's MP3 demuxer passes on that is not audio.

Junk and tags come as the start of the next packet, a joined file's header frame as silence, and
the half of a frame that ends a cut file as a whole one.
"""

import contextlib
import io
import re
from typing import Any

import av

from jaxdsp._io.ffmpeg.track import OPTIONS, AudioTrack
from jaxdsp._io.tags import TAGS, after_id3

_HEADER_FRAME = re.compile(rb"\0{7}(Xing|Info)\0\0\0")
_LARGEST_FRAME = 1500


class Mp3Packets:
    """Sorts a track's packets."""

    def __init__(self, track: AudioTrack, first: Any) -> None:
        self._track, self._first = track, first
        self._header: tuple[float, float] | None = None

    def header(self) -> tuple[float, float]:
        """The seconds and the bytes of audio that a header frame claims, or zeros.

        FFmpeg puts an estimate in their place where the file is longer, so it is shown the start.
        """
        if self._header is None:
            source, stop = self._track.source, self._first.pos + _LARGEST_FRAME
            self._header, start = (0.0, 0.0), min(after_id3(source), stop)
            head = source.read_at(start, stop - start)
            with contextlib.suppress(av.FFmpegError):
                with av.open(io.BytesIO(head), "r", "mp3", **OPTIONS) as container:
                    stream: Any = container.streams[0]
                    seconds = float((stream.duration or 0) * stream.time_base)
                    size = seconds * (stream.codec_context.bit_rate or 0) / 8
                self._header = (seconds, size) if size > len(head) else self._header
        return self._header

    @property
    def joined(self) -> bool:
        """Whether the file goes on after the audio that its header describes."""
        seconds, size = self.header()
        # The seconds leave out three frames or so of priming and padding.
        slack = 4 * self._first.duration * float(self._first.time_base)
        held = self._track.source.size - self._first.pos
        return size > 0 and held > size * (1 + slack / seconds) + 256

    def is_complete(self, packet: Any) -> bool:
        """Whether FFmpeg's parser finds a whole frame in the last packet."""
        return bool(self._track.fresh_codec().parse(bytes(packet)))

    def starts_a_file(self, packet: Any) -> bool:
        """Whether a packet holds the header frame of a joined file."""
        return bool(_HEADER_FRAME.search(packet)) and self.joined

    def drop_priming(self, packet: Any) -> None:
        """Has the decoder skip as much from this packet on as it did at the start."""
        if self._first.has_sidedata("skip_samples"):
            packet.set_sidedata(self._first.get_sidedata("skip_samples"))


def is_tag(packet: Any) -> bool:
    """Whether a packet starts with a tag."""
    return bytes(packet).lstrip(b"\0").startswith(TAGS)
