"""The definition, in plain JAX."""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._core.fractions import scale_divmod
from jaxdsp._core.products import xla_convolution
from jaxdsp._core.slicing import pad_time, resize_time, take_time
from jaxdsp._framing.blocks import block_size, map_blocks, slice_time
from jaxdsp._framing.framing import cut_frames, take_frames
from jaxdsp._ops.resample.polyphase import PANEL, Polyphase, cubic_table, panels
from jaxdsp._runtime import JAX

# The taps of an interpolated filter are taken in this many groups, to bound memory.
_TAP_GROUPS = PANEL
# A whole period is one dense matrix while that stays below this size.
_LARGEST_DENSE = 2**21
# Short periods are repeated to about this length, to fill an accelerator's matrix unit.
_CHANNELS = 192


def polyphase_filter(
    x: Array,
    lengths: Array,
    counts: Array,
    start: Array | None = None,
    *,
    filter_: Polyphase,
    size: int,
) -> list[Array]:
    """The kernel."""
    x = pad_time(jnp.where(jnp.arange(x.shape[-1]) < lengths[..., None], x, 0), filter_.left, 0)
    if start is not None or filter_.interpolated:
        y = _by_cubics(x, filter_, size, np.int32(0) if start is None else start[..., None])
    else:
        y = _by_periods(x, filter_, size)
    return [jnp.where(jnp.arange(size) < counts[..., None], y, 0)]


def _by_periods(x: Array, filter_: Polyphase, size: int) -> Array:
    """Resamples with a table of the weights for each output in a period."""
    in_period, out_period = filter_.periods
    if (in_period + filter_.taps) * out_period <= _LARGEST_DENSE:
        return _by_convolution(x, filter_, size)
    weights, starts = panels(filter_, PANEL, x.dtype)
    starts, span = starts + filter_.left, weights.shape[1]
    count, reach = math.ceil(size / out_period), starts.max().item() + span
    x = resize_time(x, max(count - 1, 0) * in_period + reach)

    def block(first: Any, periods: int) -> Array:
        run = slice_time(x, first * in_period, max(periods - 1, 0) * in_period + reach)
        inputs = take_frames(cut_frames(run, reach, in_period, periods), starts, span)
        y = jnp.einsum("...jt,jtl->...jl", inputs, weights, precision="highest")
        y = y.reshape(*y.shape[:-2], -1)[..., :out_period]
        return y.reshape(*y.shape[:-2], -1)

    together = block_size(JAX, (*x.shape[:-1], count), len(starts) * span)
    return map_blocks(JAX, block, count, together)[..., :size]


def _by_convolution(x: Array, filter_: Polyphase, size: int) -> Array:
    """One convolution, whose channels are a period's samples: no frame is ever copied out."""
    repeats = max(_CHANNELS // max(filter_.periods), 1)
    in_period, out_period = (repeats * period for period in filter_.periods)
    weights = panels(filter_, out_period, x.dtype)[0][0]
    reach, periods = math.ceil(len(weights) / in_period), math.ceil(size / out_period)
    weights = resize_time(weights.T, reach * in_period).T.reshape(reach, in_period, out_period)
    steps = periods + reach - 1
    rows = resize_time(x, steps * in_period).reshape(-1, steps, in_period)
    y = xla_convolution(rows, weights, dimension_numbers=("NWC", "WIO", "NWC"))
    return y.reshape(*x.shape[:-1], -1)[..., :size]


def _by_cubics(x: Array, filter_: Polyphase, size: int, start: Any) -> Array:
    """Resamples with interpolated weights, where a period is too long to tabulate."""
    table, up = cubic_table(filter_, x.dtype), filter_.up
    phases, _, taps = table.shape
    groups = (
        np.arange(taps, dtype=np.int32).reshape(_TAP_GROUPS, -1),
        np.moveaxis(table.reshape(phases, 4, _TAP_GROUPS, -1), 2, 0),
    )

    def block(offset: Any, count: int) -> Array:
        # The weights repeat after `up` outputs.
        whole, ticks = scale_divmod(
            offset + jnp.arange(min(up, count), dtype=np.int32), filter_.down, up
        )
        carry, ticks = jnp.divmod(ticks + start, up)
        phase, fraction = scale_divmod(ticks, phases, up)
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

    return map_blocks(JAX, block, size, block_size(JAX, (*x.shape[:-1], size), taps // _TAP_GROUPS))
