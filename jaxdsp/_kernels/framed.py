"""The framed transform: pad, frame, window, FFT, and optionally a power and a filter bank."""

import dataclasses
from typing import Any

import jax.numpy as jnp

from jaxdsp._core.dtypes import Array, complex_dtype
from jaxdsp._core.framing import PAD_MODES, Framing
from jaxdsp._core.guarded import raised
from jaxdsp._core.track import Track, resized
from jaxdsp._kernels import fft
from jaxdsp._kernels.kernel import Kernel, NativeCall, Results
from jaxdsp._kernels.pullback import folded, jvp_of


@dataclasses.dataclass(frozen=True)
class Analysis:
    """What is done to each frame, in this order.

    Attributes:
        framing: Where the frames lie.
        power: The result is (|X|² + epsilon) ** (power / 2), or the complex spectrum X for None.
        remove_mean: Whether to subtract the frame's mean.
        energy: Whether to append a row with the frame's energy at this point.
        preemphasis: The share of the previous sample to subtract; the first sample is its own.
        extra_zeros: How many zeros follow the windowed frame in the transform.
        epsilon: See `power`.
    """

    framing: Framing
    power: float | None
    remove_mean: bool = False
    energy: bool = False
    preemphasis: float = 0.0
    extra_zeros: int = 0
    epsilon: float = 0.0

    @property
    def n_fft(self) -> int:
        """The transform's length."""
        return self.framing.size + self.extra_zeros


def framed(x: Track, analysis: Analysis, window: Array, filters: Array | None = None) -> Track:
    """Transforms each frame of `x`.

    Args:
        x: Shape `(..., samples)`.
        analysis: What to compute.
        window: Shape `(framing.size,)`.
        filters: Shape `(bands, bins)`, applied after the power.

    Returns:
        Shape `(..., bins or bands, frames)`, zero in the padding.
    """
    counts = analysis.framing.count(x.lengths)
    operands = [x.data, x.per_row(x.lengths), x.per_row(counts), window]
    if filters is not None:
        operands.append(filters)
    return x.with_data(_KERNEL(*operands, analysis=analysis)[0], counts)


def framing_options(framing: Framing) -> dict[str, float]:
    """A framing as the native kernels take it."""
    return {"hop": framing.hop, "left": framing.left, "mode": PAD_MODES.index(framing.mode)}


def _results(x: Any, *others: Any, analysis: Analysis) -> Results:
    rows = others[3].shape[-2] if len(others) > 3 else analysis.n_fft // 2 + 1
    shape = rows + analysis.energy, analysis.framing.count(x.shape[-1])
    return [(shape, x.dtype if analysis.power else complex_dtype(x.dtype))]


def _portable(
    x: Array,
    lengths: Array,
    counts: Array,
    window: Array,
    filters: Array | None = None,
    *,
    analysis: Analysis,
) -> list[Array]:
    count, power = analysis.framing.count(x.shape[-1]), analysis.power
    valid = jnp.arange(count)[:, None] < counts[..., None, None]
    frames = jnp.where(valid, analysis.framing.cut(Track(x, lengths), count), 0)
    if analysis.remove_mean:
        frames -= frames.mean(-1, keepdims=True)
    energy = (frames**2).sum(-1)[..., None, :]
    if analysis.preemphasis:
        frames -= analysis.preemphasis * jnp.concatenate([frames[..., :1], frames[..., :-1]], -1)
    y = fft.transform(
        resized(frames * window[..., None, :], analysis.n_fft), "rfft", analysis.n_fft
    )
    if power is not None:
        y = y.real**2 + y.imag**2
        if analysis.epsilon:
            y = jnp.where(valid, y + analysis.epsilon, 0)
        y = raised(y, power / 2)
    y = y.swapaxes(-1, -2)
    if filters is not None:
        y = jnp.matmul(filters, y, precision="highest")
    if analysis.energy:
        y = jnp.concatenate([y, jnp.broadcast_to(energy, (*y.shape[:-2], 1, count))], axis=-2)
    return [y]


def _native(*operands: Any, analysis: Analysis) -> NativeCall:
    names = ("remove_mean", "energy", "preemphasis", "n_fft", "epsilon")
    options = {name: getattr(analysis, name) for name in names} | framing_options(analysis.framing)
    return NativeCall(
        "framed", options | {"power": analysis.power or 0, "filters": len(operands) > 4}
    )


def _native_adjoint(
    moving: tuple[int, ...], *operands: Any, analysis: Analysis
) -> NativeCall | None:
    # Gradients of windows and filters are composed from the FFT kernel, at backward time.
    return (
        _native(*operands, analysis=analysis)._replace(name="framed_adjoint")
        if moving == (0,)
        else None
    )


_KERNEL = Kernel("framed", (1, 0, 0, 1, 2), _results, _portable, _native)
_KERNEL.def_tangents(folded(_KERNEL, jvp_of(_portable), _native_adjoint))
