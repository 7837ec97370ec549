"""The main job, as a user runs it, against only decoding the same files."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import scipy.signal
import soundfile

from benchmarks.harness import Row, noise, seconds, threads

_FILES = 1000
_DECODE = """
import concurrent.futures, pathlib, sys, soundfile
with concurrent.futures.ThreadPoolExecutor(int(sys.argv[2])) as pool:
    files = pathlib.Path(sys.argv[1]).iterdir()
    list(pool.map(lambda file: len(soundfile.read(file, dtype="float32")[0]), files))
"""


def write_recordings(audio: Path, rate: int, channels: int) -> None:
    """Makes a folder of FLAC files of 1 to 30 seconds."""
    audio.mkdir()
    # Noise that falls with frequency as recordings do, so that the encoder uses its predictor.
    x = 0.005 * scipy.signal.lfilter([1], [1, -1.3, 0.4], noise(channels, 30 * rate)).T
    lengths = np.random.default_rng(0).integers(rate, 30 * rate, _FILES)
    with ThreadPoolExecutor(threads()) as pool:
        list(
            pool.map(
                lambda i: soundfile.write(audio / f"{i}.flac", x[: lengths[i]], rate), range(_FILES)
            )
        )


def _row(folder: Path, rate: int, channels: int) -> Row:
    audio, out = folder / "audio", folder / "out"
    write_recordings(audio, rate, channels)

    def timed(*arguments: object) -> float:
        shutil.rmtree(out, ignore_errors=True)
        command = [sys.executable, *map(str, arguments)]
        return seconds(lambda: subprocess.run(command, capture_output=True, check=True).returncode)

    commands = (
        ("-m", "jaxdsp", "features", audio, "--out", out),
        ("-c", _DECODE, audio, threads()),
        ("-c", "import jax" + _DECODE, audio, threads()),
    )
    ours, decoding, least = np.median([[timed(*c) for c in commands] for _ in range(3)], axis=0)
    work = f"`jaxdsp features`, {_FILES} FLAC files, {rate} Hz {('mono', 'stereo')[channels - 1]}"
    return Row(
        work,
        [
            ("decoding alone", decoding / ours, 1 / 1.5),
            ("importing JAX and decoding", least / ours, 0.8),
        ],
        first=ours,
    )


def speech() -> Iterator[Row]:
    """Files of 1 to 30 seconds. Every contender is a whole process, with its start-up."""
    with tempfile.TemporaryDirectory() as folder:
        yield _row(Path(folder), 16000, 1)


def music() -> Iterator[Row]:
    """The same, with mixing and resampling to do."""
    with tempfile.TemporaryDirectory() as folder:
        yield _row(Path(folder), 44100, 2)
