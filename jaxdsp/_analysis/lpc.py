"""Linear prediction by Burg's method (1975)."""

import jax
import numpy as np

from jaxdsp._core import checks
from jaxdsp._core.boundary import as_track, run
from jaxdsp._core.dtypes import Array, namespace
from jaxdsp._core.loops import iterated
from jaxdsp._core.padded import Signal
from jaxdsp._core.slicing import delayed, resized
from jaxdsp._core.track import Track
from jaxdsp._kernels.elementwise import Elementwise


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
    xp, steps = x.xp, x.xp.arange(x.size, dtype=np.int32)

    def stage(carry: tuple[Array, ...], m: Array) -> tuple[Array, ...]:
        # The prediction errors in both directions, and the polynomials that give them, all pass
        # through the same lattice stage.
        forward, backward, a, mirrored = carry
        errors = forward, delayed(backward, 1), (x.mask & (steps > m)).astype(x.dtype)
        energy, cross = _moments.sums(x.runtime, *errors)
        audible = ~(energy < np.finfo(x.dtype).tiny ** 0.5)
        k = xp.where(audible, -2 * cross / xp.where(audible, energy, 1), 0)
        mirrored = delayed(mirrored, 1)
        return *_lattice(x.runtime, *errors, k), a + k * mirrored, mirrored + k * a

    data = x.filled()
    one = resized(xp.ones_like(resized(data, 1)), order + 1)
    start: tuple[Array, ...] = data, data, one, one
    return iterated(x.runtime, stage, start, order)[2]


def _valid(forward: Array, backward: Array, valid: Array) -> tuple[Array, Array]:
    xp = namespace(forward)
    return xp.where(valid > 0, forward, 0), xp.where(valid > 0, backward, 0)


@Elementwise
def _moments(*errors: Array) -> tuple[Array, Array]:
    forward, backward = _valid(*errors)
    return forward**2 + backward**2, forward * backward


@Elementwise
def _lattice(forward: Array, backward: Array, valid: Array, k: Array) -> tuple[Array, Array]:
    forward, backward = _valid(forward, backward, valid)
    return forward + k * backward, backward + k * forward
