"""What a careful user would write in JAX alone: references for `jaxdsp check`, and its peers."""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.lazy import scipy
from jaxdsp._spectral.mel import mel_filters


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


def whisper(x: jax.Array) -> jax.Array:
    """Whisper's features, shape `(..., 80, frames)`."""
    window = scipy.signal.get_window("hann", 400).astype(x.dtype)
    spectrum = stft(x, 400, 160, window, "reflect")[..., :-1, :]
    filters = mel_filters(16000, 400, n_mels=80)
    levels = jnp.log10(jnp.maximum((spectrum.real**2 + spectrum.imag**2) @ filters.T, 1e-10))
    floor = levels.max((-2, -1), keepdims=True) - 8
    return (jnp.maximum(levels, floor).swapaxes(-1, -2) + 4) / 4


def sosfilt(sos: jax.Array | np.ndarray, x: jax.Array) -> jax.Array:
    """The transposed direct form over `(batch, samples)`, one sample a step."""

    def step(states: list[Any], u: jax.Array) -> tuple[list[Any], jax.Array]:
        following = []
        for (b0, b1, b2, _, a1, a2), (z1, z2) in zip(rows, states, strict=True):
            y = b0 * u + z1
            following.append((b1 * u - a1 * y + z2, b2 * u - a2 * y))
            u = y
        return following, u

    rows = [tuple((row / row[3]).astype(x.dtype)) for row in sos]
    return jax.lax.scan(step, [(jnp.zeros(len(x), x.dtype),) * 2] * len(sos), x.T)[1].T


def envelope(x: jax.Array, attack: float, release: float) -> jax.Array:
    """A follower over `(batch, samples)`, with time constants in samples."""

    def step(y: jax.Array, level: jax.Array) -> tuple[jax.Array, jax.Array]:
        y = level + jnp.where(level > y, math.exp(-1 / attack), math.exp(-1 / release)) * (
            y - level
        )
        return y, y

    return jax.lax.scan(step, jnp.zeros(len(x), x.dtype), abs(x).T)[1].T


def linear_recurrence(a: jax.Array, x: jax.Array) -> jax.Array:
    """y[n] = a[n] y[n - 1] + x[n]."""

    def compose(early: Any, late: Any) -> tuple[jax.Array, jax.Array]:
        return late[0] * early[0], late[0] * early[1] + late[1]

    return jax.lax.associative_scan(compose, (a, x), axis=x.ndim - 1)[1]


def svf(x: jax.Array, cutoff: jax.Array, Q: float) -> jax.Array:
    """The trapezoidal state-variable low-pass over `(batch, samples)`, in cycles per sample."""

    def step(state: Any, now: Any) -> tuple[Any, jax.Array]:
        (first, second), (u, g) = state, now
        band = (first + g * (u - second)) / (1 + g * (g + 1 / Q))
        low = second + g * band
        return (2 * band - first, 2 * low - second), low

    rest = jnp.zeros(len(x), x.dtype)
    return jax.lax.scan(step, (rest, rest), (x.T, jnp.tan(np.pi * cutoff).T))[1].T


def decimate(x: jax.Array, taps: np.ndarray, factor: int) -> jax.Array:
    """Every `factor`-th output of a centred, symmetric filter over `(batch, samples)`."""
    weights, margins = jnp.asarray(taps, x.dtype)[None, None], [(len(taps) // 2,) * 2]
    y = jax.lax.conv_general_dilated(x[:, None], weights, (factor,), margins)
    return y[:, 0]
