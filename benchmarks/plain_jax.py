"""What a careful user would write in JAX alone."""

import jax
import jax.numpy as jnp
import librosa
import numpy as np
import scipy.signal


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
    filters = librosa.filters.mel(sr=rate, n_fft=n_fft, n_mels=n_mels)
    mel = (spectrum.real**2 + spectrum.imag**2) @ filters.T
    return 10 * jnp.log10(jnp.maximum(mel, 1e-10)).swapaxes(-1, -2)
