"""The definition, in plain JAX."""

import jax
import jax.numpy as jnp

from jaxdsp._core.dtypes import Array
from jaxdsp._core.products import matmul


def descend(start: Array, b: Array, A: Array, steps: Array, *, rounds: int) -> list[Array]:
    """The kernel."""

    def positive(x: Array) -> Array:
        return jnp.where(x <= 0, 0, x)

    def advance(points: tuple[Array, Array], momentum: Array) -> tuple[tuple[Array, Array], None]:
        before, z = points
        x = positive(z + steps[..., None] * matmul(A.mT, b - matmul(A, z)))
        return (x, x + momentum * (x - before)), None

    numbers, start = jnp.arange(rounds, dtype=b.dtype), positive(start)
    return [jax.lax.scan(advance, (start, start), numbers / (numbers + 3))[0][0]]
