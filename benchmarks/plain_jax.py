"""What a careful user would write in JAX alone."""

import jax
import jax.numpy as jnp
import numpy as np
import scipy.signal

import jaxdsp as dsp
from jaxdsp._cli.plain_jax import envelope, sosfilt, stft, whisper

__all__ = ["allpole", "envelope", "log_mel", "multi_resolution_stft", "sosfilt", "stft", "whisper"]


def log_mel(x: jax.Array, rate: int, n_fft: int, hop: int, n_mels: int) -> jax.Array:
    """Mel power in dB, shape `(..., n_mels, frames)`."""
    spectrum = stft(x, n_fft, hop, scipy.signal.get_window("hann", n_fft).astype(np.float32))
    filters = dsp.mel_filters(rate, n_fft, n_mels=n_mels)
    mel = (spectrum.real**2 + spectrum.imag**2) @ filters.T
    return 10 * jnp.log10(jnp.maximum(mel, 1e-10)).swapaxes(-1, -2)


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


def allpole(a: jax.Array, x: jax.Array) -> jax.Array:
    """A time-varying all-pole filter over `(batch, samples)`, one sample a step."""

    def step(recent: jax.Array, now: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
        y = now[1] - (now[0] * recent).sum(0)
        return jnp.concatenate([y[None], recent[:-1]]), y

    return jax.lax.scan(step, jnp.zeros(a.shape[1::-1]), (a.T, x.T))[1].T
