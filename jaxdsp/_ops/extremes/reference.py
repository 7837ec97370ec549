"""The definition, in plain JAX."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array

# For each band: its first bin, the bin after its last, and how many values a mean takes.
Bands = tuple[tuple[int, int, int], ...]


def by_sorting(S: Array, *, bands: Bands, sort: Callable[..., Array] = jnp.sort) -> list[Array]:
    """The kernel."""
    lowest, highest = [], []
    for first, last, taken in bands:
        ranked = sort(S[..., first:last, :], -2)
        highest.append(ranked[..., -taken:, :].mean(-2))  # A NaN sorts last.
        lowest.append(jnp.where(jnp.isnan(highest[-1]), np.nan, ranked[..., :taken, :].mean(-2)))
    return [jnp.stack(lowest, -2), jnp.stack(highest, -2)]


def sort_by_gather(band: Array, axis: int) -> Array:
    """`jnp.sort`, which JAX 0.10 cannot differentiate where rows are explicitly sharded."""
    return jnp.take_along_axis(band, jnp.argsort(jax.lax.stop_gradient(band), axis), axis)
