"""Time warping and decoding, as plain calls against librosa."""

import functools
from collections.abc import Iterator

import librosa
import numpy as np

import jaxdsp as dsp
from benchmarks.harness import Peer, Row, compare, noise, threads


def warping() -> Iterator[Row]:
    """Twelve features in float64, which librosa always computes in. The paths must be the same."""
    X, Y = (noise(12, n, seed=n).astype(float) for n in (2000, 2200))

    def ours() -> tuple[np.ndarray, np.ndarray]:
        D, path = dsp.host.sequence.dtw(X, Y, threads=threads())
        return D, np.asarray(path.unpad()[0]).T

    peer = Peer("librosa", lambda: librosa.sequence.dtw(X, Y), 3, 1e-12)
    yield compare("`host.sequence.dtw`, 2000 x 2200 frames", ours, peer, compiled=False)


def decoding() -> Iterator[Row]:
    """Every transition is possible."""
    rng = np.random.default_rng(0)
    for states in (3, 24, 200):
        given = rng.random((states, 5000)), rng.dirichlet(np.ones(states), states)
        peer = Peer("librosa", functools.partial(librosa.sequence.viterbi, *given), 0, 0)
        ours = functools.partial(dsp.host.sequence.viterbi, *given, threads=threads())
        work = f"`host.sequence.viterbi`, {states} states, 5000 frames"
        yield compare(work, ours, peer, compiled=False)
