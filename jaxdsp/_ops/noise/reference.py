"""The definition, in plain JAX."""

import jax
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._ops.threefry.op import stream


def normal_rows(
    key: Array, *, number: int | None, rows: int, size: int, dtype: np.dtype
) -> jax.Array:
    """Shape `(rows, size)`, with a key of its own for each row."""
    keys = jax.random.split(stream(key, number), rows)
    return jax.vmap(lambda k: jax.random.normal(k, (size,), dtype))(keys)
