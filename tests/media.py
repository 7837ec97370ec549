"""Makes files as other programs do, and decodes them the plain way."""

import functools
import io

import av
import numpy as np
import soundfile

LAYOUTS = {1: "mono", 2: "stereo", 6: "5.1"}


def chirps(seconds, rate, channels=1, noise=0.02):
    """A sweep in each channel with bursts of noise, so that no two places are alike."""
    t = np.arange(round(seconds * rate)) / rate
    x = 0.3 * np.sin(2 * np.pi * (200 + 15 * t + 150 * np.arange(channels)[:, None]) * t)
    hiss = np.random.default_rng(0).standard_normal(x.shape) * (1 + 4 * (t % 0.7 < 0.02))
    return (x + noise * hiss).astype(np.float32)


class Pipe(io.RawIOBase):
    """A stream that cannot seek, and that moves few bytes at a time."""

    def __init__(self, content=b""):
        self.buffer = io.BytesIO(content)

    def readable(self):
        return True

    def writable(self):
        return True

    def readinto(self, out):
        return self.buffer.readinto(memoryview(out)[:999])

    def write(self, data):
        return self.buffer.write(data[:999])


def encode(x, rate, container, codec, *, piped=False, video=False, tracks=1, title=None, **options):
    """The bytes that FFmpeg writes. Options that start with `codec_` go to the encoder."""
    target = Pipe() if piped else io.BytesIO()
    settings = {k[6:]: options.pop(k) for k in list(options) if k.startswith("codec_")}
    with av.open(target, "w", container, options) as file:
        if title:
            file.metadata["title"] = title
        pictures = video and file.add_stream("libvpx" if container == "webm" else "mpeg4", 5)
        if pictures:
            pictures.codec_context.width = pictures.codec_context.height = 32
        layout = LAYOUTS[len(x)]
        streams = [file.add_stream(codec, rate, settings, layout=layout) for _ in range(tracks)]
        for stream in streams:
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(x), "fltp", layout)
            frame.rate, frame.pts = rate, 0
            file.mux(stream.encode(frame) + stream.encode(None))
        if pictures:
            # The picture outlasts the sound.
            black = np.zeros((32, 32, 3), np.uint8)
            for _ in range(5 * (x.shape[1] // rate + 2)):
                file.mux(pictures.encode(av.VideoFrame.from_ndarray(black)))
            file.mux(pictures.encode(None))
    return (target.buffer if piped else target).getvalue()


def sndfile(x, rate, container, subtype=None, **options):
    """The bytes that libsndfile writes."""
    target = io.BytesIO()
    with soundfile.SoundFile(target, "w", rate, len(x), subtype, format=container, **options) as f:
        for first in range(0, x.shape[1], 2**15):
            f.write(x[:, first : first + 2**15].T)
    return target.getvalue()


def remux(content, container, moved=lambda number: 0, **options):
    """Copies the packets into another container, each later by `moved` seconds."""
    target = io.BytesIO()
    with av.open(io.BytesIO(content)) as old, av.open(target, "w", container, options) as new:
        stream = new.add_stream_from_template(old.streams.audio[0])
        for number, packet in enumerate(p for p in old.demux(audio=0) if p.size):
            packet.pts = packet.dts = packet.pts + round(moved(number) / packet.time_base)
            packet.stream = stream
            new.mux(packet)
    return target.getvalue()


def plainly_decoded(content):
    """What PyAV gives with no help."""
    with av.open(io.BytesIO(content)) as file:
        floats = av.AudioResampler("fltp")
        frames = [f for frame in file.decode(audio=0) for f in floats.resample(frame)]
        return np.concatenate([frame.to_ndarray() for frame in frames], axis=1)


def _jitter(number):
    return np.random.default_rng(number).integers(-3, 4) / 1000 * (number > 3)


SECONDS = 30
_STEREO, _MONO = (
    functools.cache(lambda n=n, r=r: chirps(SECONDS, r, n)) for n, r in ((2, 48000), (1, 16000))
)
_MAKERS = {
    "mp3": lambda: encode(_MONO(), 16000, "mp3", "libmp3lame"),
    "variable mp3": lambda: sndfile(_STEREO(), 48000, "MP3", bitrate_mode="VARIABLE"),
    "piped mp3": lambda: encode(_MONO(), 16000, "mp3", "libmp3lame", piped=True, codec_abr="1"),
    "mp3 in wav": lambda: remux(sample("piped mp3"), "wav"),
    "vorbis": lambda: sndfile(_STEREO(), 48000, "OGG"),
    "vorbis in webm": lambda: remux(sample("vorbis"), "webm"),
    "vorbis out of webm": lambda: remux(sample("vorbis in webm"), "ogg"),
    "opus": lambda: encode(_STEREO(), 48000, "ogg", "libopus", codec_compression_level="0"),
    "opus at 16 kHz": lambda: encode(_MONO(), 16000, "ogg", "libopus", codec_b="16000"),
    "jittery opus": lambda: remux(sample("opus"), "ogg", _jitter),
    "webm": lambda: remux(sample("opus"), "webm"),
    "browser's webm": lambda: remux(sample("opus"), "webm", _jitter, live="1"),
    "opus in mp4": lambda: remux(sample("opus"), "mp4"),
    "m4a": lambda: encode(_STEREO(), 48000, "ipod", "aac", codec_b="48000", codec_aac_coder="fast"),
    "jittery m4a": lambda: remux(sample("m4a"), "mp4", _jitter),
    "fragmented mp4": lambda: remux(
        sample("m4a"), "mp4", frag_duration="1000000", movflags="empty_moov"
    ),
    "aac in matroska": lambda: remux(sample("m4a"), "matroska"),
    "adts": lambda: remux(sample("m4a"), "adts"),
    "alac": lambda: encode(_MONO(), 16000, "ipod", "alac"),
    "flac in ogg": lambda: encode(_MONO(), 16000, "ogg", "flac"),
    "flac in matroska": lambda: encode(_MONO(), 16000, "matroska", "flac"),
}
KINDS = list(_MAKERS)


@functools.cache
def sample(kind):
    """Thirty seconds in one of the `KINDS`."""
    return _MAKERS[kind]()
