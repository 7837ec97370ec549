"""Linear prediction by Burg's method (1975)."""

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core import checks
from jaxdsp._core.boundary import as_track, run
from jaxdsp._core.dtypes import Array
from jaxdsp._core.padded import Signal
from jaxdsp._core.slicing import delayed, resized
from jaxdsp._core.track import Track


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
    return run(_burg, as_track(x), order=checks.integer("order", order, 1, 4096))


def _burg(x: Track, *, order: int) -> Array:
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
        errors = forward + k * backward, backward + k * forward
        return (*errors, a + k * mirrored, mirrored + k * a), None

    data = x.filled()
    one = resized(jnp.ones_like(resized(data, 1)), order + 1)
    start: tuple[Array, ...] = (data, data, one, one)
    return jax.lax.scan(stage, start, jnp.arange(order))[0][2]
