"""Opens a file's audio track with FFmpeg, which may read that file and nothing else."""

import contextlib
import errno
import io
import os
from typing import Any

import av
from av.container import InputContainer

from jaxdsp._core.layouts import WAV_ORDER
from jaxdsp._io.recording import ChannelNames, NoAudioError
from jaxdsp._io.source import Source, View

# FFmpeg's demuxers, and the format that each reports. Playlists and scripts are not among them.
_FORMATS = {
    **{name: name.upper() for name in ("aac", "ac3", "amr", "ape", "asf", "avi", "caf", "eac3")},
    **{name: name.upper() for name in ("flv", "mp3", "mpeg", "mpegts", "ogg", "wav")},
    # libsndfile's containers, for the encodings that it lacks.
    **{name: name.upper() for name in ("aiff", "au", "flac", "ircam", "voc", "w64")},
    "nistsphere": "NIST",
    "matroska": "MATROSKA",
    "mov": "MP4",
    "wv": "WAVPACK",
}
_SUBTYPES = {"mp1": "MPEG_LAYER_I", "mp2": "MPEG_LAYER_II", "mp3": "MPEG_LAYER_III"}
OPTIONS: dict[str, Any] = {
    "container_options": {
        "format_whitelist": ",".join(_FORMATS),
        "protocol_whitelist": "none",
        "fflags": "-genpts",
    }
}
if int(av.__version__.partition(".")[0]) < 19:  # It would refuse a tag that is not UTF-8.
    OPTIONS["metadata_errors"] = "replace"


class AudioTrack:
    """A container and the audio stream that is read from it: the default one, or else the first.

    Attributes:
        scale: Samples in a unit of the stream's timestamps.
    """

    def __init__(self, source: Source) -> None:
        self.source = source
        self.container = _open(source)
        streams = self.container.streams.audio
        if not streams:
            self.container.close()
            raise NoAudioError(f"{source.name} has no audio track")
        self.stream: Any = max(streams, key=lambda s: s.disposition & s.disposition.default)
        codec = self.stream.codec_context
        if not (codec and codec.sample_rate > 0 and codec.channels and self.stream.time_base):
            self.container.close()
            raise ValueError(f"{source.name} could not be read as audio: its encoding is unknown")
        for other in self.container.streams:
            if other is not self.stream:
                other.discard = av.stream.Discard.all
        name = codec.codec.canonical_name
        self.format = _FORMATS[self.container.format.name.partition(",")[0]]
        self.subtype: str = _SUBTYPES.get(name, name.upper())
        self.sample_rate, self.channels = codec.sample_rate, codec.channels
        self.scale = float(self.stream.time_base * self.sample_rate)

    @property
    def expected_frames(self) -> int | None:
        """The number of frames that FFmpeg expects."""
        if self.stream.duration:
            return round(self.stream.duration * self.scale)
        duration = self.container.duration
        return duration and duration * self.sample_rate // av.time_base

    @property
    def layout(self) -> ChannelNames | None:
        """The names of the channels, if the file gives one for each."""
        names = tuple(channel.name for channel in self.stream.codec_context.layout.channels)
        return names if set(names) <= set(WAV_ORDER) else None

    def fresh_codec(self) -> Any:
        """A decoder for the stream that has seen none of it."""
        codec: Any = av.CodecContext.create(self.stream.codec_context.codec, "r")
        codec.sample_rate, codec.extradata = self.sample_rate, self.stream.codec_context.extradata
        return codec


def stated_layout(source: Source, channels: int) -> ChannelNames | None:
    """`AudioTrack.layout` for a file in which another decoder has found so many channels."""
    try:
        # Without the descriptor, whose position belongs to that decoder.
        track = AudioTrack(source.part(source.name, 0, source.size))
    except ValueError:
        return None
    with contextlib.closing(track.container):
        return track.layout if track.channels == channels else None


def _open(source: Source) -> InputContainer:
    file = _nameless(source)
    try:
        with source.guard():
            return av.open(file, "r", **OPTIONS)
    except (av.FFmpegError, OverflowError, OSError) as error:
        # A damaged header may ask for a seek that the system refuses. Other errors are real.
        if not isinstance(error, av.FFmpegError | OverflowError) and error.errno != errno.EINVAL:
            raise
        unfinished = source.read_at(4, 4) == b"ftyp"
        cause = "its index is missing or damaged" if unfinished else "its format is not recognised"
        raise ValueError(f"{source.name} could not be read as audio: {cause}") from None


def _nameless(source: Source) -> Any:
    """A file to read, with no suffix for FFmpeg to go by."""
    if source.descriptor is None:
        return View(source)
    os.lseek(source.descriptor, 0, os.SEEK_SET)
    return io.FileIO(source.descriptor, closefd=False)
