"""Tells a file that was cut short from one that has ended."""

import re

from jaxdsp._io.ffmpeg.timeline import Timeline
from jaxdsp._io.ffmpeg.track import AudioTrack

# Stated lengths may count a codec's priming and padding.
_SLACK_SECONDS = 0.1
_LARGEST_OGG_PAGE = 2**16 + 300


def shortfall(timeline: Timeline) -> str | None:
    """Describes what a finished pass has lacked, if anything."""
    track, last = timeline.track, timeline.last
    held = timeline.position / track.sample_rate
    if track.format == "OGG":
        return f"is cut short after {held:.2f} s" if _ends_inside_a_page(track) else None
    reached, claimed = held, (track.expected_frames or 0) / track.sample_rate
    if track.format == "MATROSKA" and last is not None and last.pts is not None:
        reached, claimed = float((last.pts + last.duration) * last.time_base), _stated_end(track)
    elif timeline.codec.mp3 and claimed > held + _SLACK_SECONDS:
        claimed = timeline.codec.mp3.header()[0]
    elif track.format not in ("MP4", "APE", "WAVPACK"):
        return None
    if claimed > reached + _SLACK_SECONDS:
        return f"is cut short or damaged: it holds {held:.2f} of the {claimed:.2f} s that it claims"
    return None


def _ends_inside_a_page(track: AudioTrack) -> bool:
    """FFmpeg drops an unfinished page in silence. Its header counts segments and their bytes."""
    tail = track.source.read_at(max(track.source.size - _LARGEST_OGG_PAGE, 0), _LARGEST_OGG_PAGE)
    page = tail[tail.rfind(b"OggS\0") :]
    return len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]])


def _stated_end(track: AudioTrack) -> float:
    """A Matroska file's own duration is that of its longest track, so a tag gives each one's."""
    if len(track.container.streams) == 1:
        return (track.expected_frames or 0) / track.sample_rate
    parts = re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", track.stream.metadata.get("DURATION", ""))
    return 3600 * int(parts[1]) + 60 * int(parts[2]) + float(parts[3]) if parts else 0.0
