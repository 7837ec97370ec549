"""Direct correlation of each row with its own taps."""

import math
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.blocks import block_size, in_blocks, steps_from
from jaxdsp._core.dtypes import Array
from jaxdsp._core.framing import cut_frames
from jaxdsp._core.parts import bilinear
from jaxdsp._core.products import convolution, matmul, total
from jaxdsp._core.runtime import JAX, Runtime
from jaxdsp._core.slicing import resized, tiled
from jaxdsp._kernels.kernel import Kernel, Native, Table, is_linear, one_signal

# Up to this many taps or outputs, the twin is a few elementwise passes.
_UNROLLED = 16
_PIECE = 256


def correlate(x: Array, h: Array, left: int, size: int, runtime: Runtime = JAX) -> Array:
    """y[n] = sum_k h[k] x[n + k - left] for n < size, with x zero outside its range."""
    return bilinear(lambda *both: _KERNEL(*both, runtime=runtime, left=left, size=size)[0], x, h)


def convolve(x: Array, h: Array, start: int, size: int, runtime: Runtime = JAX) -> Array:
    """Samples [start, start + size) of the full convolution."""
    return correlate(x, h[..., ::-1], h.shape[-1] - 1 - start, size, runtime)


def _portable(x: Array, h: Array, *, left: int, size: int) -> list[Array]:
    taps = h.shape[-1]
    if taps == 0 or not -x.shape[-1] < left < size + taps - 1:
        return [jnp.zeros((), x.dtype)]
    edges = (left, size + taps - 1 - left - x.shape[-1], 0)
    x = jax.lax.pad(x, np.zeros((), x.dtype), [(0, 0, 0)] * (x.ndim - 1) + [edges])
    if taps <= _UNROLLED:
        return [total(h[..., k, None] * x[..., k : k + size] for k in range(taps))]
    if size <= _UNROLLED:
        return [jnp.stack([(h * x[..., n : n + taps]).sum(-1) for n in range(size)], axis=-1)]
    batch = jnp.broadcast_shapes(x.shape[:-1], h.shape[:-1])
    if taps > max(size, _PIECE):
        return [_few_outputs(x, h, size)]

    def block(first: Any, count: int) -> Array:
        return _convolved(x if count == size else steps_from(x, first, count + taps - 1), h)

    return [in_blocks(JAX, block, size, block_size(JAX, (*batch, size), 2))]


def _convolved(x: Array, h: Array) -> Array:
    """The outputs that need no padding, by XLA's convolution."""
    batch, taps = jnp.broadcast_shapes(x.shape[:-1], h.shape[:-1]), h.shape[-1]
    x = jnp.broadcast_to(x, batch + x.shape[-1:])
    if h.size == taps:
        y = _grouped(x.reshape(-1, 1, x.shape[-1]), h.reshape(1, taps))
    else:
        x, h = x.reshape(-1, x.shape[-1]), jnp.broadcast_to(h, (*batch, taps)).reshape(-1, taps)
        if jax.export.is_symbolic_dim(x.shape[0]):  # The number of groups cannot be.
            y = jax.lax.map(lambda row: _grouped(*row), (x[:, None, None], h[:, None]))
        else:
            y = _grouped(x[None], h)
    return y.reshape(*batch, y.shape[-1])


def _grouped(x: Array, h: Array) -> Array:
    """Correlates `(batch, groups, samples)` with `(groups, taps)`."""
    return convolution(x, h[:, None], feature_group_count=len(h))


def _few_outputs(x: Array, h: Array, size: int) -> Array:
    """For long taps, as in the gradient of an FIR filter's, which convolution libraries run badly.

    With h and x cut into rows, the outputs are the sums along the diagonals of h' x.
    """
    piece = min(size, _PIECE)
    pieces, block = math.ceil(size / piece), max(piece, 64)
    blocks = (h := tiled(h, block)).shape[-2]
    x = resized(x, blocks * block + pieces * piece)

    def outputs(first: Array) -> Array:
        run = jax.lax.dynamic_slice_in_dim(x, first, blocks * block + piece, -1)
        rows = cut_frames(run, block + piece, block, blocks)
        products = matmul(h.swapaxes(-1, -2), rows)
        batch = products.shape[:-2]
        skewed = resized(products.reshape(*batch, -1), block * (block + piece + 1))
        return skewed.reshape(*batch, block, -1)[..., :piece].sum(-2)

    y = jnp.moveaxis(jax.lax.map(outputs, piece * np.arange(pieces)), 0, -2)
    return y.reshape(*y.shape[:-2], -1)[..., :size]


def _tangents(
    operands: Sequence[Array], tangents: Sequence[Array | None], _: Any, *, left: int, size: int
) -> list[Array]:
    (x, h), (dx, dh) = operands, tangents
    terms = [
        correlate(a, b, left, size)
        for a, b in ((dx, h), (x, dh))
        if a is not None and b is not None
    ]
    return [total(terms)]


def _transpose(
    cotangents: Sequence[Array], x: Any, h: Any, *, left: int, size: int
) -> list[Array | None]:
    (g,) = cotangents
    if is_linear(x):
        return [convolve(g, h, left, x.shape[-1]), None]
    return [None, correlate(x, g, left, h.shape[-1])]


_TABLE: Table = {"portable": _portable, "cpu": Native.named("correlate", "left")}
_KERNEL = Kernel("correlate", (1, 1), one_signal, _TABLE)
_KERNEL.def_tangents(_tangents)
_KERNEL.def_transpose(_transpose)
