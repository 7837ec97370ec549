"""The definition, in plain JAX."""

import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array, real_dtype


def by_jax(x: Array, *, kind: str, n: int, scale: float) -> list[Array]:
    """The kernel, by `jax.numpy.fft`."""
    if kind == "irfft":
        # Accelerators disagree on what an imaginary part at 0 Hz or Nyquist means.
        x = jnp.where(bin_multiplicity(n, x.dtype) == 1, x.real, x)
    factor = scale * n if kind.startswith("i") else scale
    y = getattr(jnp.fft, kind)(x, n)
    return [y if factor == 1 else y * factor]


def bin_multiplicity(n: int, dtype: np.dtype) -> np.ndarray:
    """How often each bin of a one-sided spectrum occurs in the full spectrum."""
    counts = np.ones(n // 2 + 1, real_dtype(dtype))
    counts[1 : (n + 1) // 2] = 2
    return counts
