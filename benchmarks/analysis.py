"""Loudness, analysis, effects and augmentation, on eight clips of ten seconds at 22050 Hz."""

import dataclasses
import functools
from collections.abc import Callable, Iterator
from typing import Any

import jax
import librosa
import numpy as np
import pyebur128
import pyloudnorm
import scipy.signal
import soxr

import jaxdsp as dsp
from benchmarks.harness import Peer, Row, check_agreement, compare, jitted, noise
from benchmarks.torch_peers import torch_peer
from benchmarks.ways import clip_by_clip, on_batch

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
    return compare(f"`{name}`, 8 x 10 s", jitted(ours, x), *peers)


def by_ebur128(interleaved: np.ndarray, channels: int, rate: int) -> float:
    """The integrated loudness, by libebur128."""
    state = pyebur128.R128State(channels, rate, pyebur128.MeasurementMode.MODE_I)
    state.add_frames(interleaved, len(interleaved) // channels)
    return pyebur128.get_loudness_global(state)


def loudness() -> Iterator[Row]:
    """The meters take one clip at a time."""
    x, meter = clips(), pyloudnorm.Meter(RATE)

    def normalised(clip: np.ndarray) -> np.ndarray:
        return pyloudnorm.normalize.loudness(clip, meter.integrated_loudness(clip), -23)

    def peak(clip: np.ndarray) -> np.ndarray:
        return 20 * np.log10(abs(soxr.resample(clip, 1, 4)).max())

    yield _row(
        "loudness",
        lambda x: dsp.loudness(x[:, None], RATE),
        Peer("pyloudnorm", clip_by_clip(meter.integrated_loudness, x), 3, 5e-3),
        Peer("pyebur128", clip_by_clip(lambda clip: by_ebur128(clip, 1, RATE), x), 2, 5e-3),
        torch_peer("torchaudio", lambda _, a: a.transforms.Loudness(RATE), x[:, None], 3, 5e-3),
    )
    yield _row(
        "normalize_loudness",
        lambda x: dsp.normalize_loudness(x[:, None], RATE)[:, 0],
        Peer("pyloudnorm", clip_by_clip(normalised, x), 1, 1e-2),
    )
    peaks = Peer("soxr", clip_by_clip(peak, x), 1, 1e-2)
    yield _row("true_peak", lambda x: dsp.true_peak(x[:, None], RATE), peaks)


def features() -> Iterator[Row]:
    """librosa is not given the whole batch where it would then pool the clips."""
    x, feature = clips(), librosa.feature
    theirs = {
        "cqt": on_batch(librosa.cqt, x),
        "chroma_stft": clip_by_clip(lambda y: feature.chroma_stft(y=y), x),
        "onset_strength": clip_by_clip(lambda y: librosa.onset.onset_strength(y=y), x),
        "spectral_centroid": on_batch(lambda y: feature.spectral_centroid(y=y), x),
        "spectral_bandwidth": on_batch(lambda y: feature.spectral_bandwidth(y=y), x),
        "spectral_rolloff": on_batch(lambda y: feature.spectral_rolloff(y=y), x),
    }
    for name, ways in theirs.items():
        ours = functools.partial(getattr(dsp, name), sample_rate=RATE)
        yield _row(name, ours, Peer("librosa", ways, 3 if name == "cqt" else 1, 2e-3))
    theirs = {
        "spectral_flatness": on_batch(lambda y: feature.spectral_flatness(y=y), x),
        "rms": on_batch(lambda y: feature.rms(y=y), x),
        "zero_crossing_rate": on_batch(feature.zero_crossing_rate, x),
        "mu_compress": on_batch(librosa.mu_compress, x),
        "mu_expand": on_batch(librosa.mu_expand, x),
        "hpss": clip_by_clip(librosa.effects.hpss, x),
    }
    for name, ways in theirs.items():
        yield _row(
            name, getattr(dsp, name), Peer("librosa", ways, 1, 2e-2 if "flat" in name else 1e-3)
        )
    yield _row(
        "yin",
        lambda x: dsp.yin(x, RATE, fmin=65, fmax=1000),
        Peer("librosa", on_batch(lambda y: librosa.yin(y, fmin=65, fmax=1000), x), 1, 1e-2),
    )
    yield _row(
        "trim",
        lambda x: dsp.trim(x, top_db=20, return_index=True)[::-1],
        Peer("librosa", clip_by_clip(lambda y: librosa.effects.trim(y, top_db=20), x), 1, np.inf),
    )


def _magnitudes(y: np.ndarray) -> np.ndarray:
    """The peers' float32 phases drift, so only their spectrograms can be compared."""
    return abs(y if y.dtype.kind == "c" else librosa.stft(y))[..., :-4]


def _locked_row(
    name: str, ours: Callable[..., Any], arrays: tuple[Any, ...], *peers: Peer | None
) -> Row:
    """Times the default. The peers do not lock phases, so they are checked against ours without."""
    unlocked = jitted(functools.partial(ours, phase_lock=False), *arrays)()
    for peer in filter(None, peers):
        check_agreement(name, unlocked, peer)
    unchecked = (dataclasses.replace(peer, tolerance=np.inf) for peer in filter(None, peers))
    return compare(f"{name}, 8 x 10 s", jitted(ours, *arrays), *unchecked)


def time_and_pitch() -> Iterator[Row]:
    """torchaudio's `pitch_shift` is left out: for most intervals its filter takes gigabytes."""
    x, close = clips(), (0.05, _magnitudes)
    X = librosa.stft(x)
    advance = np.linspace(0, np.pi * 512, 1025, dtype=np.float32)[:, None]
    yield _locked_row(
        "`phase_vocoder`",
        functools.partial(dsp.phase_vocoder, rate=1.25),
        (X,),
        Peer("librosa", on_batch(lambda X: librosa.phase_vocoder(X, rate=1.25), X), 1, *close),
        torch_peer(
            "torchaudio",
            lambda t, a: lambda X: a.functional.phase_vocoder(X, 1.25, t.tensor(advance)),
            X,
            1,
            *close,
        ),
    )
    stretched = on_batch(lambda y: librosa.effects.time_stretch(y, rate=1.25), x)
    stretch = functools.partial(dsp.time_stretch, rate=1.25)
    yield _locked_row("`time_stretch`", stretch, (x,), Peer("librosa", stretched, 1, *close))
    shifted = on_batch(lambda y: librosa.effects.pitch_shift(y, sr=RATE, n_steps=2), x)
    peer = Peer("librosa", shifted, 3, *close)
    yield _locked_row(
        "`pitch_shift`", lambda x, **lock: dsp.pitch_shift(x, RATE, 2, **lock), (x,), peer
    )
    yield _locked_row(
        "`pitch_shift` by traced steps",
        lambda x, n, **lock: dsp.pitch_shift(x, RATE, n, bounds=(-2, 2), **lock),
        (x, np.full(8, 2.0)),
        peer,
    )
    yield _row("speed", lambda x: dsp.speed(x, 1.125), _faster("HQ", 1))


def _faster(quality: str, target: float) -> Peer:
    ways = clip_by_clip(lambda clip: soxr.resample(clip, 9, 8, quality), clips())
    return Peer(f"soxr {quality}", ways, target, 1e-3)


def traced_speed() -> Iterator[Row]:
    """Our filter for traced factors is of medium quality, so soxr's is timed too."""
    x, factors = clips(), np.full(8, 1.125)
    traced = jitted(lambda x, f: dsp.speed(x, f, bounds=(1.125, 1.25)).data, x, factors)
    yield compare("`speed` by traced factors, 8 x 10 s", traced, _faster("HQ", 4), _faster("MQ", 0))


def augmentation() -> Iterator[Row]:
    """The peers are the usual few lines of NumPy and scipy. Draws differ, so results do too."""
    x, rng, key, augment = clips(), np.random.default_rng(0), jax.random.key(0), dsp.augment
    S = np.asarray(dsp.melspectrogram(x, RATE))

    def noisy(clip: np.ndarray) -> np.ndarray:
        hiss = np.random.default_rng().standard_normal(clip.shape, np.float32)
        return clip + np.sqrt(clip @ clip / (hiss @ hiss) * rng.random(dtype=np.float32)) * hiss

    def reverberant(clip: np.ndarray) -> np.ndarray:
        times = np.arange(0.8 * RATE, dtype=np.float32) / RATE
        decay = np.exp(-6.9 * times / (0.2 + 0.6 * rng.random()))
        h = decay * rng.standard_normal(decay.shape, np.float32)
        return scipy.signal.oaconvolve(clip, h)[: len(clip)]

    sos = dsp.design.peaking(RATE, np.geomspace(100, 5000, 5), 3.0).sos[:, 0].astype(np.float32)

    def masked(clip: np.ndarray) -> np.ndarray:
        y, mean = clip.copy(), clip.mean()
        for bin_, frame in rng.integers(0, (100, 340), (2, 2)):
            y[bin_ : bin_ + 14] = y[:, frame : frame + 43] = mean
        return y

    pairs: dict[str, tuple[Any, ...]] = {
        "gain": (x, {}, "NumPy", lambda clip: clip * 10 ** rng.random()),
        "add_noise": (x, {}, "NumPy", noisy),
        "reverb": (x, {"sample_rate": RATE}, "scipy", reverberant),
        "equalize": (x, {"sample_rate": RATE}, "scipy", lambda c: scipy.signal.sosfilt(sos, c)),
        "spec_augment": (S, {}, "NumPy", masked),
    }
    for name, (data, options, peer, theirs) in pairs.items():
        ours = jitted(functools.partial(getattr(augment, name), **options), key, data)
        yield compare(
            f"`augment.{name}`, 8 x 10 s", ours, Peer(peer, clip_by_clip(theirs, data), 1, np.inf)
        )
