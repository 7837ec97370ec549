"""Log-mel features: speed, memory and unseen lengths."""

import functools
from collections.abc import Iterator
from typing import Any

import jax
import librosa
import numpy as np

import jaxdsp as dsp
from benchmarks import plain_jax
from benchmarks.harness import (
    Peer,
    Row,
    check_agreement,
    compare,
    noise,
    seconds,
    sized_row,
    timed_row,
)

SPEECH: dict[str, Any] = {"rate": 16000, "n_fft": 400, "hop": 160, "n_mels": 80}
MUSIC = {"rate": 44100, "n_fft": 2048, "hop": 512, "n_mels": 128}


def log_mel(x: Any, rate: int, n_fft: int, hop: int, n_mels: int) -> Any:
    """Mel power in dB."""
    return dsp.power_to_db(dsp.melspectrogram(x, rate, n_fft, hop, n_mels=n_mels), top_db=None)


def _librosa(x: np.ndarray, rate: int, n_fft: int, hop: int, n_mels: int) -> np.ndarray:
    mel = librosa.feature.melspectrogram(y=x, sr=rate, n_fft=n_fft, hop_length=hop, n_mels=n_mels)
    return librosa.power_to_db(mel, top_db=None)


def _log_mel_rows(
    clips: int, length: int, options: dict[str, Any], *targets: float
) -> Iterator[Row]:
    x = noise(clips, length * options["rate"])
    on_device = jax.device_put(x)
    ours, plain = (jax.jit(functools.partial(f, **options)) for f in (log_mel, plain_jax.log_mel))
    yield from compare(
        "log-mel {n_fft}/{hop}/{n_mels}, ".format(**options) + f"{clips} x {length} s",
        lambda: ours(on_device),
        Peer("plain JAX", lambda: plain(on_device), targets[0]),
        Peer("librosa", lambda: _librosa(x, **options), targets[1]),
    )


def warm_log_mel() -> Iterator[Row]:
    """Jitted, on arrays that are already on the device."""
    yield from _log_mel_rows(16, 30, SPEECH, 6, 12)
    yield from _log_mel_rows(1, 30, SPEECH, 3, 0)
    yield from _log_mel_rows(8, 10, MUSIC, 5, 0)


def unseen_lengths() -> Iterator[Row]:
    """One clip a call, NumPy in and out, compiling included."""
    ours = dsp.bucketed(functools.partial(log_mel, **SPEECH))
    plain = jax.jit(functools.partial(plain_jax.log_mel, **SPEECH))
    x, totals = noise(640000), np.zeros(2)
    with dsp.count_compilations() as compilations:
        for n in np.random.default_rng(0).choice(range(16000, 640001), 200, replace=False):
            mine, theirs = functools.partial(ours, x[:n]), functools.partial(plain, x[:n])
            totals += seconds(mine), seconds(theirs)
            check_agreement("unseen lengths", mine(), Peer("plain JAX", theirs, 10))
    work = f"log-mel of 200 unseen lengths ({compilations.count - 200} compilations)"
    yield timed_row(work, totals[0], "plain JAX", totals[1], 10)


def log_mel_memory() -> Iterator[Row]:
    """XLA's temporaries and output. The kernel's own scratch is tens of kilobytes a thread."""
    for name, fn in (
        ("log-mel", functools.partial(log_mel, **SPEECH)),
        ("whisper", dsp.presets.whisper),
    ):
        usage: Any = jax.jit(fn).lower(noise(16, 480000)).compile().memory_analysis()
        output = usage.output_size_in_bytes
        work = f"memory of {name}, 16 x 30 s, beyond its input"
        yield sized_row(work, usage.temp_size_in_bytes + output, "its output", output, 1 / 2.5)


BENCHMARKS = [warm_log_mel, unseen_lengths, log_mel_memory]
