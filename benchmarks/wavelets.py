"""Wavelet transforms in float32, as plain calls against PyWavelets."""

import functools
from collections.abc import Iterator

import numpy as np
import pywt

import jaxdsp as dsp
from benchmarks.harness import Peer, Row, compare, noise
from benchmarks.ways import on_batch


def continuous() -> Iterator[Row]:
    """The scales are 1 to 64. PyWavelets runs by convolution or by FFT, whichever is quicker."""
    x, scales = noise(160_000), np.arange(1, 65)
    for name in ("morl", "cmor1.5-1.0"):
        ways = [functools.partial(pywt.cwt, x, scales, name, method=m) for m in ("conv", "fft")]
        work = f'plain `wavelets.cwt`, "{name}", 160000 samples, 64 scales'
        ours = functools.partial(dsp.wavelets.cwt, x, scales, name)
        yield compare(work, ours, Peer("PyWavelets", [*ways], 8), compiled=False)


def discrete() -> Iterator[Row]:
    """Every level of "db4"."""
    x = noise(64, 16000)
    peer = Peer("PyWavelets", on_batch(lambda x: pywt.wavedec(x, "db4"), x), 3)
    work = "plain `wavelets.wavedec`, 64 x 16000"
    yield compare(work, lambda: dsp.wavelets.wavedec(x, "db4"), peer, compiled=False)

    coeffs = pywt.wavedec(x, "db4")
    peer = Peer("PyWavelets", lambda: pywt.waverec(coeffs, "db4"))
    work = "plain `wavelets.waverec`, 64 x 16000"
    yield compare(work, lambda: dsp.wavelets.waverec(coeffs, "db4"), peer, compiled=False)
