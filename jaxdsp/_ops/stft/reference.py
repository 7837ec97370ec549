"""The definition, in plain JAX."""

import functools
from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
import numpy as np

from jaxdsp._boundary import Track
from jaxdsp._core.dtypes import Array
from jaxdsp._core.products import matmul
from jaxdsp._core.safe_math import magnitude_power
from jaxdsp._core.slicing import resize_time
from jaxdsp._framing.framing import cut_frames
from jaxdsp._ops.fft.op import dft
from jaxdsp._ops.stft.transform import Analysis


def transform_with(
    spectra_of: Callable[..., tuple[Array, Array | None]],
    x: Array,
    lengths: Array,
    counts: Array,
    window: Array,
    filters: Array | None = None,
    *,
    analysis: Analysis,
    whole: bool,
) -> list[Array]:
    """The kernel, from a function that gives the complex spectra of a run of frames."""

    def block(samples: Array, first: Any, count: int) -> Array:
        valid = None if whole else first + jnp.arange(count) < counts[..., None, None]
        y, energy = spectra_of(samples, valid, window, analysis, count)
        if analysis.power is not None:
            epsilon: Any = analysis.epsilon or None
            if epsilon and valid is not None:
                epsilon = valid * np.asarray(epsilon, x.dtype)
            y = magnitude_power(y, analysis.power, epsilon)
        if filters is not None:
            y = matmul(filters, y)
        if energy is not None:
            y = jnp.concatenate([y, jnp.broadcast_to(energy, (*y.shape[:-2], 1, count))], axis=-2)
        return y

    return [analysis.framing.map_blocks(Track(x, None if whole else lengths), block)]


def spectra_by_fft(
    samples: Array, valid: Array | None, window: Array, analysis: Analysis, count: int
) -> tuple[Array, Array | None]:
    """The spectra, `(..., bins, count)`, and each frame's energy if it is wanted."""
    frames = cut_frames(samples, analysis.framing.size, analysis.framing.hop, count)
    if valid is not None:
        frames = jnp.where(valid.swapaxes(-1, -2), frames, 0)
    if analysis.remove_mean:
        frames -= frames.mean(-1, keepdims=True)
    energy = (frames**2).sum(-1)[..., None, :] if analysis.energy else None
    if analysis.preemphasis:
        frames -= analysis.preemphasis * jnp.concatenate([frames[..., :1], frames[..., :-1]], -1)
    frames = resize_time(frames * window[..., None, :], analysis.n_fft)
    return dft(frames, "rfft", analysis.n_fft).swapaxes(-1, -2), energy


by_fft = functools.partial(transform_with, spectra_by_fft)
