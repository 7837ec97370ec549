"""The kernel, its shapes and its derivative rules."""

from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp

from jaxdsp._boundary import Track
from jaxdsp._core.dtypes import Array
from jaxdsp._framing.framing import Framing
from jaxdsp._ops.fft.reference import bin_multiplicity
from jaxdsp._ops.stft.op import transform_frames
from jaxdsp._ops.stft.transform import Analysis, FrameTransform, framing_options
from jaxdsp._ops.synthesis import reference
from jaxdsp._primitive import Kernel, Native, jvp_of, one_signal
from jaxdsp._runtime import JAX, NativeCall, Runtime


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


def _plan_for_cpu(*_: Any, framing: Framing, size: int) -> NativeCall:
    return NativeCall("synthesis", framing_options(framing))


def _tangents(
    operands: Sequence[Array], tangents: Sequence[Any], _: Any, **params: Any
) -> Sequence[Array]:
    if tangents[3] is None:
        return _KERNEL.bind(tangents[0], *operands[1:], **params)
    return jvp_of(reference.add_inverses)(operands, tangents, **params)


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
    y = transform_frames(Track(g), FrameTransform(window, analysis)).data
    y = y.conj() * bin_multiplicity(framing.size, g.dtype)[:, None]
    return [jnp.where(jnp.arange(frames) < counts[..., None, None], y, 0)]


_KERNEL = Kernel(
    "synthesis", (2, 0, 0, 1), one_signal, reference.add_inverses, cpu=Native(_plan_for_cpu)
)
_KERNEL.def_tangents(_tangents)
_KERNEL.def_transpose(_transpose)
