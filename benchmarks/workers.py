"""The host functions."""

import itertools
import multiprocessing
import warnings
from collections.abc import Iterator
from typing import Any

import librosa
import numpy as np

import jaxdsp as dsp
from benchmarks.harness import Peer, Row, compare, noise, seconds, threads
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
