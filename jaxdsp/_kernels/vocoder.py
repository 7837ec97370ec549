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
    valid: tuple[Array, Array],
    frames: Array,
    shares: Array,
    start: Array | None,
    locked: bool,
    runtime: Runtime,
) -> list[Array]:
    """Gives the outputs, and the next one's phases as unit complex numbers, `(..., bins)`.

    Args:
        X: Shape `(..., bins, time)`.
        valid: How many of its frames are not zero, and how many outputs to make.
        frames: With `shares`, where each output lies.
        start: The phases of the first output, by default those of the first input.
        locked: Whether phases are locked.
        runtime: Where to compute.
    """
    phases = np.zeros(X.shape[-2], X.dtype) if start is None else start
    return _KERNEL(X, *valid, frames, shares, phases, runtime=runtime, locked=locked)


def _results(X: Any, lengths: Any, counts: Any, frames: Any, *_: Any, locked: bool) -> Results:
    return [((X.shape[-2], frames.shape[-1]), X.dtype), (X.shape[-2:-1], X.dtype)]


@jax.custom_jvp
def _accumulated(turns: Array) -> Array:
    """The running sum of angles within a turn of zero, less whole turns."""
    if turns.dtype == np.float64:
        return jnp.cumsum(turns, -1) % 1
    # Integers add exactly, and overflow by whole turns.
    ticks = 4 * jnp.round(turns * 2.0**30).astype(np.int32)
    sums = jnp.cumsum(ticks, -1, np.int32).astype(turns.dtype) / 2.0**32
    steps = jnp.arange(count := turns.shape[-1], dtype=np.int32)
    lost = jnp.where(jnp.isnan(turns), steps, count).min(-1, keepdims=True, initial=count)
    return jnp.where(steps < lost, sums, np.nan)


_accumulated.defjvps(lambda tangent, *_: jnp.cumsum(tangent, -1))


def _nearest_peaks(sizes: Array) -> Array:
    """For each bin along the last axis, the nearest local maximum; the lower of two as near."""
    bins = jnp.arange(count := sizes.shape[-1], dtype=np.int32)
    peak = ((sizes > delayed(sizes, 1)) | (bins == 0)) & (sizes >= delayed(sizes, -1))
    below, above = latest(peak, -count), count - 1 - latest(peak[..., ::-1], -count)[..., ::-1]
    return jnp.where(bins - below <= above - bins, below, above).clip(0, count - 1)


def _locked_turns(gains: Array, sizes: Array) -> Array:
    """y[k, t] = y[p, t - 1] + gains[p, t] from zero, with p the peak nearest to k.

    Each round adds to a sum the one that it starts from, and so doubles its reach (Wyllie, 1979).
    """
    *batch, bins, count = gains.shape
    peaks = _nearest_peaks(sizes := sizes.swapaxes(-1, -2))
    # A NaN leaves all of its frame's peaks unknown.
    sums = take_time(gains.swapaxes(-1, -2), peaks) + 0 * sizes.sum(-1, keepdims=True)
    links = (jnp.arange(count, dtype=np.int32)[:, None] - 1) * bins + peaks

    def double(state: tuple[Array, ...], _: None) -> tuple[tuple[Array, ...], None]:
        sums, links = state
        sums += take_time(sums, links)
        return (sums - jnp.round(sums), jnp.where(links < 0, -1, take_time(links, links))), None

    start: tuple[Array, ...] = tuple(v.reshape(*batch, count * bins) for v in (sums, links))
    sums = jax.lax.scan(double, start, length=count.bit_length())[0][0]
    return sums.reshape(*batch, count, bins).swapaxes(-1, -2)


def _turns(z: Array) -> Array:
    return jnp.angle(jnp.where(z == 0, 1, z)) / (2 * np.pi)


def _polar(sizes: Array | float, turns: Array) -> Array:
    return jax.lax.complex(sizes * jnp.cos(2 * np.pi * turns), sizes * jnp.sin(2 * np.pi * turns))


def _portable(
    X: Array,
    lengths: Array,
    counts: Array,
    frames: Array,
    shares: Array,
    start: Array,
    *,
    locked: bool,
) -> list[Array]:
    X = jnp.where(jnp.arange(X.shape[-1]) < lengths[..., None, None], X, 0)
    frames, shares, sizes = frames[..., None, :], shares[..., None, :], magnitude(X)
    turns, counts = _turns(jnp.where(sizes == 0, 1, X)), counts[..., None, None]
    first = jnp.where(start[..., None] == 0, resized(turns, 1), _turns(start)[..., None])
    now, ahead = (take_time(turns, frames + step) for step in (0, 1))
    if locked:
        gains = delayed(ahead, 1) - now + resized(first, now.shape[-1])
        turned = _locked_turns(gains, take_time(sizes, frames))
        phases, following = now + turned, ahead + turned
    else:
        # Summed apart, because the difference of two floats would be rounded.
        gained = _accumulated(ahead) - _accumulated(now)
        phases, following = first + delayed(gained, 1), first + gained
    sizes = (1 - shares) * take_time(sizes, frames) + shares * take_time(sizes, frames + 1)
    y = jnp.where(jnp.arange(now.shape[-1]) < counts, _polar(sizes, phases), 0)
    return [y, _polar(1.0, jnp.where(counts > 0, take_time(following, counts - 1), first))[..., 0]]


def _native(*_: Any, locked: bool) -> NativeCall:
    return NativeCall("locked_vocoder" if locked else "vocoder", {})


_TABLE: Table = {"portable": _portable, "cpu": Native(_native)}
_KERNEL = Kernel("vocoder", (2, 0, 0, 1, 1, 1), _results, _TABLE)
_KERNEL.def_tangents(jvp_of(_portable))
