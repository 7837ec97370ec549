"""Rational resampling: by a matrix product, overlap-save, a grid or a table of cubics."""

import math
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.blocks import block_size, in_blocks, steps_from
from jaxdsp._core.dtypes import Array
from jaxdsp._core.fractions import scaled
from jaxdsp._core.framing import cut_frames, take_frames
from jaxdsp._core.parts import by_parts
from jaxdsp._core.products import convolution
from jaxdsp._core.runtime import JAX
from jaxdsp._core.slicing import pad_time, resized, take_time
from jaxdsp._core.track import Track
from jaxdsp._kernels.cuda import Cuda
from jaxdsp._kernels.kaiser import KaiserSinc
from jaxdsp._kernels.kernel import Kernel, Native, Table, one_signal
from jaxdsp._kernels.library import NativeCall
from jaxdsp._kernels.polyphase import PANEL, Polyphase, block_gains, cubic_table, panels

# The twin works through the taps of an interpolated filter in this many groups, to bound memory.
_TAP_GROUPS = PANEL
# The twin multiplies by one dense matrix for a whole period while that stays below this size.
_LARGEST_DENSE = 2**21
# Short periods are repeated to about this length, to fill an accelerator's matrix unit.
_CHANNELS = 192
_FEWEST_BLOCKS = 6
# A grid repays its set-up from this many products on. Steeper ratios would take it out of cache.
_LEAST_GRIDDED, _STEEPEST_GRIDDED = 2**19, 32
# The CUDA kernel adds up an output in one sum, whose rounding would then rise above the stop band.
_MOST_CUDA_TAPS = 2048


def resample(
    x: Track, filter_: Polyphase, size: int, counts: Array, start: Array | None = None
) -> Track:
    """Gives `size` outputs a row, of which each clip's `counts` are valid.

    The first lies `start` ticks after the first input. That int32 needs a smooth response.
    """
    others = x.row_lengths, x.per_row(counts), *([] if start is None else [start])
    params = {"filter_": filter_, "size": size}
    y = by_parts(lambda part: _KERNEL(part, *others, runtime=x.runtime, **params)[0], x.data)
    return x.with_data(y, counts, zeroed=True)


def _portable(
    x: Array,
    lengths: Array,
    counts: Array,
    start: Array | None = None,
    *,
    filter_: Polyphase,
    size: int,
) -> list[Array]:
    x = pad_time(jnp.where(jnp.arange(x.shape[-1]) < lengths[..., None], x, 0), filter_.left, 0)
    if start is not None or filter_.interpolated:
        y = _interpolated(x, filter_, size, np.int32(0) if start is None else start[..., None])
    else:
        y = _periodic(x, filter_, size)
    return [jnp.where(jnp.arange(size) < counts[..., None], y, 0)]


def _periodic(x: Array, filter_: Polyphase, size: int) -> Array:
    in_period, out_period = filter_.periods
    if (in_period + filter_.taps) * out_period <= _LARGEST_DENSE:
        return _convolved(x, filter_, size)
    weights, starts = panels(filter_, PANEL, x.dtype)
    starts, span = starts + filter_.left, weights.shape[1]
    count, reach = math.ceil(size / out_period), starts.max().item() + span
    x = resized(x, max(count - 1, 0) * in_period + reach)

    def block(first: Any, periods: int) -> Array:
        run = steps_from(x, first * in_period, max(periods - 1, 0) * in_period + reach)
        inputs = take_frames(cut_frames(run, reach, in_period, periods), starts, span)
        y = jnp.einsum("...jt,jtl->...jl", inputs, weights, precision="highest")
        y = y.reshape(*y.shape[:-2], -1)[..., :out_period]
        return y.reshape(*y.shape[:-2], -1)

    together = block_size(JAX, (*x.shape[:-1], count), len(starts) * span)
    return in_blocks(JAX, block, count, together)[..., :size]


def _convolved(x: Array, filter_: Polyphase, size: int) -> Array:
    """One convolution, whose channels are a period's samples: no frame is ever copied out."""
    repeats = max(_CHANNELS // max(filter_.periods), 1)
    in_period, out_period = (repeats * period for period in filter_.periods)
    weights = panels(filter_, out_period, x.dtype)[0][0]
    reach, periods = math.ceil(len(weights) / in_period), math.ceil(size / out_period)
    weights = resized(weights.T, reach * in_period).T.reshape(reach, in_period, out_period)
    steps = periods + reach - 1
    rows = resized(x, steps * in_period).reshape(-1, steps, in_period)
    y = convolution(rows, weights, dimension_numbers=("NWC", "WIO", "NWC"))
    return y.reshape(*x.shape[:-1], -1)[..., :size]


def _interpolated(x: Array, filter_: Polyphase, size: int, start: Any) -> Array:
    table, up = cubic_table(filter_, x.dtype), filter_.up
    phases, _, taps = table.shape
    groups = (
        np.arange(taps, dtype=np.int32).reshape(_TAP_GROUPS, -1),
        np.moveaxis(table.reshape(phases, 4, _TAP_GROUPS, -1), 2, 0),
    )

    def block(offset: Any, count: int) -> Array:
        # The weights repeat after `up` outputs.
        whole, ticks = scaled(offset + jnp.arange(min(up, count), dtype=np.int32), filter_.down, up)
        carry, ticks = jnp.divmod(ticks + start, up)
        phase, fraction = scaled(ticks, phases, up)
        u = (fraction.astype(x.dtype) / up)[..., None]
        period, within = jnp.divmod(jnp.arange(count, dtype=np.int32), up)
        first = period * filter_.down + (whole + carry)[..., within]

        def add_group(y: jax.Array, group: tuple[Array, Array]) -> tuple[jax.Array, None]:
            lags, cubics = group
            c0, c1, c2, c3 = jnp.moveaxis(cubics[phase], -2, 0)
            weights = (c0 + u * (c1 + u * (c2 + u * c3)))[..., within, :]
            inputs = take_time(x, (first[..., None] + lags).reshape(*first.shape[:-1], -1))
            return y + (inputs.reshape(*y.shape, -1) * weights).sum(-1), None

        batch = jnp.broadcast_shapes(x.shape[:-1], first.shape[:-1])
        return jax.lax.scan(add_group, jnp.zeros((*batch, count), x.dtype), groups)[0]

    return in_blocks(JAX, block, size, block_size(JAX, (*x.shape[:-1], size), taps // _TAP_GROUPS))


def _native(x: Any, *others: Any, filter_: Polyphase, size: int) -> NativeCall:
    options: dict[str, float]
    shifted = len(others) > 2
    runs, hop = (not shifted and filter_.blocks) or (0, 0)
    # A vector of blocks costs the same however few of them are needed.
    if runs and x.dtype == np.float32 and size >= _FEWEST_BLOCKS * hop * filter_.up:
        options = {
            "in_size": runs * filter_.down,
            "in_hop": hop * filter_.down,
            "out_size": runs * filter_.up,
            "out_hop": hop * filter_.up,
            "left": filter_.left,
        }
        return NativeCall("resample_spectral", options, [block_gains(filter_, runs)])
    sinc, (least, most) = filter_.response, sorted((filter_.up, filter_.down))
    is_long = size * filter_.taps >= _LEAST_GRIDDED * max(filter_.down / filter_.up, 1)
    suits = x.dtype == np.float32 and is_long and most <= _STEEPEST_GRIDDED * least
    if suits and isinstance(sinc, KaiserSinc) and sinc.sharp:
        options = {"up": filter_.up, "down": filter_.down, "shifted": shifted, "varied": False}
        options |= {"reach": sinc.quality.half_width, "gain": sinc.up / filter_.up}
        return NativeCall("resample_gridded", options, [sinc.quality.spectrum()])
    if shifted or filter_.interpolated:
        options = {"up": filter_.up, "down": filter_.down, "left": filter_.left}
        return NativeCall("resample_interpolated", options, [cubic_table(filter_, x.dtype)])
    return _periodic_call(filter_, x.dtype)


def _cuda(_rows: int, x: Any, *others: Any, filter_: Polyphase, size: int) -> NativeCall | None:
    shifted = len(others) > 2
    if shifted or filter_.interpolated or filter_.taps > _MOST_CUDA_TAPS:
        return None
    return _periodic_call(filter_, x.dtype)


def _periodic_call(filter_: Polyphase, dtype: np.dtype) -> NativeCall:
    options = dict(zip(("in_period", "out_period"), filter_.periods, strict=True))
    return NativeCall("resample_periodic", options, panels(filter_, PANEL, dtype))


def _tangents(
    operands: Sequence[Array], tangents: Sequence[Any], _: Any, **params: Any
) -> list[Array]:
    return _KERNEL.bind(tangents[0], *operands[1:], **params)


def _transpose(
    cotangents: Sequence[Array],
    x: Any,
    lengths: Array,
    counts: Array,
    *start: Array,
    filter_: Polyphase,
    size: int,
) -> list[Array]:
    return _KERNEL(
        *cotangents,
        counts,
        lengths,
        *(-s for s in start),
        filter_=filter_.transposed(),
        size=x.shape[-1],
    )


_TABLE: Table = {"portable": _portable, "cpu": Native(_native), "cuda": Cuda(_cuda)}
_KERNEL = Kernel("resample", (1, 0, 0, 0), one_signal, _TABLE)
_KERNEL.def_tangents(_tangents)
_KERNEL.def_transpose(_transpose)
