"""The phase vocoder (Flanagan and Golden, 1966; Laroche and Dolson, 1999).

Output t lies `shares[t]` of the way from input `frames[t]` to the next. Its magnitude is
interpolated between those two, and the next output's phase is its own plus their difference.
"""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._core.runtime import Runtime
from jaxdsp._core.safe_math import magnitude
from jaxdsp._core.slicing import delayed, resized, take_time
from jaxdsp._kernels.kernel import Kernel, Native, Results, Table
from jaxdsp._kernels.pullback import jvp_of


def vocoder(
    X: Array, lengths: Array, counts: Array, frames: Array, shares: Array, runtime: Runtime
) -> Array:
    """Makes `counts` outputs from `(..., bins, time)`, which is zero from `lengths` on."""
    return _KERNEL(X, lengths, counts, frames, shares, runtime=runtime)[0]


def _results(X: Any, lengths: Any, counts: Any, frames: Any, shares: Any) -> Results:
    return [((X.shape[-2], frames.shape[-1]), X.dtype)]


@jax.custom_jvp
def _accumulated(turns: Array) -> Array:
    """The running sum of angles within a turn of zero, less whole turns."""
    if turns.dtype == np.float64:
        return jnp.cumsum(turns, -1) % 1
    # Integers add exactly, and overflow by whole turns.
    ticks = 4 * jnp.round(turns * 2.0**30).astype(np.int32)
    return jnp.cumsum(ticks, -1, np.int32).astype(turns.dtype) / 2.0**32


_accumulated.defjvps(lambda tangent, *_: jnp.cumsum(tangent, -1))


def _portable(X: Array, lengths: Array, counts: Array, frames: Array, shares: Array) -> list[Array]:
    X = jnp.where(jnp.arange(X.shape[-1]) < lengths[..., None, None], X, 0)
    frames, shares, sizes = frames[..., None, :], shares[..., None, :], magnitude(X)
    turns = jnp.angle(jnp.where(sizes == 0, 1, X)) / (2 * np.pi)
    sizes = (1 - shares) * take_time(sizes, frames) + shares * take_time(sizes, frames + 1)
    # Summed apart, because the difference of two floats would be rounded.
    gained, lost = (_accumulated(take_time(turns, frames + step)) for step in (1, 0))
    phases = 2 * np.pi * (resized(turns, 1) + delayed(gained - lost, 1))
    y = jax.lax.complex(sizes * jnp.cos(phases), sizes * jnp.sin(phases))
    return [jnp.where(jnp.arange(y.shape[-1]) < counts[..., None, None], y, 0)]


_TABLE: Table = {"portable": _portable, "cpu": Native.named("vocoder")}
_KERNEL = Kernel("vocoder", (2, 0, 0, 1, 1), _results, _TABLE)
_KERNEL.def_tangents(jvp_of(_portable))
