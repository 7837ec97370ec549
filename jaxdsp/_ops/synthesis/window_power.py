"""The sum of squared windows, by which an inverse STFT divides."""

import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._core.slicing import split_time
from jaxdsp._framing.framing import add_frames
from jaxdsp._ops.conv1d.op import matrix_product
from jaxdsp._runtime import Operation, Runtime


def _by_overlap_add(window: Array, counts: Array, frames: int, hop: int) -> Array:
    valid = jnp.arange(frames)[:, None] < counts[..., None, None]
    return add_frames(jnp.where(valid, window**2, 0), hop)


def _by_product(window: Array, counts: Array, frames: int, hop: int, runtime: Runtime) -> Array:
    """NumPy would write out every window. But each hop is a sum of the pieces that cover it."""
    pieces = split_time(window**2, hop)
    starts = np.arange(frames + len(pieces) - 1)[:, None] - np.arange(len(pieces))
    covering = (starts >= 0) & (starts < counts[..., None, None])
    hops = matrix_product(covering.astype(window.dtype), pieces, runtime)
    return hops.reshape(*counts.shape, len(starts) * hop)


# The overlap-added squares of the first `counts` of so many `frames` of a window.
window_power = Operation(on_jax=_by_overlap_add, on_numpy=_by_product)
