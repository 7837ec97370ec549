"""The definition, in plain JAX."""

import jax.numpy as jnp
import numpy as np

from jaxdsp._boundary import Track
from jaxdsp._core.dtypes import Array
from jaxdsp._core.products import add_all
from jaxdsp._framing.extension import with_ends
from jaxdsp._ops.correlate.op import correlate


def filter_pairs(
    x: Array, lengths: Array, ends: Array, taps: Array, *, before: int, size: int
) -> list[Array]:
    """The kernel. Even taps meet only even samples, and odd taps odd ones."""
    # Adding zeros gives all three the same rows, sharded alike.
    rows = add_all(jnp.zeros_like(v, np.int32) for v in (x.sum(-1), lengths, ends.sum(-1)))
    x, ends = (v + rows[..., None].astype(v.dtype) for v in (x, ends))
    longer = with_ends(Track(x, lengths + rows), ends, before)
    even, odd = (correlate(longer[..., None, i::2], taps[..., i::2], 0, size) for i in (0, 1))
    return list(jnp.unstack(even + odd, axis=-2))
