"""The definition, in plain JAX."""

import jax
import jax.numpy as jnp

from jaxdsp._core.dtypes import Array, to_double
from jaxdsp._core.slicing import shift_time


def sum_turns(hz: Array, *, rate: float, wraps: bool, backwards: bool) -> list[Array]:
    """The kernel. A frequency that is not finite shows in its own sample too."""
    earlier = jnp.asarray(to_double(shift_time(hz, -1 if backwards else 1)))
    turns = jax.lax.cumsum(earlier, hz.ndim - 1, backwards) / rate
    return [(turns - jnp.round(turns) + 0 * hz if wraps else turns).astype(hz.dtype)]
