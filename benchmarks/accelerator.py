"""The portable path on a GPU or TPU, if there is one, beside the native path on its host."""

import dataclasses
import functools
from collections.abc import Callable, Iterator
from typing import Any

import jax
import numpy as np

import jaxdsp as dsp
from benchmarks import plain_jax
from benchmarks.analysis import RATE, clips
from benchmarks.filters import BUTTERWORTH_8
from benchmarks.harness import Peer, Row, compare, jitted, noise
from benchmarks.spectra import SPEECH, log_mel


def _row(work: str, x: np.ndarray, fn: Callable[..., Any], **peers: Callable[..., Any]) -> Row:
    device = jax.devices()[0]
    # Plain JAX multiplies at the device's default, lower precision.
    others = [Peer(name, jitted(f, x, device=device), 0, 5e-3) for name, f in peers.items()]
    native = Peer("own, on the host", jitted(fn, x), 0, 5e-3)
    row = compare(f"{device.device_kind}: {work}", x, jitted(fn, x, device=device), native, *others)
    return dataclasses.replace(row, copies=None)


def portable() -> Iterator[Row]:
    """Signals are already on the device."""
    if jax.devices()[0].platform == "cpu":
        return
    ours, plain = (functools.partial(f, **SPEECH) for f in (log_mel, plain_jax.log_mel))
    yield _row("log-mel, 16 x 30 s", noise(16, 480000), ours, **{"plain JAX": plain})
    cascades = {"biquad": dsp.design.lowpass(44100, 1000).sos, "Butterworth 8": BUTTERWORTH_8}
    for (name, sos), shape in zip(cascades.items(), ((1, 441000), (32, 160000)), strict=True):
        ours, scan = (functools.partial(f, sos) for f in (dsp.sosfilt, plain_jax.sosfilt))
        yield _row("{}, {} x {}".format(name, *shape), noise(*shape), ours, **{"`lax.scan`": scan})
    slope = jax.grad(lambda x: (dsp.sosfilt(BUTTERWORTH_8, x) ** 2).mean())
    yield _row("its gradient", noise(32, 160000), slope)
    yield _row(
        "resample 44.1 to 16 kHz, 16 x 10 s",
        noise(16, 441000),
        lambda x: dsp.resample(x, 44100, 16000),
    )
    effects: dict[str, Callable[..., Any]] = {
        "envelope": lambda x: dsp.envelope(x, RATE),
        "loudness": lambda x: dsp.loudness(x[:, None], RATE),
        "cqt": lambda x: dsp.cqt(x, RATE),
        "hpss": dsp.hpss,
        "pitch_shift": lambda x: dsp.spectrogram(dsp.pitch_shift(x, RATE, 2)).mean(-1),
        "augment.speed": lambda x: dsp.augment.speed(jax.random.key(0), x, 1.125).data,
    }
    for name, fn in effects.items():
        yield _row(f"`{name}`, 8 x 10 s", clips(), fn)


BENCHMARKS = [portable]
