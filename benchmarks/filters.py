"""Recursive filters. scipy gets float32 coefficients, so that it too works in float32."""

from collections.abc import Iterator

import jax
import numpy as np
import scipy.signal

import jaxdsp as dsp
from benchmarks.harness import Peer, Row, compare, noise

BUTTERWORTH_8 = scipy.signal.butter(8, 1000, fs=16000, output="sos")


def biquad() -> Iterator[Row]:
    """Not jitted, as a newcomer would call it."""
    x = noise(441000)
    on_device, sos = jax.device_put(x), dsp.design.lowpass(44100, 1000, 0.7).sos.astype(np.float32)
    yield from compare(
        "lowpass_biquad, 441000 samples",
        lambda: dsp.lowpass_biquad(on_device, 44100, 1000, 0.7),
        Peer("scipy", lambda: scipy.signal.sosfilt(sos, x), 4),
    )


def butterworth() -> Iterator[Row]:
    """Four sections on a batch."""
    x = noise(32, 160000)
    on_device, sos = jax.device_put(x), BUTTERWORTH_8.astype(np.float32)
    yield from compare(
        "sosfilt, Butterworth 8, 32 x 160000",
        lambda: dsp.sosfilt(BUTTERWORTH_8, on_device),
        Peer("scipy", lambda: scipy.signal.sosfilt(sos, x), 3),
    )


def subnormal_tail() -> Iterator[Row]:
    """A decaying impulse response against noise through the same filter."""
    run = jax.jit(lambda x: dsp.bandpass_biquad(x, 16000, 1000.0, 2.0))
    impulse, hiss = jax.device_put(
        [scipy.signal.unit_impulse(48000, dtype=np.float32), noise(48000)]
    )
    peer = Peer("jaxdsp on noise", lambda: run(hiss), 0.95, tolerance=np.inf)
    yield from compare("resonator on an impulse, 48000 samples", lambda: run(impulse), peer)


BENCHMARKS = [biquad, butterworth, subnormal_tail]
