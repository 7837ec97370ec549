"""Moves far ahead in a track, where it can be known exactly how many samples were passed over.

Timestamps alone do not say: they are rounded in Matroska, and jitter in what phones and browsers
record.
"""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import av

from jaxdsp._io.ffmpeg.track import AudioTrack

# A decoder has forgotten where it started after this long. Opus is the slowest to.
SETTLING_SECONDS = 1.0
# Vorbis packets end at multiples of a quarter of the shortest block that encoders use.
_VORBIS_GRID = 64
_OGG_SECONDS_CHECKED = 2.0


class LostPlaceError(Exception):
    """A short cut has failed, and the track must be opened again."""


class Landing(NamedTuple):
    """The packets from a new place on, and the timestamp at which the one before them ended."""

    packets: Iterator[Any]
    timestamp: int


def packets_of(track: AudioTrack) -> Iterator[Any]:
    """The packets from the current place on. An empty one would end the decoder's stream."""
    return (packet for packet in track.container.demux(track.stream) if packet.size)


def jump(track: AudioTrack, packet: Any, samples: int) -> Landing | None:
    """Goes at most `samples` past the end of a typical packet. Returns None to stay there."""
    end = packet.pts + packet.duration
    wanted = end + int(min(samples, 2**40) / track.scale)
    try:
        if track.format == "MP3":
            return _by_counting_frames(track, wanted)
        if track.format == "MP4":
            return _by_index(track, packet, wanted)
        if track.format == "OGG" and track.subtype in ("OPUS", "VORBIS"):
            return _by_granule(track, packet, wanted)
    except (av.FFmpegError, StopIteration):
        raise LostPlaceError from None
    return None


def _by_counting_frames(track: AudioTrack, wanted: int) -> Landing:
    """FFmpeg walks an MP3's frames to the timestamp, or to the last one."""
    track.container.seek(wanted, stream=track.stream)
    last = track.stream.index_entries[-1].timestamp
    if last < wanted:
        return _land(track, max(last - _ticks(track, SETTLING_SECONDS), 0))
    return _land(track, wanted)


def _by_index(track: AudioTrack, packet: Any, wanted: int) -> Landing | None:
    """An MP4 lists its packets, so their number can be held against their timestamps."""
    entries = track.stream.index_entries
    here, there = (entries.search_timestamp(t, any_frame=True) for t in (packet.pts, wanted))
    there = min(there, len(entries) - 1 - _ticks(track, SETTLING_SECONDS) // packet.duration)
    if here < 0 or there <= here:
        return None
    timestamp = entries[there].timestamp
    if timestamp != packet.pts + (there - here) * packet.duration:
        return None
    return _land(track, timestamp)


def _by_granule(track: AudioTrack, packet: Any, wanted: int) -> Landing | None:
    """Ogg pages count samples, though a muxer that copied a stream may have counted roughly."""
    stream, end = track.stream, packet.pts + packet.duration
    span = _ticks(track, _OGG_SECONDS_CHECKED)
    start = min(wanted, (stream.start_time or 0) + (stream.duration or 0)) - span
    if start < end + span:
        return None
    packets, timestamp = _land(track, start)
    checked, again = itertools.tee(packets)
    whole = (p for p in checked if not p.has_sidedata("skip_samples"))
    ends = itertools.takewhile(lambda t: t < start + span, (p.pts + p.duration for p in whole))
    grid = _VORBIS_GRID if track.subtype == "VORBIS" else packet.duration
    if timestamp > wanted or any((t - end) % grid for t in (timestamp, *ends)):
        raise LostPlaceError
    return Landing(again, timestamp)


def _land(track: AudioTrack, timestamp: int) -> Landing:
    track.container.seek(timestamp, stream=track.stream)
    packets = packets_of(track)
    # What the first packets decode to depends on those before them, in length too.
    for _ in range(2):
        packet = next(packets)
        if packet.pts is None:
            raise LostPlaceError
        if track.subtype == "VORBIS":
            track.stream.decode(packet)
    return Landing(packets, packet.pts + packet.duration)


def _ticks(track: AudioTrack, seconds: float) -> int:
    return int(seconds * track.sample_rate / track.scale)
