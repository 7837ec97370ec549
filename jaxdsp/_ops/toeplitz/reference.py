"""The definition, in plain JAX."""

import jax
import jax.numpy as jnp

from jaxdsp._core.dtypes import Array, to_double
from jaxdsp._core.slicing import resize_time, shift_time
from jaxdsp._framing.blocks import slice_time


def by_levinson(r: Array, b: Array) -> list[Array]:
    """The kernel. If rounding leaves no prediction error, the later unknowns are zero."""
    dtype, size = b.dtype, b.shape[-1]
    r, b = jnp.broadcast_arrays(to_double(r), to_double(b))
    lags = resize_time(r[..., ::-1], 2 * size)

    def add_unknown(carry: tuple[Array, ...], m: Array) -> tuple[tuple[Array, ...], None]:
        # The predictor and its mirror image have order m, and x solves the first m equations.
        x, forward, backward, error = carry
        inverse = jnp.where(error <= 0, 0, 1 / error)
        equation, following = (slice_time(lags, size - 1 - m - ahead, size) for ahead in (0, 1))
        x += (slice_time(b, m, 1) - (equation * x).sum(-1, keepdims=True)) * inverse * backward
        k = -(following * forward).sum(-1, keepdims=True) * inverse
        backward = shift_time(backward, 1)
        return (x, forward + k * backward, backward + k * forward, error * (1 - k * k)), None

    one = resize_time(jnp.ones_like(r[..., :1]), size)
    start: tuple[Array, ...] = jnp.zeros_like(b), one, one, r[..., :1]
    return [jax.lax.scan(add_unknown, start, jnp.arange(size))[0][0].astype(dtype)]
