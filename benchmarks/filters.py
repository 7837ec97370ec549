"""Recursive filters. scipy gets float32 coefficients, so that it too works in float32."""

import functools
import os
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

import jax
import numpy as np
import scipy.signal

import jaxdsp as dsp
from benchmarks import plain_jax
from benchmarks.harness import Peer, Row, compare, noise, seconds, timed_row
from benchmarks.spectra import SPEECH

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


def zero_phase() -> Iterator[Row]:
    """Forwards and backwards."""
    x = noise(32, 160000)
    on_device, sos = jax.device_put(x), BUTTERWORTH_8.astype(np.float32)
    yield from compare(
        "sosfiltfilt, Butterworth 8, 32 x 160000",
        lambda: dsp.sosfiltfilt(BUTTERWORTH_8, on_device),
        Peer("scipy", lambda: scipy.signal.sosfiltfilt(sos, x), 3),
    )


def _gradient_rows(
    work: str, fns: tuple[Callable[..., Any], ...], target: float, *args: np.ndarray
) -> Iterator[Row]:
    on_device = jax.device_put([arg.astype(np.float32) for arg in args])
    ours, scan = (
        functools.partial(
            jax.jit(jax.value_and_grad(lambda *a, f=f: (f(*a) ** 2).mean(), (0, 1))), *on_device
        )
        for f in fns
    )
    yield from compare(f"value and gradient, {work}", ours, Peer("lax.scan", scan, target, 2e-3))


def gradients() -> Iterator[Row]:
    """With respect to the signal and the coefficients."""
    work, fns = "Butterworth 8, 32 x 160000", (dsp.sosfilt, plain_jax.sosfilt)
    yield from _gradient_rows(work, fns, 4, BUTTERWORTH_8, noise(32, 160000))
    work, a = "time-varying all-pole of order 16, 8 x 48000", 0.05 * noise(8, 16, 48000)
    yield from _gradient_rows(work, (dsp.allpole, plain_jax.allpole), 2, a, noise(8, 48000, seed=1))


def portable_first_call() -> Iterator[Row]:
    """Tracing, compiling and running, with JAX's caches emptied before each."""
    x = jax.device_put(noise(441000))
    filters = [functools.partial(dsp.sosfilt, dsp.design.butter(2 * n, 0.1)) for n in (1, 8)]

    def first_call(fn: Callable[..., Any]) -> float:
        jax.clear_caches()
        return seconds(lambda: jax.jit(fn)(x))

    with mock.patch.dict(os.environ, JAXDSP_BACKEND="portable"):
        fns = [functools.partial(plain_jax.log_mel, **SPEECH), *filters]
        plain, *ours = np.median([list(map(first_call, fns)) for _ in range(5)], axis=0)
    jax.clear_caches()
    for sections, taken in zip(("1 section", "8 sections"), ours, strict=True):
        work = f"portable sosfilt, first call, 441000 samples, {sections}"
        yield timed_row(work, taken, "plain JAX log-mel", plain, 1 / 5)


def portable_envelope() -> Iterator[Row]:
    """What finding the decisions by repeated scans costs, on bursts of noise."""
    x = jax.device_put(noise(160000) * np.sin(np.arange(160000, dtype=np.float32) / 2000) ** 4)
    with mock.patch.dict(os.environ, JAXDSP_BACKEND="portable"):
        jax.clear_caches()
        follow = jax.jit(lambda x: dsp.envelope(x, 16000)).lower(x).compile()
        scan = jax.jit(lambda x: dsp.linear_recurrence(0.9 + 0.01 * x, x)).lower(x).compile()
    jax.clear_caches()
    peer = Peer("one portable linear_recurrence", lambda: scan(x), 0, np.inf)
    yield from compare("portable envelope, 160000 samples", lambda: follow(x), peer)


BENCHMARKS = [
    biquad,
    butterworth,
    subnormal_tail,
    zero_phase,
    gradients,
    portable_first_call,
    portable_envelope,
]
