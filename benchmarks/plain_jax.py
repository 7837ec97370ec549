"""What a careful user would write in JAX alone."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import scipy.signal

import jaxdsp as dsp


def stft(
    x: jax.Array, n_fft: int, hop: int, window: np.ndarray, mode: str = "constant"
) -> jax.Array:
    """Centred frames cut by slices, which beats a gather; shape `(..., frames, bins)`."""
    frames, pieces = x.shape[-1] // hop + 1, -(-n_fft // hop)
    leading = [(0, 0)] * (x.ndim - 1)
    x = jnp.pad(x, [*leading, (n_fft // 2, n_fft // 2)], mode)
    size = (frames + pieces - 1) * hop
    x = jnp.pad(x, [*leading, (0, max(size - x.shape[-1], 0))])[..., :size]
    hops = x.reshape(*x.shape[:-1], -1, hop)
    parts = [hops[..., i : i + frames, : n_fft - i * hop] for i in range(pieces)]
    return jnp.fft.rfft(jnp.concatenate(parts, axis=-1) * window)


def log_mel(x: jax.Array, rate: int, n_fft: int, hop: int, n_mels: int) -> jax.Array:
    """Mel power in dB, shape `(..., n_mels, frames)`."""
    spectrum = stft(x, n_fft, hop, scipy.signal.get_window("hann", n_fft).astype(np.float32))
    filters = dsp.mel_filters(rate, n_fft, n_mels=n_mels)
    mel = (spectrum.real**2 + spectrum.imag**2) @ filters.T
    return 10 * jnp.log10(jnp.maximum(mel, 1e-10)).swapaxes(-1, -2)


def whisper(x: jax.Array) -> jax.Array:
    """Whisper's features, shape `(..., 80, frames)`."""
    window = scipy.signal.get_window("hann", 400).astype(np.float32)
    spectrum = stft(x, 400, 160, window, "reflect")[..., :-1, :]
    filters = dsp.mel_filters(16000, 400, n_mels=80)
    levels = jnp.log10(jnp.maximum((spectrum.real**2 + spectrum.imag**2) @ filters.T, 1e-10))
    floor = levels.max((-2, -1), keepdims=True) - 8
    return (jnp.maximum(levels, floor).swapaxes(-1, -2) + 4) / 4


def multi_resolution_stft(x: jax.Array, y: jax.Array) -> jax.Array:
    """Spectral convergence plus log distance, for each example."""
    total = jnp.zeros(len(x))
    for n_fft, hop, width in ((1024, 120, 600), (2048, 240, 1200), (512, 50, 240)):
        window = np.pad(scipy.signal.get_window("hann", width), (n_fft - width) // 2)
        spectra = (stft(v, n_fft, hop, window.astype(np.float32), "reflect") for v in (x, y))
        a, b = (jnp.sqrt(jnp.maximum(s.real**2 + s.imag**2, 1e-8)) for s in spectra)
        total += jnp.sqrt(((a - b) ** 2).sum((1, 2)) / (b**2).sum((1, 2)))
        total += abs(jnp.log(a / b)).mean((1, 2))
    return total / 3


def sosfilt(sos: jax.Array | np.ndarray, x: jax.Array) -> jax.Array:
    """The transposed direct form over `(batch, samples)`, one sample a step."""

    def step(states: list[Any], u: jax.Array) -> tuple[list[Any], jax.Array]:
        following = []
        for (b0, b1, b2, _, a1, a2), (z1, z2) in zip(rows, states, strict=True):
            y = b0 * u + z1
            following.append((b1 * u - a1 * y + z2, b2 * u - a2 * y))
            u = y
        return following, u

    rows = [tuple(row / row[3]) for row in sos]
    return jax.lax.scan(step, [(jnp.zeros(len(x)),) * 2] * len(sos), x.T)[1].T


def allpole(a: jax.Array, x: jax.Array) -> jax.Array:
    """A time-varying all-pole filter over `(batch, samples)`, one sample a step."""

    def step(recent: jax.Array, now: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
        y = now[1] - (now[0] * recent).sum(0)
        return jnp.concatenate([y[None], recent[:-1]]), y

    return jax.lax.scan(step, jnp.zeros(a.shape[1::-1]), (a.T, x.T))[1].T


def envelope(x: jax.Array, attack: float, release: float) -> jax.Array:
    """A follower over `(batch, samples)`, with time constants in samples."""

    def step(y: jax.Array, level: jax.Array) -> tuple[jax.Array, jax.Array]:
        y = level + jnp.where(level > y, np.exp(-1 / attack), np.exp(-1 / release)) * (y - level)
        return y, y

    return jax.lax.scan(step, jnp.zeros(len(x)), abs(x).T)[1].T
