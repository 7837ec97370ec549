"""Rational resampling, as a matrix product, by overlap-save or from an interpolated table."""

import math
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._core.framing import cut_frames, take_frames
from jaxdsp._core.products import convolution
from jaxdsp._core.slicing import pad_time, resized
from jaxdsp._core.track import Track
from jaxdsp._kernels.kernel import Kernel, Native, one_signal
from jaxdsp._kernels.library import NativeCall
from jaxdsp._kernels.polyphase import PANEL, Polyphase, block_gains, cubic_table, panels

# The twin works through the taps of an interpolated filter in this many groups, to bound memory.
_TAP_GROUPS = PANEL
# The twin multiplies by one dense matrix for a whole period while that stays below this size.
_LARGEST_DENSE = 2**21
# Short periods are repeated to about this length, to fill an accelerator's matrix unit.
_CHANNELS = 192
_FEWEST_BLOCKS = 6


def resample(x: Track, filter_: Polyphase, size: int, counts: Array) -> Track:
    """Gives `size` outputs a row, of which each clip's `counts` are valid."""
    operands = x.data, x.row_lengths, x.per_row(counts)
    (y,) = _KERNEL(*operands, runtime=x.runtime, filter_=filter_, size=size)
    return x.with_data(y, counts, zeroed=True)


def _portable(
    x: Array, lengths: Array, counts: Array, *, filter_: Polyphase, size: int
) -> list[Array]:
    x = pad_time(jnp.where(jnp.arange(x.shape[-1]) < lengths[..., None], x, 0), filter_.left, 0)
    y = (_interpolated if filter_.interpolated else _periodic)(x, filter_, size)
    return [jnp.where(jnp.arange(size) < counts[..., None], y, 0)]


def _periodic(x: Array, filter_: Polyphase, size: int) -> Array:
    in_period, out_period = filter_.periods
    if (in_period + filter_.taps) * out_period <= _LARGEST_DENSE:
        return _convolved(x, filter_, size)
    weights, starts = panels(filter_, PANEL, x.dtype)
    starts, span = starts + filter_.left, weights.shape[1]
    frames = cut_frames(x, starts.max().item() + span, in_period, math.ceil(size / out_period))
    y = jnp.einsum(
        "...jt,jtl->...jl", take_frames(frames, starts, span), weights, precision="highest"
    )
    y = y.reshape(*y.shape[:-2], -1)[..., :out_period]
    return y.reshape(*y.shape[:-2], -1)[..., :size]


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


def _interpolated(x: Array, filter_: Polyphase, size: int) -> Array:
    table = cubic_table(filter_, x.dtype)
    phases, _, taps = table.shape
    # Positions are worked out on the host for one period, where int64 keeps them exact.
    whole, remainder = np.divmod(np.arange(min(filter_.up, size)) * filter_.down, filter_.up)
    phase, fraction = np.divmod(remainder * phases, filter_.up)
    u = (fraction / filter_.up).astype(x.dtype)[:, None]
    period, within = jnp.divmod(jnp.arange(size), filter_.up)
    first = period * filter_.down + jnp.asarray(whole)[within]
    x = resized(x, size * filter_.down // filter_.up + taps)

    def add_group(y: jax.Array, group: tuple[Array, Array]) -> tuple[jax.Array, None]:
        lags, cubics = group
        c = cubics[phase]
        weights = c[:, 0] + u * (c[:, 1] + u * (c[:, 2] + u * c[:, 3]))
        return y + (x[..., first[:, None] + lags] * weights[within]).sum(-1), None

    groups = (
        np.arange(taps).reshape(_TAP_GROUPS, -1),
        np.moveaxis(table.reshape(phases, 4, _TAP_GROUPS, -1), 2, 0),
    )
    return jax.lax.scan(add_group, jnp.zeros((*x.shape[:-1], size), x.dtype), groups)[0]


def _native(x: Any, *_: Any, filter_: Polyphase, size: int) -> NativeCall:
    options: dict[str, float]
    runs, hop = filter_.blocks or (0, 0)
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
    if filter_.interpolated:
        options = {"up": filter_.up, "down": filter_.down, "left": filter_.left}
        return NativeCall("resample_interpolated", options, [cubic_table(filter_, x.dtype)])
    options = dict(zip(("in_period", "out_period"), filter_.periods, strict=True))
    return NativeCall("resample_periodic", options, panels(filter_, PANEL, x.dtype))


def _tangents(
    operands: Sequence[Array], tangents: Sequence[Any], _: Any, **params: Any
) -> list[Array]:
    return _KERNEL.bind(tangents[0], *operands[1:], **params)


def _transpose(
    cotangents: Sequence[Array],
    x: Any,
    lengths: Array,
    counts: Array,
    *,
    filter_: Polyphase,
    size: int,
) -> list[Array]:
    return _KERNEL(*cotangents, counts, lengths, filter_=filter_.transposed(), size=x.shape[-1])


_KERNEL = Kernel("resample", (1, 0, 0), one_signal, {"portable": _portable, "cpu": Native(_native)})
_KERNEL.def_tangents(_tangents)
_KERNEL.def_transpose(_transpose)
