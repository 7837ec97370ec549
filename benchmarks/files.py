"""Loading files, against their decoder alone."""

import functools
import tempfile
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
import scipy.signal
import soundfile

import jaxdsp as dsp
from benchmarks.harness import Peer, Row, compare, medians, noise

_ENCODERS = {"mp3": "libmp3lame", "m4a": "aac", "opus": "libopus"}
_FORMS = {1: 16000, 2: 48000}


def _write(path: Path, channels: int, seconds: int, subtype: str | None = None) -> None:
    """Writes noise that falls with frequency as recordings do."""
    rate, layout = _FORMS[channels], ("mono", "stereo")[channels - 1]
    x = scipy.signal.lfilter([0.005], [1, -1.3, 0.4], noise(channels, min(seconds, 30) * rate))
    x, repeats = x.astype(np.float32), range(max(seconds // 30, 1))
    if path.suffix[1:] not in _ENCODERS:
        with soundfile.SoundFile(path, "w", rate, channels, subtype) as file:
            for _ in repeats:
                for first in range(0, x.shape[1], rate):
                    file.write(x[:, first : first + rate].T)
        return
    with av.open(path, "w") as container:
        options = {"aac_coder": "fast"} if path.suffix == ".m4a" else {}
        stream = container.add_stream(_ENCODERS[path.suffix[1:]], rate, options, layout=layout)
        assert isinstance(stream, av.AudioStream)
        for repeat in repeats:
            frame = av.AudioFrame.from_ndarray(x, "fltp", layout)
            frame.rate, frame.pts = rate, repeat * x.shape[1]
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))


def _by_soundfile(path: Path) -> np.ndarray:
    return soundfile.read(path, dtype="float32", always_2d=True)[0].T


def _by_pyav(path: Path) -> np.ndarray:
    with av.open(path) as file:
        return np.concatenate([frame.to_ndarray() for frame in file.decode(audio=0)], axis=1)


def _load(path: Path, offset: float = 0.0) -> np.ndarray:
    return dsp.io.load(path, offset=offset)[0]


def _drain(path: Path) -> int:
    return sum(block.shape[1] for block in dsp.io.blocks(path, 2**16))


def whole_files() -> Iterator[Row]:
    """soundfile leaves the channels interleaved, and PyAV leaves Opus at 48 kHz."""
    kinds = [("wav", "PCM_16"), ("wav", "PCM_24"), ("wav", "FLOAT"), ("flac", "PCM_16")]
    for suffix, subtype in (*kinds, *((s, None) for s in ("mp3", "ogg", "opus", "m4a"))):
        for channels, rate in _FORMS.items():
            with tempfile.TemporaryDirectory() as folder:
                _write(path := Path(folder, f"clip.{suffix}"), channels, 10, subtype)
                if subtype:
                    peer = Peer("soundfile", functools.partial(_by_soundfile, path), 1 / 1.1)
                else:
                    tolerance = np.inf if (suffix, channels) == ("opus", 1) else 1e-4
                    decode = functools.partial(_by_pyav, path)
                    peer = Peer("PyAV", decode, 1 / 1.2, tolerance, lambda y: y[:, :100_000])
                work = f"`io.load`, 10 s of {suffix} {subtype or ''}".rstrip()
                work += f", {channels} x {rate} Hz"
                yield compare(work, functools.partial(_load, path), peer, compiled=False)


def end_of_an_hour() -> Iterator[Row]:
    """The whole is decoded in blocks, which is quicker than holding it."""
    for suffix in ("flac", "mp3", "ogg", "m4a"):
        for channels, rate in _FORMS.items():
            with tempfile.TemporaryDirectory() as folder:
                _write(path := Path(folder, f"hour.{suffix}"), channels, 3600)
                end, whole = medians(
                    [functools.partial(_load, path, 3595), functools.partial(_drain, path)]
                )
                work = f"`io.load`, last 5 s of an hour of {suffix}, {channels} x {rate} Hz"
                yield Row(work, [("own decoding of it all", whole / end, 20)], end)
