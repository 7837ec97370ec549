"""Resampling."""

from collections.abc import Iterator

import jax
import numpy as np
import scipy.signal
import soxr

import jaxdsp as dsp
from benchmarks.harness import Peer, Row, compare, noise


def _rows(rate: int) -> Iterator[Row]:
    # The two filters have different transition bands, so the signal leaves those empty.
    sos = scipy.signal.butter(20, 5000, fs=rate, output="sos")
    x = scipy.signal.sosfilt(sos, noise(10 * rate)) * scipy.signal.windows.tukey(10 * rate, 0.01)
    x = x.astype(np.float32)
    on_device = jax.device_put(x)
    yield from compare(
        f"resample 10 s, {rate} to 16000 Hz",
        lambda: dsp.resample(on_device, rate, 16000),
        Peer("soxr HQ", lambda: soxr.resample(x, rate, 16000, "HQ"), 1),
    )


def resampling() -> Iterator[Row]:
    """Two common ratios, and a nearly coprime one."""
    for rate in (44100, 48000, 44101):
        yield from _rows(rate)


BENCHMARKS = [resampling]
