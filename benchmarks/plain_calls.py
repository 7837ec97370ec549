"""Calls that are not jitted, at lengths that have never been seen; and the cost of compiling."""

import functools
import os
from collections.abc import Iterator
from typing import Any

import jax
import numpy as np
import scipy.fft
import scipy.signal

import jaxdsp as dsp
from benchmarks.harness import (
    Peer,
    Row,
    check_agreement,
    jitted,
    medians,
    noise,
    seconds,
    threads,
    wait_for_quiet,
)
from benchmarks.plain_table import CALLS, RATE, Call

_ROUNDS, _CLIPS = 3, 8
# A name, or part of one, in this variable picks functions.
_CHOSEN = os.environ.get("FUNCTIONS", "").split() or [""]


@functools.cache
def _recording() -> np.ndarray:
    """15 s of a wavering note over noise below 5 kHz."""
    t = np.arange(15 * RATE) / RATE
    note = sum(np.sin(k * 1400 * (t + 0.001 * np.sin(30 * t))) / k for k in range(1, 9))
    hiss = scipy.signal.sosfilt(scipy.signal.butter(20, 0.6, output="sos"), noise(len(t)))
    return (0.15 * (note + 0.5 * hiss)).astype(np.float32)


def _row(name: str, call: Call, lengths: np.ndarray) -> Row:
    given = call.given(_recording()[: 10 * RATE])
    first = seconds(functools.partial(call.ours, given))
    for peer, run in call.peers.items():
        theirs = Peer(peer, functools.partial(run, given), tolerance=call.tolerance)
        check_agreement(name, call.ours(given), theirs)
    totals, compilations = np.zeros((_ROUNDS, 1 + len(call.peers))), 0
    for total, clips in zip(totals, lengths, strict=True):
        inputs = [call.given(_recording()[:n]) for n in clips]
        for i, run in enumerate([call.ours, *call.peers.values()]):
            wait_for_quiet()
            with dsp.count_compilations() as compiled, scipy.fft.set_workers(threads()):
                total[i] = sum(seconds(functools.partial(run, x)) for x in inputs)
            compilations += compiled.count
    ratios = np.median(totals[:, 1:] / totals[:, :1], axis=0)
    rivals = [(peer, ratio, call.target) for peer, ratio in zip(call.peers, ratios, strict=True)]
    on_device = jax.device_put(given)
    plain, compiled_time = medians([lambda: call.ours(on_device), jitted(call.ours, given)], 5)
    rivals.append(("own, jitted", compiled_time / plain, 1 / 1.5))
    work = f"plain `{name}`" + f", {compilations} compilations" * bool(compilations)
    return Row(work, rivals, plain, first)


def unseen_lengths() -> Iterator[Row]:
    """Each round is new lengths of 5 to 15 s. The warm time, and the jitted one, are for 10 s."""
    shape, rng = (len(CALLS), _ROUNDS, _CLIPS), np.random.default_rng(0)
    lengths = 5 * RATE + rng.choice(10 * RATE, shape, replace=False)
    for (name, call), own in zip(CALLS.items(), lengths, strict=True):
        if any(word in name for word in _CHOSEN):
            yield _row(name, call, own)


def _front_end(key: jax.Array, x: dsp.Padded, augmented: bool) -> dsp.Padded:
    if augmented:
        keys = jax.random.split(key, 4)
        x = dsp.augment.add_noise(keys[1], dsp.augment.speed(keys[0], x))
        x = dsp.augment.gain(keys[2], x)
    features = dsp.cmvn(dsp.presets.whisper(dsp.highpass_biquad(x, RATE, 60)))
    return dsp.augment.spec_augment(keys[3], features) if augmented else features


def first_calls() -> Iterator[Row]:
    """A high-pass, Whisper's features and `cmvn`; with speed, noise, gain and `spec_augment`."""
    key, times = jax.random.key(0), list[Any]()
    for size in range(160000, 160007):
        batch = dsp.Padded(noise(8, size), np.full(8, size))
        runs = (jax.jit(functools.partial(_front_end, augmented=on)) for on in (True, False))
        times.append([seconds(functools.partial(run, key, batch)) for run in runs])
    augmented, bare = np.median(times, axis=0)
    work = "first call of an augmented front end, 8 x 10 s"
    yield Row(work, [("own, not augmented", bare / augmented, 1 / 2.5)], first=augmented)
