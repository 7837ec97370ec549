"""The host functions and streams."""

import itertools
import multiprocessing
import warnings
from collections.abc import Iterator
from typing import Any

import librosa
import numpy as np
import threadpoolctl

import jaxdsp as dsp
from benchmarks.harness import Peer, Row, compare, noise, seconds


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
    """Both on one thread."""
    x, options = noise(480000), dict[str, Any](n_fft=400, hop_length=160, n_mels=80)

    def ours(x: np.ndarray) -> np.ndarray:
        return dsp.host.melspectrogram(x, 16000, **options)

    peer = Peer("librosa", lambda: librosa.feature.melspectrogram(y=x, sr=16000, **options), 8)
    with threadpoolctl.threadpool_limits(1):
        yield compare(
            "`host.melspectrogram` 400/160/80, 30 s, one thread", x, lambda: ours(x), peer
        )
    lengths, repeat = (
        itertools.count(479999, -1),
        Peer("own, a repeat", lambda: len(ours(x)), 1 / 1.1),
    )
    yield compare("the same at an unseen length", x, lambda: len(ours(x[: next(lengths)])), repeat)


def live_stream() -> Iterator[Row]:
    """Through `stream.run`, and as from a microphone: one call a chunk, NumPy in and out."""
    x = noise(441000)
    with dsp.count_compilations() as compilations:
        s = dsp.stream.chain(
            dsp.stream.resample(44100, 16000),
            dsp.stream.sosfilt(dsp.design.highpass(16000, 60)),
            dsp.stream.melspectrogram(16000, 400, 160, n_mels=80),
        )
        dsp.stream.run(s, x, 441)

    def live() -> None:
        state = s.init()
        for chunk in x.reshape(-1, 441):
            state, output = s.step(state, chunk)
            output.unpad()

    runs = {
        f"`stream.run`, {compilations.count} compilation": lambda: dsp.stream.run(s, x, 441),
        "one `step` a chunk": live,
    }
    for name, run in runs.items():
        taken = float(np.median([seconds(run) for _ in range(15)]))
        work = f"resample, filter and mel, 10 s in 10 ms chunks: {name}"
        yield Row(work, [("real time", 10 / taken, 100)], taken)


BENCHMARKS = [forked_worker, host_mel, live_stream]
