"""A bank of kernels, applied across channels."""

import functools
import math
from typing import Any

import jax

from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, cast
from jaxdsp._core.framing import Framing
from jaxdsp._core.track import Signal, Track
from jaxdsp._kernels import correlate as direct


def conv1d(x: Signal, kernels: Any, *, stride: int = 1, padding: str | int = "valid") -> Signal:
    """A bank of kernels, as a network's convolution layer applies them: without flipping.

    Args:
        x: Shape `(..., channels, samples)`.
        kernels: Shape `(outputs, channels, taps)`.
        stride: The step between outputs.
        padding: Zeros at each end: a number, "valid" for none, "same" for `taps - 1` in all with
            the smaller half first, or "causal" for all of those first.

    Returns:
        Shape `(..., outputs, (padded samples - taps) // stride + 1)`.

    Example:
        >>> dsp.conv1d(jnp.arange(4.0)[None], jnp.array([[[-1.0, 1.0]]]))
        Array([[1., 1., 1.]], dtype=float32)
    """
    track, weights = Track.of(x, rank=2), Track.of(kernels, "kernels").data
    if weights.ndim != 3 or weights.shape[1] != track.data.shape[-2] or 0 in weights.shape[1:]:
        raise ValueError(
            f"kernels must have shape (outputs, {track.data.shape[-2]}, taps), got {weights.shape}"
        )
    spare = weights.shape[-1] - 1
    named = {"valid": (0, 0), "same": (spare // 2, spare - spare // 2), "causal": (spare, 0)}
    if isinstance(padding, str):
        ends = named[checks.choice("padding", padding, named)]
    else:
        ends = (checks.integer("padding", padding, 0, 2**24),) * 2
    return _conv1d(track, weights, Framing(spare + 1, checks.integer("stride", stride), *ends))


@functools.partial(jax.jit, static_argnums=2)
def _conv1d(x: Track, kernels: Array, framing: Framing) -> Signal:
    data, kernels, size = x.filled(), cast(kernels, x.dtype), framing.count(x.size)
    *batch, channels, _ = data.shape
    if channels == 1 and framing.hop == 1:
        y = direct.correlate(data, kernels[:, 0], framing.left, size)
    else:
        # Across channels this is a matrix product, which XLA does well on every platform.
        rows = data.reshape(math.prod(batch), channels, x.size)
        ends = [(framing.left, framing.right)]
        y = jax.lax.conv_general_dilated(rows, kernels, (framing.hop,), ends, precision="highest")
        y = y.reshape(*batch, len(kernels), size)
    return x.with_data(y, framing.count(x.lengths)).zeroed()
