"""Inverse-transforms frames, windows them and overlap-adds: the transpose of the complex STFT."""

from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp

from jaxdsp._core.blocks import block_size, steps_from
from jaxdsp._core.dtypes import Array
from jaxdsp._core.framing import Framing, add_frames
from jaxdsp._core.runtime import JAX, Runtime
from jaxdsp._core.slicing import resized
from jaxdsp._core.track import Track
from jaxdsp._kernels import fft
from jaxdsp._kernels.framed import Analysis, FrameTransform, framed, framing_options
from jaxdsp._kernels.kernel import Kernel, Native, one_signal
from jaxdsp._kernels.library import NativeCall
from jaxdsp._kernels.pullback import jvp_of


def synthesis(
    spectra: Array,
    lengths: Array,
    counts: Array,
    window: Array,
    framing: Framing,
    size: int,
    runtime: Runtime = JAX,
) -> Array:
    """Adds the first `counts` frames of `(..., bins, frames)` into `lengths` of `size` samples.

    The inverse transform is not normalised, and whatever falls outside the signal is dropped.
    """
    return _KERNEL(spectra, lengths, counts, window, runtime=runtime, framing=framing, size=size)[0]


def _portable(
    spectra: Array, lengths: Array, counts: Array, window: Array, *, framing: Framing, size: int
) -> list[Array]:
    def block(first: Any, count: int, _: None) -> tuple[Array, None]:
        valid = first + jnp.arange(count) < counts[..., None, None]
        part = jnp.where(valid, steps_from(spectra, first, count), 0).swapaxes(-1, -2)
        frames = fft.transform(part, "irfft", framing.size) * window[..., None, :]
        return add_frames(frames, framing.hop), None

    together = block_size(JAX, (*spectra.shape[:-2], spectra.shape[-1]), framing.size)
    y = framing.added_in_blocks(JAX, block, None, spectra.shape[-1], together)
    y = resized(y[..., framing.left :], size)
    return [jnp.where(jnp.arange(size) < lengths[..., None], y, 0)]


def _native(*_: Any, framing: Framing, size: int) -> NativeCall:
    return NativeCall("synthesis", framing_options(framing))


def _tangents(
    operands: Sequence[Array], tangents: Sequence[Any], _: Any, **params: Any
) -> Sequence[Array]:
    if tangents[3] is None:
        return _KERNEL.bind(tangents[0], *operands[1:], **params)
    return jvp_of(_portable)(operands, tangents, **params)


def _transpose(
    cotangents: Sequence[Array],
    spectra: Any,
    lengths: Array,
    counts: Array,
    window: Array,
    *,
    framing: Framing,
    size: int,
) -> list[Array]:
    (g,), frames = cotangents, spectra.shape[-1]
    right = (frames - 1) * framing.hop + framing.size - framing.left - size
    analysis = Analysis(Framing(framing.size, framing.hop, framing.left, right), None)
    g = jnp.where(jnp.arange(size) < lengths[..., None], g, 0)
    y = framed(Track(g), FrameTransform(window, analysis)).data
    y = y.conj() * fft.bin_multiplicity(framing.size, g.dtype)[:, None]
    return [jnp.where(jnp.arange(frames) < counts[..., None, None], y, 0)]


_KERNEL = Kernel(
    "synthesis", (2, 0, 0, 1), one_signal, {"portable": _portable, "cpu": Native(_native)}
)
_KERNEL.def_tangents(_tangents)
_KERNEL.def_transpose(_transpose)
