"""The definition, in plain JAX. Angles are in turns."""

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._core.safe_math import magnitude
from jaxdsp._core.slicing import last_chosen_step, resize_time, shift_time, take_time


def advance_phases(
    X: Array,
    lengths: Array,
    counts: Array,
    frames: Array,
    shares: Array,
    start: Array,
    *,
    locked: bool,
) -> list[Array]:
    """The kernel."""
    X = jnp.where(jnp.arange(X.shape[-1]) < lengths[..., None, None], X, 0)
    frames, shares, sizes = frames[..., None, :], shares[..., None, :], magnitude(X)
    turns, counts = _turns(jnp.where(sizes == 0, 1, X)), counts[..., None, None]
    first = jnp.where(start[..., None] == 0, resize_time(turns, 1), _turns(start)[..., None])
    now, ahead = (take_time(turns, frames + step) for step in (0, 1))
    if locked:
        gains = shift_time(ahead, 1) - now + resize_time(first, now.shape[-1])
        turned = _locked_turns(gains, take_time(sizes, frames))
        phases, following = now + turned, ahead + turned
    else:
        # Summed apart, because the difference of two floats would be rounded.
        gained = _sum_of_turns(ahead) - _sum_of_turns(now)
        phases, following = first + shift_time(gained, 1), first + gained
    sizes = (1 - shares) * take_time(sizes, frames) + shares * take_time(sizes, frames + 1)
    y = jnp.where(jnp.arange(now.shape[-1]) < counts, _polar(sizes, phases), 0)
    return [y, _polar(1.0, jnp.where(counts > 0, take_time(following, counts - 1), first))[..., 0]]


@jax.custom_jvp
def _sum_of_turns(turns: Array) -> Array:
    """The running sum of angles within a turn of zero, less whole turns."""
    if turns.dtype == np.float64:
        return jnp.cumsum(turns, -1) % 1
    # Integers add exactly, and overflow by whole turns.
    ticks = 4 * jnp.round(turns * 2.0**30).astype(np.int32)
    sums = jnp.cumsum(ticks, -1, np.int32).astype(turns.dtype) / 2.0**32
    steps = jnp.arange(count := turns.shape[-1], dtype=np.int32)
    lost = jnp.where(jnp.isnan(turns), steps, count).min(-1, keepdims=True, initial=count)
    return jnp.where(steps < lost, sums, np.nan)


_sum_of_turns.defjvps(lambda tangent, *_: jnp.cumsum(tangent, -1))


def _nearest_peaks(sizes: Array) -> Array:
    """For each bin along the last axis, the nearest local maximum; the lower of two as near."""
    bins = jnp.arange(count := sizes.shape[-1], dtype=np.int32)
    peak = ((sizes > shift_time(sizes, 1)) | (bins == 0)) & (sizes >= shift_time(sizes, -1))
    below = last_chosen_step(peak, -count)
    above = count - 1 - last_chosen_step(peak[..., ::-1], -count)[..., ::-1]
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
