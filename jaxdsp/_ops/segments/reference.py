"""The definition, in plain JAX."""

from typing import Any

import jax
import jax.numpy as jnp

from jaxdsp._core.dtypes import Array
from jaxdsp._framing.blocks import block_size, map_blocks, slice_time
from jaxdsp._framing.framing import cut_frames
from jaxdsp._runtime import JAX

SEGMENT = 30
# The estimate is clipped where its distortion would be 15 dB above the target.
CEILING = 1 + 10 ** (15 / 20)
# This is added to sums of squares, so that silence has no correlation and a finite gradient.
FLOOR = 1e-20


def correlations(x: Array, y: Array, *, extended: bool) -> list[Array]:
    """The kernel."""
    count, batch = x.shape[-1] - SEGMENT + 1, jax.lax.broadcast_shapes(x.shape[:-2], y.shape[:-2])

    def block(first: Any, steps: int) -> Array:
        # Segments are (..., bands, frames, steps).
        ours, wanted = (
            cut_frames(slice_time(v, first, steps + SEGMENT - 1), steps, 1, SEGMENT) for v in (x, y)
        )
        if extended:
            ours, wanted = (_standardise(_standardise(v, -2), -3) for v in (ours, wanted))
            return (ours * wanted).sum(-3).mean(-2)
        ours = ours * (_norm(wanted, -2) / _norm(ours, -2))
        ours = jnp.where(CEILING * wanted < ours, CEILING * wanted, ours)
        return (_standardise(ours, -2) * _standardise(wanted, -2)).sum(-2).mean(-2)

    size = block_size(JAX, (*batch, count), 4 * SEGMENT * x.shape[-2])
    return [map_blocks(JAX, block, count, size)]


def _norm(v: Array, axis: int) -> Array:
    return jnp.sqrt((v * v).sum(axis, keepdims=True) + FLOOR)


def _standardise(v: Array, axis: int) -> Array:
    centred = v - v.mean(axis, keepdims=True)
    return centred / _norm(centred, axis)
