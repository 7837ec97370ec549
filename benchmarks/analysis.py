"""Loudness, analysis, effects and augmentation, on eight clips of ten seconds at 22050 Hz."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import jax
import librosa
import numpy as np
import pyloudnorm
import scipy.signal
import soxr

import jaxdsp as dsp
from benchmarks.harness import Peer, Row, compare, jitted, noise
from benchmarks.torch_peers import torch_peer

RATE = 22050


@functools.cache
def clips() -> np.ndarray:
    """A wavering harmonic note in each clip, with bursts of noise below 5 kHz."""
    t = np.arange(10 * RATE) / RATE
    phase = 2 * np.pi * np.geomspace(110, 440, 8)[:, None] * (t + 0.001 * np.sin(30 * t))
    sos = scipy.signal.butter(20, 5000, fs=RATE, output="sos")
    hiss = scipy.signal.sosfilt(sos, noise(8, len(t))) * (0.1 + np.sin(9 * t) ** 8)
    x = sum(np.sin(k * phase) / k for k in range(1, 9)) + hiss
    return (0.15 * x * scipy.signal.windows.tukey(len(t), 0.05)).astype(np.float32)


def _row(name: str, ours: Callable[..., Any], *peers: Peer | None, x: Any = None) -> Row:
    x = clips() if x is None else x
    return compare(f"`{name}`, 8 x 10 s", x, jitted(ours, x), *peers)


def loudness() -> Iterator[Row]:
    """pyloudnorm takes one clip at a time."""
    x, meter = clips(), pyloudnorm.Meter(RATE)

    def measured() -> np.ndarray:
        return np.array([meter.integrated_loudness(clip) for clip in x])

    def normalised() -> np.ndarray:
        levels = zip(x, measured(), strict=True)
        return np.stack([pyloudnorm.normalize.loudness(clip, level, -23) for clip, level in levels])

    def peaks() -> np.ndarray:
        return 20 * np.log10([abs(soxr.resample(clip, 1, 4)).max() for clip in x])

    yield _row(
        "loudness",
        lambda x: dsp.loudness(x[:, None], RATE),
        Peer("pyloudnorm", measured, 3, 5e-3),
        torch_peer("torchaudio", lambda _, a: a.transforms.Loudness(RATE), x[:, None], 3, 5e-3),
    )
    yield _row(
        "normalize_loudness",
        lambda x: dsp.normalize_loudness(x[:, None], RATE)[:, 0],
        Peer("pyloudnorm", normalised, 1, 1e-2),
    )
    yield _row("true_peak", lambda x: dsp.true_peak(x[:, None], RATE), Peer("soxr", peaks, 1, 1e-2))


def features() -> Iterator[Row]:
    """librosa gets the whole batch, except where it would then pool the clips."""
    x, feature = clips(), librosa.feature
    theirs: dict[str, Callable[[], Any]] = {
        "cqt": lambda: librosa.cqt(x, sr=RATE),
        "chroma_stft": lambda: np.stack([feature.chroma_stft(y=clip, sr=RATE) for clip in x]),
        "onset_strength": lambda: np.stack([librosa.onset.onset_strength(y=c) for c in x]),
        "spectral_centroid": lambda: feature.spectral_centroid(y=x),
        "spectral_bandwidth": lambda: feature.spectral_bandwidth(y=x),
        "spectral_rolloff": lambda: feature.spectral_rolloff(y=x),
    }
    for name, run in theirs.items():
        ours = functools.partial(getattr(dsp, name), sample_rate=RATE)
        yield _row(name, ours, Peer("librosa", run, 3 if name == "cqt" else 1, 2e-3))
    theirs = {
        "spectral_flatness": lambda: feature.spectral_flatness(y=x),
        "rms": lambda: feature.rms(y=x),
        "zero_crossing_rate": lambda: feature.zero_crossing_rate(x),
        "mu_compress": lambda: librosa.mu_compress(x),
        "mu_expand": lambda: librosa.mu_expand(x),
        "hpss": lambda: librosa.effects.hpss(x),
    }
    for name, run in theirs.items():
        yield _row(
            name, getattr(dsp, name), Peer("librosa", run, 1, 2e-2 if "flat" in name else 1e-3)
        )
    yield _row(
        "yin",
        lambda x: dsp.yin(x, RATE, fmin=65, fmax=1000),
        Peer("librosa", lambda: librosa.yin(x, fmin=65, fmax=1000), 1, 1e-2),
    )
    yield _row(
        "trim",
        lambda x: dsp.trim(x, top_db=20, return_index=True)[::-1],
        Peer("librosa", lambda: [librosa.effects.trim(clip, top_db=20) for clip in x], 1, np.inf),
    )


def _magnitudes(y: np.ndarray) -> np.ndarray:
    """The peers' float32 phases drift, so only their spectrograms can be compared."""
    return abs(y if y.dtype.kind == "c" else librosa.stft(y))[..., :-4]


def time_and_pitch() -> Iterator[Row]:
    """torchaudio's `pitch_shift` is left out: for most intervals its filter takes gigabytes."""
    x, close = clips(), (0.05, _magnitudes)
    X = librosa.stft(x)
    advance = np.linspace(0, np.pi * 512, 1025, dtype=np.float32)[:, None]
    yield _row(
        "phase_vocoder",
        lambda X: dsp.phase_vocoder(X, 1.25),
        Peer("librosa", lambda: librosa.phase_vocoder(X, rate=1.25), 1, *close),
        torch_peer(
            "torchaudio",
            lambda t, a: lambda X: a.functional.phase_vocoder(X, 1.25, t.tensor(advance)),
            X,
            1,
            *close,
        ),
        x=X,
    )
    stretch = Peer("librosa", lambda: librosa.effects.time_stretch(x, rate=1.25), 1, *close)
    yield _row("time_stretch", lambda x: dsp.time_stretch(x, 1.25), stretch)
    shift = Peer("librosa", lambda: librosa.effects.pitch_shift(x, sr=RATE, n_steps=2), 3, *close)
    yield _row("pitch_shift", lambda x: dsp.pitch_shift(x, RATE, 2), shift)
    traced = jitted(lambda x, n: dsp.pitch_shift(x, RATE, n, bounds=(-2, 2)), x, np.full(8, 2.0))
    yield compare("`pitch_shift` by traced steps, 8 x 10 s", x, traced, shift)
    faster = Peer("soxr HQ", lambda: np.stack([soxr.resample(clip, 9, 8) for clip in x]), 1, 1e-3)
    yield _row("speed", lambda x: dsp.speed(x, 1.125), faster)
    traced = jitted(lambda x, f: dsp.speed(x, f, bounds=(1.125, 1.25)).data, x, np.full(8, 1.125))
    yield compare("`speed` by traced factors, 8 x 10 s", x, traced, faster)


def augmentation() -> Iterator[Row]:
    """The peers are the usual few lines of NumPy and scipy. Draws differ, so results do too."""
    x, rng, key, augment = clips(), np.random.default_rng(0), jax.random.key(0), dsp.augment
    S = np.asarray(dsp.melspectrogram(x, RATE))

    def noisy() -> np.ndarray:
        hiss = rng.standard_normal(x.shape, np.float32)
        scale = np.sqrt((x * x).sum(-1) / (hiss * hiss).sum(-1) * rng.random(8, np.float32))
        return x + scale[:, None] * hiss

    def reverberant() -> np.ndarray:
        times = np.arange(0.8 * RATE, dtype=np.float32) / RATE
        decay = np.exp(-6.9 * times / (0.2 + 0.6 * rng.random((8, 1), np.float32)))
        h = decay * rng.standard_normal(decay.shape, np.float32)
        return scipy.signal.oaconvolve(x, h, axes=-1)[:, : x.shape[-1]]

    sos = dsp.design.peaking(RATE, np.geomspace(100, 5000, 5), 3.0).sos[:, 0].astype(np.float32)

    def masked() -> np.ndarray:
        y = S.copy()
        for clip in y:
            mean = clip.mean()
            for bin_, frame in rng.integers(0, (100, 340), (2, 2)):
                clip[bin_ : bin_ + 14] = clip[:, frame : frame + 43] = mean
        return y

    pairs: dict[str, tuple[Any, ...]] = {
        "gain": (x, {}, "NumPy", lambda: x * 10 ** rng.random((8, 1), np.float32)),
        "add_noise": (x, {}, "NumPy", noisy),
        "reverb": (x, {"sample_rate": RATE}, "scipy", reverberant),
        "equalize": (
            x,
            {"sample_rate": RATE},
            "scipy",
            lambda: [scipy.signal.sosfilt(sos, c) for c in x],
        ),
        "spec_augment": (S, {}, "NumPy", masked),
    }
    for name, (data, options, peer, theirs) in pairs.items():
        ours = jitted(functools.partial(getattr(augment, name), **options), key, data)
        yield compare(f"`augment.{name}`, 8 x 10 s", data, ours, Peer(peer, theirs, 1, np.inf))


BENCHMARKS = [loudness, features, time_and_pitch, augmentation]
