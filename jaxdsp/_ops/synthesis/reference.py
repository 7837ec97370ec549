"""The definition, in plain JAX."""

from typing import Any

import jax.numpy as jnp

from jaxdsp._core.dtypes import Array
from jaxdsp._core.slicing import resize_time
from jaxdsp._framing.blocks import block_size, slice_time
from jaxdsp._framing.framing import Framing, add_frames
from jaxdsp._ops.fft.op import dft
from jaxdsp._runtime import JAX


def add_inverses(
    spectra: Array, lengths: Array, counts: Array, window: Array, *, framing: Framing, size: int
) -> list[Array]:
    """The kernel."""

    def block(first: Any, count: int, _: None) -> tuple[Array, None]:
        valid = first + jnp.arange(count) < counts[..., None, None]
        part = jnp.where(valid, slice_time(spectra, first, count), 0).swapaxes(-1, -2)
        frames = dft(part, "irfft", framing.size) * window[..., None, :]
        return add_frames(frames, framing.hop), None

    together = block_size(JAX, (*spectra.shape[:-2], spectra.shape[-1]), framing.size)
    y = framing.overlap_add_blocks(JAX, block, None, spectra.shape[-1], together)
    y = resize_time(y[..., framing.left :], size)
    return [jnp.where(jnp.arange(size) < lengths[..., None], y, 0)]
