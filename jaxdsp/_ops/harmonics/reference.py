"""The definitions, in plain JAX."""

from typing import Any

import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._framing.blocks import block_size, map_blocks, slice_time
from jaxdsp._runtime import JAX


def _waves(turns: Array, hz: Array, count: int, nyquist: float, order: int) -> Array:
    k = np.arange(1, count + 1, dtype=turns.dtype)[:, None]
    multiples = k * turns[..., None, :]
    sines = jnp.sin(2 * np.pi * (multiples - jnp.round(multiples) + order / 4))
    return jnp.where(k * abs(hz[..., None, :]) >= nyquist, 0, (2 * np.pi * k) ** order) * sines


def sum_waves(
    amplitudes: Array, turns: Array, hz: Array, *, nyquist: float, order: int
) -> list[Array]:
    """The sum, `(..., samples)`."""
    count, is_held = amplitudes.shape[-2], amplitudes.shape[-1] == 1

    def block(first: Any, size: int) -> Array:
        own_turns, own_hz = (slice_time(v, first, size) for v in (turns, hz))
        waves = _waves(own_turns, own_hz, count, nyquist, order)
        return (waves * (amplitudes if is_held else slice_time(amplitudes, first, size))).sum(-2)

    return [map_blocks(JAX, block, turns.shape[-1], block_size(JAX, turns.shape, count))]


def scale_waves(
    x: Array, turns: Array, hz: Array, *, count: int, nyquist: float, order: int
) -> list[Array]:
    """The products, `(..., count, samples)`."""
    return [x[..., None, :] * _waves(turns, hz, count, nyquist, order)]
