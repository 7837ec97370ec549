"""The form for a TPU, which has a matrix unit and no fast FFT."""

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._core.products import xla_convolution
from jaxdsp._ops.stft.reference import spectra_by_fft
from jaxdsp._ops.stft.transform import Analysis

# The matrix of a DFT grows with the square of its length.
_LONGEST_DFT = 4096


def spectra_by_convolution(
    samples: Array, valid: Array | None, window: Array, analysis: Analysis, count: int
) -> tuple[Array, Array | None]:
    """`spectra_by_fft`, as one strided convolution with the windowed DFT matrix."""
    size, n = analysis.framing.size, analysis.n_fft
    edits_frames = analysis.remove_mean or analysis.energy or analysis.preemphasis
    if edits_frames or window.size != size or n > _LONGEST_DFT:
        return spectra_by_fft(samples, valid, window, analysis, count)
    bins = n // 2 + 1
    turns = (jnp.arange(bins)[:, None] * jnp.arange(size) + n // 2) % n - n // 2
    angles = turns.astype(samples.dtype) * (-2 * np.pi / n)
    basis = jnp.concatenate([jnp.cos(angles), jnp.sin(angles)]) * window.reshape(size)
    y = xla_convolution(
        samples.reshape(-1, 1, samples.shape[-1]), basis[:, None], analysis.framing.hop
    )
    y = y.reshape(*samples.shape[:-1], 2 * bins, count)
    y = y if valid is None else jnp.where(valid, y, 0)
    return jax.lax.complex(y[..., :bins, :], y[..., bins:, :]), None
