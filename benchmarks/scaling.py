"""Whether time and memory grow in proportion to length."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import jax
import numpy as np

import jaxdsp as dsp
from benchmarks.filters import BUTTERWORTH_8
from benchmarks.harness import Peer, Row, compare, jitted, noise
from benchmarks.spectra import SPEECH, log_mel


def _row(name: str, fn: Callable[..., Any]) -> Row:
    x = noise(10, 480000)
    run, parts = jax.jit(fn), jax.device_put(list(x))
    # All ten results are kept, so that both sides fill the same amount of fresh memory.
    tenths = Peer("own, 10 calls of 30 s", lambda: [run(part) for part in parts], 0.5, np.inf)
    return compare(f"{name}, 1 x 300 s", jitted(fn, x.ravel()), tenths)


def ten_times_longer() -> Iterator[Row]:
    """Five minutes in one call, against ten calls of 30 seconds."""
    yield _row("log-mel", functools.partial(log_mel, **SPEECH))
    yield _row("Butterworth 8", functools.partial(dsp.sosfilt, BUTTERWORTH_8))
    yield _row("`resample`", lambda x: dsp.resample(x, 16000, 44100))
    yield _row("`convolve` with 4000 taps", lambda x: dsp.convolve(x, noise(4000)))
    yield _row("`cqt`", lambda x: dsp.cqt(x, 16000))
    yield _row("`pitch_shift`", lambda x: dsp.pitch_shift(x, 16000, 2))
