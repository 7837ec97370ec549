"""The framed transform: pad, frame, window, FFT, and optionally a power and a filter bank."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp

from jaxdsp._core.dtypes import Array, complex_dtype
from jaxdsp._core.framing import PAD_MODES, Framing
from jaxdsp._core.track import Track
from jaxdsp._kernels import fft
from jaxdsp._kernels.kernel import Kernel, NativeCall, Results


def framed(
    x: Track, framing: Framing, window: Array, power: float | None, filters: Array | None = None
) -> Track:
    """Transforms each frame of `x`.

    Args:
        x: Shape `(..., samples)`.
        framing: Where the frames lie.
        window: Shape `(framing.size,)`.
        power: The exponent of the magnitudes, or None for the complex spectrum.
        filters: Shape `(bands, bins)`, applied after the power.

    Returns:
        Shape `(..., bins or bands, frames)`, zero in the padding.
    """
    counts = framing.count(x.lengths)
    operands = [x.data, x.per_row(x.lengths), x.per_row(counts), window]
    if filters is not None:
        operands.append(filters)
    return x.with_data(_KERNEL(*operands, framing=framing, power=power)[0], counts)


def _results(x: Any, *others: Any, framing: Framing, power: float | None) -> Results:
    rows = others[3].shape[-2] if len(others) > 3 else framing.bins
    return [((rows, framing.count(x.shape[-1])), x.dtype if power else complex_dtype(x.dtype))]


def _portable(
    x: Array,
    lengths: Array,
    counts: Array,
    window: Array,
    filters: Array | None = None,
    *,
    framing: Framing,
    power: float | None,
) -> list[Array]:
    count = framing.count(x.shape[-1])
    valid = jnp.arange(count)[:, None] < counts[..., None, None]
    frames = jnp.where(valid, framing.cut(x, lengths, count), 0)
    y = fft.transform(frames * window[..., None, :], "rfft", framing.size)
    if power is not None:
        y = y.real**2 + y.imag**2
        if power != 2:
            # The derivative at zero is taken as zero, where the formula gives 0 * inf.
            safe = jnp.where(y == 0, 1, y)
            y = jnp.where(y == 0, 0, jnp.sqrt(safe) if power == 1 else safe ** (power / 2))
    y = y.swapaxes(-1, -2)
    return [y if filters is None else jnp.matmul(filters, y, precision="highest")]


def _native(*operands: Any, framing: Framing, power: float | None) -> NativeCall:
    mode = PAD_MODES.index(framing.mode)
    options = {"hop": framing.hop, "left": framing.left, "mode": mode, "power": power or 0}
    return NativeCall("framed", options)


def _tangents(
    operands: Sequence[Array], tangents: Sequence[Array | None], _: Any, **params: Any
) -> list[Array]:
    moving = [i for i, tangent in enumerate(tangents) if tangent is not None]

    def of_moving(*values: Array) -> list[Array]:
        given = dict(zip(moving, values, strict=True))
        return _portable(*(given.get(i, x) for i, x in enumerate(operands)), **params)

    return jax.jvp(of_moving, [operands[i] for i in moving], [tangents[i] for i in moving])[1]


_KERNEL = Kernel("framed", (1, 0, 0, 1, 2), _results, _portable, _native)
_KERNEL.def_tangents(_tangents)
