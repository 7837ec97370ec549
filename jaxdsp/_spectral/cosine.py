"""Cosine transforms, as Fourier transforms of about twice the length (Makhoul, 1980)."""

from typing import Literal

import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array, complex_dtype
from jaxdsp._core.slicing import resized
from jaxdsp._kernels.fft import transform

Norm = Literal["backward", "ortho", "forward", None]


def cosine_transform(x: Array, kind: int, ortho: bool) -> Array:
    """scipy's unscaled DCT of type `kind`; `ortho` reweights end terms to make it orthogonal."""
    n = x.shape[-1]
    k = np.arange(n)
    ends = np.where(ortho & ((k == 0) | ((k == n - 1) & (kind == 1))), 2**0.5, 1).astype(x.dtype)

    def turn(steps: np.ndarray) -> np.ndarray:
        return np.exp(-1j * np.pi * steps / (2 * n)).astype(complex_dtype(x.dtype))

    if kind == 1:
        mirrored = jnp.concatenate([x * ends, x[..., -2:0:-1]], axis=-1)
        return transform(mirrored, "rfft", 2 * n - 2).real / ends
    if kind == 2:
        return (transform(resized(x, 2 * n), "rfft", 2 * n, 2)[..., :n] * turn(k)).real / ends
    if kind == 3:
        return transform(resized(x * ends * turn(-k), n + 1), "irfft", 2 * n)[..., :n]
    return (transform(resized(x * turn(k), 2 * n), "fft", 2 * n, 2)[..., :n] * turn(k + 0.5)).real
