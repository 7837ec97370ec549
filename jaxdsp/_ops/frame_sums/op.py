"""The operation."""

import math
from typing import Any

import jax
import numpy as np

from jaxdsp._boundary import Track
from jaxdsp._core.dtypes import Array
from jaxdsp._framing.framing import Framing, cut_frames
from jaxdsp._ops.elementwise.op import Elementwise
from jaxdsp._runtime import Operation


def frame_sums(
    x: Track, framing: Framing, squared: bool = False, scale: Array | None = None
) -> Track:
    """The sums, `(..., frames)`. Each row is multiplied by any `scale`, `(..., 1)`, first."""
    count, piece = framing.count(x.size), math.gcd(framing.size, framing.hop)

    def pieces(signal: Track) -> Array:
        samples = framing.extend(signal, count)
        return samples.reshape(*samples.shape[:-1], samples.shape[-1] // piece, piece)

    size, hop = framing.size // piece, framing.hop // piece
    scales = [] if scale is None else [scale[..., None]]
    sums = _SUMS(x, pieces, size, hop, *scales, squared=squared, runtime=x.runtime)
    return x.with_data(sums[..., :count], framing.count(x.lengths))


@Elementwise
def scale_and_square(x: Array, *scale: Array, squared: bool) -> Array:
    """`x` times any `scale`, and then squared if that is asked."""
    x = x * scale[0] if scale else x
    return x * x if squared else x


def _on_jax(x: Track, pieces: Any, size: int, hop: int, *scale: Array, squared: bool) -> Array:
    if scale:
        parts = scale_and_square(pieces(x), *scale, squared=squared).sum(-1)
    else:  # Squaring the pieces instead would take one more copy of the signal.
        parts = pieces(x.with_data(x.fill_padding() ** 2) if squared else x).sum(-1)
    window, step = ((1,) * (parts.ndim - 1) + (n,) for n in (size, hop))
    return jax.lax.reduce_window(parts, np.zeros((), x.dtype), jax.lax.add, window, step, "VALID")


def _on_numpy(x: Track, pieces: Any, size: int, hop: int, *scale: Array, **options: Any) -> Array:
    parts = scale_and_square.sums(pieces(x), *scale, **options)[..., 0]
    return cut_frames(parts, size, hop, (parts.shape[-1] - size) // hop + 1).sum(-1)


_SUMS = Operation(on_jax=_on_jax, on_numpy=_on_numpy)
