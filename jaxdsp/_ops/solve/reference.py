"""The definition, in plain JAX."""

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array, to_double
from jaxdsp._core.products import trace


def with_loading(a: Array, loading: float) -> Array:
    """Adds a share of each matrix's trace to its diagonal."""
    return a + loading * trace(a) * np.eye(a.shape[-1], dtype=a.dtype) if loading else a


def by_elimination(a: Array, b: Array, *, loading: float, roundings: int = 512) -> list[Array]:
    """The kernel, by Gauss and Jordan's elimination.

    An unknown is dependent if its pivot has fallen to so many roundings of its diagonal entry.
    """
    batch, size = jax.lax.broadcast_shapes(a.shape[:-2], b.shape[:-2]), a.shape[-1]
    parts = with_loading(to_double(a), loading), to_double(b)
    system = jnp.concatenate([jnp.broadcast_to(v, batch + v.shape[-2:]) for v in parts], -1)
    diagonal = (system[..., :size] * np.eye(size)).sum(-1, keepdims=True)
    least = roundings * np.finfo(np.float64).eps * abs(diagonal)

    def eliminate(system: jax.Array, k: jax.Array) -> tuple[jax.Array, None]:
        row = jax.lax.dynamic_index_in_dim(system, k, -2)
        pivot = jax.lax.dynamic_index_in_dim(row, k, -1)
        row *= jnp.where(abs(pivot) <= jax.lax.dynamic_index_in_dim(least, k, -2), 0, 1 / pivot)
        others = system - jax.lax.dynamic_index_in_dim(system, k, -1) * row
        return jnp.where(jnp.arange(size)[:, None] == k, row, others), None

    return [jax.lax.scan(eliminate, system, jnp.arange(size))[0][..., size:].astype(b.dtype)]
