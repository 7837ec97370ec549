"""The definition, in plain JAX."""

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array


def by_bisection(heights: Array, slots: Array, count: int) -> Array:
    """How many of the upper half of each row's positive `heights` lie in each of `count` slots."""
    tally = jnp.vectorize(lambda s, w: jnp.bincount(s, w, length=count), signature="(n),(n)->(k)")
    chosen = heights.astype(np.float32) >= _upper_median(heights)
    return tally(slots.astype(np.int32), chosen.astype(np.int32))


def _upper_median(values: Array) -> Array:
    """The median of the positive values. Bisecting their bits is quicker than a sort."""
    bits = jax.lax.bitcast_convert_type(values.astype(np.float32), np.int32)
    wanted = ((bits > 0).sum(-1, keepdims=True) + 1) // 2

    def try_bit(found: jax.Array, bit: Array) -> tuple[jax.Array, None]:
        enough = (bits >= found + bit).sum(-1, keepdims=True) >= wanted
        return jnp.where(enough, found + bit, found), None

    start = jnp.zeros_like(wanted, np.int32)
    found, _ = jax.lax.scan(try_bit, start, 2 ** np.arange(30, -1, -1, dtype=np.int32))
    return jax.lax.bitcast_convert_type(found, np.float32)
