"""Calls that are not jitted and do little work, so that Python's overhead is most of the cost."""

import functools
import itertools
from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import librosa
import numpy as np
import scipy.signal
import soxr

import jaxdsp as dsp
from benchmarks.filters import BUTTERWORTH_8
from benchmarks.harness import Peer, Row, Way, compare, noise
from benchmarks.resampling import band_limited
from benchmarks.spectra import SPEECH, librosa_log_mel, log_mel

_plain = functools.partial(compare, compiled=False)


def one_frame() -> Iterator[Row]:
    """400 samples."""
    x = noise(400)
    on_device = jax.device_put(x)
    yield _plain(
        "plain `fft.rfft`, one frame",
        lambda: dsp.fft.rfft(on_device),
        Peer("`jnp.fft`", lambda: jnp.fft.rfft(on_device)),
        Peer("NumPy", lambda: np.fft.rfft(x)),
    )
    yield _plain(
        "plain `stft`, one frame",
        lambda: dsp.stft(on_device, 400, center=False),
        Peer("librosa", lambda: librosa.stft(x, n_fft=400, center=False)),
    )


def one_second() -> Iterator[Row]:
    """At 16 kHz, and resampled from 44.1 kHz."""
    x, fast, sos = noise(16000), band_limited(44100, 44100), BUTTERWORTH_8.astype(np.float32)
    on_device, fast_on_device = jax.device_put((x, fast))
    biquad = dsp.design.lowpass(16000, 1000).sos.astype(np.float32)
    yield _plain(
        "plain log-mel, 1 s",
        lambda: log_mel(on_device, **SPEECH),
        Peer("librosa", lambda: librosa_log_mel(x, **SPEECH)),
    )
    yield _plain(
        "plain `lowpass_biquad`, 1 s",
        lambda: dsp.lowpass_biquad(on_device, 16000, 1000),
        Peer("scipy", lambda: scipy.signal.sosfilt(biquad, x)),
    )
    yield _plain(
        "plain Butterworth 8, 1 s",
        lambda: dsp.sosfilt(BUTTERWORTH_8, on_device),
        Peer("scipy", lambda: scipy.signal.sosfilt(sos, x)),
    )
    yield _plain(
        "plain `resample`, 1 s",
        lambda: dsp.resample(fast_on_device, 44100, 16000),
        Peer("soxr HQ", lambda: soxr.resample(fast, 44100, 16000), 0, 1e-3),
    )


def short_signals() -> Iterator[Row]:
    """`signal` on float64 NumPy arrays, with a Butterworth filter of order 4."""
    sos, (b, a) = (scipy.signal.butter(4, 0.2, output=form) for form in ("sos", "ba"))
    calls = {"sosfilt": [sos], "filtfilt": [b, a], "lfilter": [b, a], "find_peaks": []}
    for size in (300, 16000):
        x = noise(size).astype(np.float64)
        for name, first in calls.items():
            ours, theirs = (
                functools.partial(getattr(module, name), *first, x)
                for module in (dsp.signal, scipy.signal)
            )
            target = 1.5 if size > 300 else 1 if name in ("sosfilt", "filtfilt") else 0.4
            yield _plain(f"`signal.{name}`, {size} samples", ours, Peer("scipy", theirs, target))
    x = noise(5200).astype(np.float64)

    def at_new_lengths(module: Any) -> Way:
        # There are more of these than recordings are kept for.
        sizes = itertools.cycle(np.random.default_rng(0).permutation(5000) + 200)
        return lambda: module.sosfilt(sos, x[: next(sizes)])

    peer = Peer("scipy", at_new_lengths(scipy.signal), 0, np.inf)
    yield _plain("`signal.sosfilt`, new lengths to 5200 samples", at_new_lengths(dsp.signal), peer)
