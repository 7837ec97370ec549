"""Linear prediction by Burg's method."""

import functools

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array
from jaxdsp._core.track import Signal, Track, delayed


def lpc(x: Signal, *, order: int) -> jax.Array:
    """Linear-prediction coefficients, with the values of `librosa.lpc`. The filter is stable.

    Args:
        x: Shape `(..., samples)`. For coefficients that follow a signal, pass its frames.
        order: From 1 to 4096.

    Returns:
        The denominator `(..., order + 1)`, starting with 1. Silence gives 1, 0, 0, ...

    Example:
        >>> dsp.lpc(jnp.ones(100), order=1)
        Array([ 1., -1.], dtype=float32)
    """
    return _burg(Track.of(x), checks.integer("order", order, 1, 4096))


@functools.partial(jax.jit, static_argnums=1)
def _burg(x: Track, order: int) -> Array:
    def stage(carry: tuple[Array, ...], m: Array) -> tuple[tuple[Array, ...], None]:
        # The prediction errors in both directions, and the polynomials that give them, all pass
        # through the same lattice stage.
        forward, backward, a, mirrored = carry
        valid = x.mask & (jnp.arange(x.size) > m)
        forward, backward = jnp.where(valid, forward, 0), jnp.where(valid, delayed(backward, 1), 0)
        energy = (forward**2 + backward**2).sum(-1, keepdims=True)
        audible = ~(energy < np.finfo(x.dtype).tiny ** 0.5)
        cross = (forward * backward).sum(-1, keepdims=True)
        k = jnp.where(audible, -2 * cross / jnp.where(audible, energy, 1), 0)
        mirrored = delayed(mirrored, 1)
        return (
            forward + k * backward,
            backward + k * forward,
            a + k * mirrored,
            mirrored + k * a,
        ), None

    data = x.filled()
    one = jnp.zeros_like(data, shape=(*data.shape[:-1], order + 1)).at[..., 0].set(1)
    start: tuple[Array, ...] = (data, data, one, one)
    return jax.lax.scan(stage, start, jnp.arange(order))[0][2]
