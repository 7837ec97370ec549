"""The host functions and streams."""

import itertools
import multiprocessing
import warnings
from collections.abc import Iterator
from typing import Any

import librosa
import numpy as np

import jaxdsp as dsp
from benchmarks.harness import Peer, Row, Way, compare, noise, seconds, threads
from benchmarks.ways import with_fft_threads


def _spectrogram_seconds(x: np.ndarray) -> float:
    return float(np.median([seconds(lambda: dsp.host.spectrogram(x, 400, 160)) for _ in range(60)]))


def forked_worker() -> Iterator[Row]:
    """Parent and worker take turns, after the parent has used JAX."""
    x = noise(480000)
    dsp.spectrogram(x).block_until_ready()
    with (
        warnings.catch_warnings(action="ignore"),
        multiprocessing.get_context("fork").Pool(1) as pool,
    ):
        turns = [(pool.apply(_spectrogram_seconds, [x]), _spectrogram_seconds(x)) for _ in range(9)]
    child, parent = np.median(turns, axis=0)
    work = "`host.spectrogram`, 30 s, in a forked worker"
    yield Row(work, [("own, in the parent", parent / child, 1 / 1.1)], child)


def host_mel() -> Iterator[Row]:
    """NumPy in and out."""
    x, options = noise(480000), dict[str, Any](n_fft=400, hop_length=160, n_mels=80)

    def ours(x: np.ndarray) -> np.ndarray:
        return dsp.host.melspectrogram(x, 16000, **options, threads=threads())

    theirs = with_fft_threads(lambda: librosa.feature.melspectrogram(y=x, sr=16000, **options))
    yield compare(
        "`host.melspectrogram` 400/160/80, 30 s", lambda: ours(x), Peer("librosa", theirs, 8)
    )
    lengths, repeat = (
        itertools.count(479999, -1),
        Peer("own, a repeat", lambda: len(ours(x)), 1 / 1.1),
    )
    yield compare("the same at an unseen length", lambda: len(ours(x[: next(lengths)])), repeat)


def _chain() -> dsp.stream.Stream:
    return dsp.stream.chain(
        dsp.stream.resample(44100, 16000),
        dsp.stream.sosfilt(dsp.design.highpass(16000, 60)),
        dsp.stream.melspectrogram(16000, 400, 160, n_mels=80),
    )


def _stream_row(name: str, run: Way, target: float) -> Row:
    first, taken = seconds(run), float(np.median([seconds(run) for _ in range(25)]))
    return Row(
        f"resample, filter and mel, 10 s: {name}", [("real time", 10 / taken, target)], taken, first
    )


def live_stream() -> Iterator[Row]:
    """As from a microphone: one call a chunk, NumPy in and out."""
    x, s = noise(1000, 441), _chain()
    at_rest = s.init()

    def live() -> None:
        state = at_rest
        for chunk in x:
            state, output = s.step(state, chunk)
            output.unpad()

    yield _stream_row("a `step` each 10 ms", live, 200)


def whole_stream() -> Iterator[Row]:
    """The same chunks, several to a call."""
    x, s = noise(441000), _chain()
    yield _stream_row("`stream.run`", lambda: dsp.stream.run(s, x, 441), 100)
