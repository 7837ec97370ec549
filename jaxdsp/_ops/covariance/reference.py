"""The definition, in plain JAX."""

import jax.numpy as jnp

from jaxdsp._core.dtypes import Array, complex_of, to_double
from jaxdsp._core.products import matmul
from jaxdsp._ops.solve.op import Parts


def by_bins(X: Array) -> Parts:
    """Spectra `(..., mics, bins, frames)`, as `(..., bins, mics, frames)` in double precision."""
    return to_double(X.real).swapaxes(-2, -3), to_double(X.imag).swapaxes(-2, -3)


def moments(a: Parts, b: Parts, weights: Array) -> Parts:
    """a diag(weights) b^H, for `(..., rows, frames)` and weights `(..., frames)`."""
    (rows, columns), weighted = (v[0].shape[-2] for v in (a, b)), jnp.concatenate(a, -2)
    products = matmul(weighted * weights[..., None, :], jnp.concatenate(b, -2).swapaxes(-1, -2))
    of_real, of_imag = products[..., :rows, :], products[..., rows:, :]
    return (
        of_real[..., :columns] + of_imag[..., columns:],
        of_imag[..., :columns] - of_real[..., columns:],
    )


def weighted_products(X: Array, weights: Array) -> list[Array]:
    """The kernel."""
    spectra = by_bins(X)
    parts = moments(spectra, spectra, to_double(weights))
    return [complex_of(*(part.astype(weights.dtype) for part in parts))]
