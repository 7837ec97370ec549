"""The definition, in plain JAX."""

import jax.numpy as jnp
import numpy as np
from jax.extend.random import threefry_prng_impl

from jaxdsp._core.dtypes import Array


def hash_counters(keys: Array, *, first: int, count: int | None, words: int) -> list[Array]:
    """The kernel."""

    def hashes(key: Array) -> Array:
        if count is None:
            return threefry_prng_impl.fold_in(key, np.uint32(first))[None]
        if words == 2:
            return threefry_prng_impl.split(key, (count,))
        return threefry_prng_impl.random_bits(key, 32, (count,))[:, None]

    return [jnp.vectorize(hashes, signature="(k)->(n,w)")(keys)]
