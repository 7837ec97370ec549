"""Synthesises recordings of mixed lengths, rates and formats."""

from pathlib import Path

import numpy as np

from jaxdsp import io
from jaxdsp._core.lazy import scipy

_RATES = (16000, 22050, 44100, 48000)
_SUFFIXES = ("wav", "flac", "ogg", "mp3", "flac")
_CLIPS_OF_EACH = 8


def synthesise(folder: Path) -> None:
    """Writes whichever of the demo's clips are missing. They are the same on every run."""
    for kind, make in enumerate((_melody, _sweep, _vowels)):
        for take in range(_CLIPS_OF_EACH):
            number = kind * _CLIPS_OF_EACH + take
            rng, rate = np.random.default_rng(number), _RATES[number % len(_RATES)]
            name = f"{take}-{rate}Hz.{_SUFFIXES[number % len(_SUFFIXES)]}"
            path = folder / make.__name__.lstrip("_") / name
            if not path.exists():
                t = np.arange(int(rng.uniform(1, 14) * rate)) / rate
                x = make(t, rate, rng)
                x = 0.5 * x / np.abs(x).max() + 3e-4 * rng.standard_normal((1 + take % 2, len(t)))
                path.parent.mkdir(parents=True, exist_ok=True)
                io.save(path, x.astype(np.float32), rate)


def _melody(t: np.ndarray, rate: int, rng: np.random.Generator) -> np.ndarray:
    """Plucked notes of a pentatonic scale."""
    note, age = np.divmod(t, 0.4)
    pitch = 220 * 2 ** (rng.choice([0, 3, 5, 7, 10, 12, 15], int(note[-1]) + 1) / 12)
    phase = 2 * np.pi * pitch[note.astype(int)] * age
    return sum((np.sin(k * phase) * np.exp(-(6 + 2 * k) * age) / k for k in range(1, 9)), 0 * t)


def _sweep(t: np.ndarray, rate: int, rng: np.random.Generator) -> np.ndarray:
    """A tone that rises to the clip's own Nyquist frequency, where aliasing would show."""
    return scipy.signal.chirp(t, rng.uniform(30, 100), t[-1], 0.49 * rate, "logarithmic")


def _vowels(t: np.ndarray, rate: int, rng: np.random.Generator) -> np.ndarray:
    """A voice whose pitch wavers and whose two formants glide."""
    pitch = rng.uniform(110, 220) * (1 + 0.15 * np.sin(2 * np.pi * 0.7 * t))
    phase = 2 * np.pi * np.cumsum(pitch) / rate
    formants = 550 + 250 * np.sin(2 * np.pi * 1.1 * t), 1700 + 600 * np.cos(2 * np.pi * 0.6 * t)
    x = np.zeros_like(t)
    for k in range(1, 24):
        x += np.sin(k * phase) * sum(1 / (1 + ((k * pitch - f) / 90) ** 2) for f in formants)
    return x * np.maximum(np.sin(2 * np.pi * 1.3 * t) + 0.6, 0)
