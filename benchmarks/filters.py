"""Recursive filters. scipy gets float32 coefficients, so that it too works in float32."""

import functools
import importlib.util
import os
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

import jax
import numpy as np
import pedalboard
import scipy.signal
from korvax.filter import lti

import jaxdsp as dsp
from benchmarks import plain_jax
from benchmarks.harness import Peer, Row, check_agreement, compare, jitted, noise, seconds, threads
from benchmarks.spectra import SPEECH
from benchmarks.torch_peers import torch_peer
from benchmarks.ways import in_jax, on_batch

BUTTERWORTH_8 = scipy.signal.butter(8, 1000, fs=16000, output="sos")


def _filter_peers(sos: np.ndarray, x: np.ndarray, target: float) -> list[Peer | None]:
    """For `(rows, samples)`."""
    sos = sos.astype(np.float32)
    a, b = jax.device_put((sos[:, 4:], sos[:, :3]))

    def in_torch(torch: Any, audio: Any) -> Callable[[Any], Any]:
        def section(y: Any, row: Any) -> Any:
            return audio.functional.lfilter(y, row[3:], row[:3], clamp=False)

        return functools.partial(functools.reduce, section, torch.tensor(sos))

    return [
        Peer("scipy", on_batch(functools.partial(scipy.signal.sosfilt, sos), x), target),
        Peer("korvax", in_jax(jax.vmap(lambda row: lti.sosfilt(row, a=a, b=b)), x)),
        Peer("`lax.scan`", jitted(functools.partial(plain_jax.sosfilt, sos), x)),
        torch_peer("torchaudio", in_torch, x),
    ]


def _equalizer(x: Any) -> Any:
    return dsp.equalizer_biquad(x, 44100, 1000, 6, 0.7)


def _equalizer_peers(x: np.ndarray, target: float) -> list[Peer | None]:
    sos, plugin = dsp.design.peaking(44100, 1000, 6, 0.7).sos, pedalboard.PeakFilter(1000, 6, 0.7)
    return [
        *_filter_peers(np.asarray(sos), x, target),
        Peer("pedalboard", functools.partial(plugin, x, 44100)),
        Peer("own, a copy", functools.partial(np.copyto, np.empty_like(x), x), 0, np.inf),
    ]


def _butterworth_row(target: float, *shape: int) -> Row:
    x = noise(*shape)
    ours = jitted(functools.partial(dsp.sosfilt, BUTTERWORTH_8), x)
    work = "Butterworth 8, {} x {}".format(*shape)
    return compare(work, ours, *_filter_peers(BUTTERWORTH_8, x, target))


def one_long_row() -> Iterator[Row]:
    """One section, and four."""
    x = noise(1, 441000)
    yield compare("biquad, 1 x 441000", jitted(_equalizer, x), *_equalizer_peers(x, 9))
    yield _butterworth_row(6, *x.shape)


def biquad() -> Iterator[Row]:
    """Not jitted, as a newcomer would call it."""
    x = noise(1, 441000)
    ours = functools.partial(_equalizer, jax.device_put(x))
    yield compare("plain biquad, 1 x 441000", ours, *_equalizer_peers(x, 7), compiled=False)


def between_other_work() -> Iterator[Row]:
    """On `host`, taking turns with scipy call by call, so that neither finds its memory warm."""
    x, bell = noise(441000), dsp.design.peaking(44100, 1000, 6, 0.7).sos
    for name, sos, target in (("biquad", bell, 9), ("Butterworth 8", BUTTERWORTH_8, 6)):
        ours = functools.partial(dsp.host.sosfilt, sos, x, threads=threads())
        theirs = functools.partial(scipy.signal.sosfilt, sos.astype(np.float32), x)
        check_agreement(name, ours(), Peer("scipy", theirs))
        mine, others = np.median([[seconds(ours), seconds(theirs)] for _ in range(200)], axis=0)
        work = f"{name} on `host`, 441000 samples, in turn with the peer"
        yield Row(work, [("scipy", others / mine, target)], mine)


def batch() -> Iterator[Row]:
    """Forwards, and then backwards too."""
    yield _butterworth_row(4, 32, 160000)
    x, sos = noise(32, 160000), BUTTERWORTH_8.astype(np.float32)
    yield compare(
        "`sosfiltfilt`, Butterworth 8, 32 x 160000",
        jitted(lambda x: dsp.sosfiltfilt(BUTTERWORTH_8, x), x),
        Peer("scipy", on_batch(functools.partial(scipy.signal.sosfiltfilt, sos), x), 3),
    )


def follower() -> Iterator[Row]:
    """Attack and release."""
    x = noise(8, 160000)
    scan = Peer("`lax.scan`", in_jax(lambda x: plain_jax.envelope(x, 80, 800), x))
    yield compare("`envelope`, 8 x 160000", jitted(lambda x: dsp.envelope(x, 16000), x), scan)


def subnormal_tail() -> Iterator[Row]:
    """A decaying impulse response against noise through the same filter."""
    run = jax.jit(lambda x: dsp.bandpass_biquad(x, 16000, 1000.0, 2.0))
    impulse, hiss = jax.device_put(
        [scipy.signal.unit_impulse(48000, dtype=np.float32), noise(48000)]
    )
    peer = Peer("own, on noise", lambda: run(hiss), 0.95, tolerance=np.inf)
    yield compare("resonator on an impulse, 48000 samples", lambda: run(impulse), peer)


def _gradient_row(
    work: str,
    fns: tuple[Callable[..., Any], ...],
    target: float,
    *args: np.ndarray,
    other: Peer | None = None,
) -> Row:
    arrays = [arg.astype(np.float32) for arg in args]
    ours, scan = (
        jitted(jax.value_and_grad(lambda *a, f=f: (f(*a) ** 2).mean(), (0, 1)), *arrays)
        for f in fns
    )
    return compare(
        f"value and gradient, {work}", ours, Peer("`lax.scan`", scan, target, 2e-3), other
    )


def _torchlpc(a: np.ndarray, x: np.ndarray) -> Peer | None:
    """It is given the coefficients with time first, as it wants them."""
    if not importlib.util.find_spec("torchlpc"):
        return None
    torch, torchlpc = map(importlib.import_module, ("torch", "torchlpc"))
    if not torchlpc.EXTENSION_LOADED:
        raise RuntimeError("torchlpc's C++ is not loaded, so it would be an unfair peer")
    given = [torch.tensor(np.ascontiguousarray(v), requires_grad=True) for v in (a.mT, x)]

    def run() -> Any:
        loss = torchlpc.sample_wise_lpc(given[1], given[0]).square().mean()
        by_a, by_x = torch.autograd.grad(loss, given)
        return loss.detach(), (by_a.mT, by_x)

    return Peer("torchlpc", run, 0, 2e-3)


def gradients() -> Iterator[Row]:
    """With respect to the signal and the coefficients."""
    work, fns = "Butterworth 8, 32 x 160000", (dsp.sosfilt, plain_jax.sosfilt)
    yield _gradient_row(work, fns, 4, BUTTERWORTH_8, noise(32, 160000))
    work, a = "time-varying all-pole of order 16, 8 x 48000", 0.05 * noise(8, 16, 48000)
    x = noise(8, 48000, seed=1)
    yield _gradient_row(work, (dsp.allpole, plain_jax.allpole), 2, a, x, other=_torchlpc(a, x))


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
        work = f"portable `sosfilt`, 441000 samples, {sections}"
        yield Row(work, [("own measure, a plain JAX log-mel", plain / taken, 1 / 5)], first=taken)


def portable_envelope() -> Iterator[Row]:
    """What finding the decisions by repeated scans costs, on bursts of noise."""
    x = noise(160000) * np.sin(np.arange(160000, dtype=np.float32) / 2000) ** 4
    scan = jitted(lambda x: dsp.linear_recurrence(0.9 + 0.01 * x, x), x)
    with mock.patch.dict(os.environ, JAXDSP_BACKEND="portable"):
        row = compare(
            "portable `envelope`, 160000 samples",
            jitted(lambda x: dsp.envelope(x, 16000), x),
            Peer("own `linear_recurrence`", scan, 0, np.inf),
        )
    jax.clear_caches()
    yield row
