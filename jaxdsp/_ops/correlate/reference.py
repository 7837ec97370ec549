"""The definition, in plain JAX."""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._core.products import add_all, matmul, xla_convolution
from jaxdsp._core.slicing import resize_time, split_time
from jaxdsp._framing.blocks import block_size, map_blocks, slice_time
from jaxdsp._framing.framing import cut_frames
from jaxdsp._runtime import JAX

# Up to this many taps or outputs, the sum is a few elementwise passes.
_UNROLLED = 16
_PIECE = 256


def slide_taps(x: Array, h: Array, *, left: int, size: int) -> list[Array]:
    """The kernel."""
    taps = h.shape[-1]
    if taps == 0 or not -x.shape[-1] < left < size + taps - 1:
        return [jnp.zeros((), x.dtype)]
    edges = (left, size + taps - 1 - left - x.shape[-1], 0)
    x = jax.lax.pad(x, np.zeros((), x.dtype), [(0, 0, 0)] * (x.ndim - 1) + [edges])
    if taps <= _UNROLLED:
        return [add_all(h[..., k, None] * x[..., k : k + size] for k in range(taps))]
    if size <= _UNROLLED:
        return [jnp.stack([(h * x[..., n : n + taps]).sum(-1) for n in range(size)], axis=-1)]
    batch = jnp.broadcast_shapes(x.shape[:-1], h.shape[:-1])
    if taps > max(size, _PIECE):
        return [_few_outputs(x, h, size)]

    def block(first: Any, count: int) -> Array:
        return _by_convolution(x if count == size else slice_time(x, first, count + taps - 1), h)

    return [map_blocks(JAX, block, size, block_size(JAX, (*batch, size), 2))]


def _by_convolution(x: Array, h: Array) -> Array:
    """The outputs that need no padding, by XLA's convolution."""
    batch, taps = jnp.broadcast_shapes(x.shape[:-1], h.shape[:-1]), h.shape[-1]
    x = jnp.broadcast_to(x, batch + x.shape[-1:])
    if h.size == taps:
        y = _grouped_convolution(x.reshape(-1, 1, x.shape[-1]), h.reshape(1, taps))
    else:
        x, h = x.reshape(-1, x.shape[-1]), jnp.broadcast_to(h, (*batch, taps)).reshape(-1, taps)
        if jax.export.is_symbolic_dim(x.shape[0]):  # The number of groups cannot be.
            y = jax.lax.map(lambda row: _grouped_convolution(*row), (x[:, None, None], h[:, None]))
        else:
            y = _grouped_convolution(x[None], h)
    return y.reshape(*batch, y.shape[-1])


def _grouped_convolution(x: Array, h: Array) -> Array:
    """Correlates `(batch, groups, samples)` with `(groups, taps)`."""
    return xla_convolution(x, h[:, None], feature_group_count=len(h))


def _few_outputs(x: Array, h: Array, size: int) -> Array:
    """Correlates with long taps, as an FIR filter's gradient does. Convolutions are slow at it.

    With h and x cut into rows, the outputs are the sums along the diagonals of h' x.
    """
    piece = min(size, _PIECE)
    pieces, block = math.ceil(size / piece), max(piece, 64)
    blocks = (h := split_time(h, block)).shape[-2]
    x = resize_time(x, blocks * block + pieces * piece)

    def outputs(first: Array) -> Array:
        run = jax.lax.dynamic_slice_in_dim(x, first, blocks * block + piece, -1)
        rows = cut_frames(run, block + piece, block, blocks)
        products = matmul(h.swapaxes(-1, -2), rows)
        batch = products.shape[:-2]
        skewed = resize_time(products.reshape(*batch, -1), block * (block + piece + 1))
        return skewed.reshape(*batch, block, -1)[..., :piece].sum(-2)

    y = jnp.moveaxis(jax.lax.map(outputs, piece * np.arange(pieces)), 0, -2)
    return y.reshape(*y.shape[:-2], -1)[..., :size]
