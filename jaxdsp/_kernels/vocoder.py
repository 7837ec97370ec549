"""The phase vocoder (Flanagan and Golden, 1966; Laroche and Dolson, 1999).

Output t lies `shares[t]` of the way from input `frames[t]` to the next. Its magnitude is
interpolated between those two, and the next output's phase is its own plus their difference.

With locked phases only the peaks of each input frame advance so. Any other bin is turned from its
input phase by as much as the nearest peak is, which keeps the shape of each partial.
"""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._core.runtime import Runtime
from jaxdsp._core.safe_math import magnitude
from jaxdsp._core.slicing import delayed, latest, resized, take_time
from jaxdsp._kernels.kernel import Kernel, Native, Results, Table
from jaxdsp._kernels.library import NativeCall
from jaxdsp._kernels.pullback import jvp_of


def vocoder(
    X: Array,
    lengths: Array,
    counts: Array,
    frames: Array,
    shares: Array,
    locked: bool,
    runtime: Runtime,
) -> Array:
    """Makes `counts` outputs from `(..., bins, time)`, which is zero from `lengths` on."""
    return _KERNEL(X, lengths, counts, frames, shares, runtime=runtime, locked=locked)[0]


def _results(
    X: Any, lengths: Any, counts: Any, frames: Any, shares: Any, *, locked: bool
) -> Results:
    return [((X.shape[-2], frames.shape[-1]), X.dtype)]


@jax.custom_jvp
def _accumulated(turns: Array) -> Array:
    """The running sum of angles within a turn of zero, less whole turns."""
    if turns.dtype == np.float64:
        return jnp.cumsum(turns, -1) % 1
    # Integers add exactly, and overflow by whole turns.
    ticks = 4 * jnp.round(turns * 2.0**30).astype(np.int32)
    return jnp.cumsum(ticks, -1, np.int32).astype(turns.dtype) / 2.0**32


_accumulated.defjvps(lambda tangent, *_: jnp.cumsum(tangent, -1))


def _nearest_peaks(sizes: Array) -> Array:
    """For each bin along the last axis, the nearest local maximum; the lower of two as near."""
    bins = jnp.arange(count := sizes.shape[-1], dtype=np.int32)
    peak = ((sizes > delayed(sizes, 1)) | (bins == 0)) & (sizes >= delayed(sizes, -1))
    below, above = latest(peak, -count), count - 1 - latest(peak[..., ::-1], -count)[..., ::-1]
    return jnp.where(bins - below <= above - bins, below, above).clip(0, count - 1)


def _locked_turns(gains: Array, sizes: Array) -> Array:
    """y[k, t] = y[p, t - 1] + gains[p, t], with p the peak nearest to k, and y[k, 0] = 0.

    Each round adds to a sum the one that it starts from, and so doubles its reach (Wyllie, 1979).
    """
    *batch, bins, count = gains.shape
    peaks, times = (
        _nearest_peaks(sizes.swapaxes(-1, -2)),
        jnp.arange(count, dtype=np.int32)[:, None],
    )
    sums = jnp.where(times > 0, take_time(gains.swapaxes(-1, -2), peaks), 0)
    links = jnp.maximum(times - 1, 0) * bins + peaks

    def double(state: tuple[Array, ...], _: None) -> tuple[tuple[Array, ...], None]:
        further, beyond = (take_time(v, state[1]) for v in state)
        return (state[0] + further - jnp.round(state[0] + further), beyond), None

    start: tuple[Array, ...] = tuple(v.reshape(*batch, count * bins) for v in (sums, links))
    sums = jax.lax.scan(double, start, length=count.bit_length())[0][0]
    return sums.reshape(*batch, count, bins).swapaxes(-1, -2)


def _portable(
    X: Array, lengths: Array, counts: Array, frames: Array, shares: Array, *, locked: bool
) -> list[Array]:
    X = jnp.where(jnp.arange(X.shape[-1]) < lengths[..., None, None], X, 0)
    frames, shares, sizes = frames[..., None, :], shares[..., None, :], magnitude(X)
    turns = jnp.angle(jnp.where(sizes == 0, 1, X)) / (2 * np.pi)
    now, ahead = (take_time(turns, frames + step) for step in (0, 1))
    if locked:
        turns = now + _locked_turns(delayed(ahead, 1) - now, take_time(sizes, frames))
    else:
        # Summed apart, because the difference of two floats would be rounded.
        turns = resized(turns, 1) + delayed(_accumulated(ahead) - _accumulated(now), 1)
    sizes = (1 - shares) * take_time(sizes, frames) + shares * take_time(sizes, frames + 1)
    y = jax.lax.complex(sizes * jnp.cos(2 * np.pi * turns), sizes * jnp.sin(2 * np.pi * turns))
    return [jnp.where(jnp.arange(y.shape[-1]) < counts[..., None, None], y, 0)]


def _native(*_: Any, locked: bool) -> NativeCall:
    return NativeCall("locked_vocoder" if locked else "vocoder", {})


_TABLE: Table = {"portable": _portable, "cpu": Native(_native)}
_KERNEL = Kernel("vocoder", (2, 0, 0, 1, 1), _results, _TABLE)
_KERNEL.def_tangents(jvp_of(_portable))
