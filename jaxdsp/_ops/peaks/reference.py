"""The definition, in plain JAX."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._core.slicing import resize_time, shift_time
from jaxdsp._ops.peaks.pyramid import build_pyramid, first_passing, range_maximum

_INT = np.dtype(np.int32)


def true_places(chosen: Array) -> tuple[Array]:
    """`places`, of one row."""
    slots, steps = jnp.cumsum(chosen, dtype=_INT) - 1, jnp.arange(len(chosen), dtype=_INT)
    return (jnp.zeros_like(steps).at[jnp.where(chosen, slots, len(steps))].set(steps, mode="drop"),)


def row_maxima(x: Array, length: Array, *, capacity: int) -> tuple[Array, ...]:
    """`maxima`, of one row."""
    x = resize_time(x, max(len(x), 1))
    steps, before = jnp.arange(len(x), dtype=_INT), shift_time(x, 1)
    changed, rose = (
        jax.lax.cummax(jnp.where(test, steps, 0)) for test in (x != before, x > before)
    )
    falls = (rose > 0) & (rose == changed) & (x > shift_time(x, -1)) & (steps < length - 1)
    lasts = resize_time(true_places(falls)[0], capacity)
    firsts = rose[lasts]
    return firsts + ((lasts - firsts) >> 1), lasts - firsts + 1, falls.sum(dtype=_INT)


def row_spaced(peaks: Array, count: Array, order: Array, *, distance: int) -> tuple[Array]:
    """`spaced`, of one row."""
    numbers = jnp.arange(len(peaks), dtype=_INT)
    ranks, valid = jnp.zeros_like(order).at[order].set(numbers), numbers < count
    peaks = jnp.where(valid, peaks, np.iinfo(_INT).max)
    starts = jnp.searchsorted(peaks, peaks - distance, "right").astype(_INT)
    stops = jnp.searchsorted(peaks - distance, peaks, "left").astype(_INT)

    def settle(state: Any) -> Any:
        # Every peak that is the highest of the undecided ones near it is kept, all at once.
        kept, unsettled = state
        rivals = range_maximum(
            build_pyramid(jnp.where(unsettled, ranks, -1), -1), starts, stops, -1
        )
        winners = unsettled & (rivals == ranks)
        before = jnp.pad(jnp.cumsum(winners, dtype=_INT), (1, 0))
        return kept | winners, unsettled & (before[stops] == before[starts])

    start = jnp.zeros_like(valid), valid
    return (jax.lax.while_loop(lambda state: state[1].any(), settle, start)[0].astype(_INT),)


def _both_ways(
    search: Callable[..., Array], x: Array, valid: Array, *positions: Array
) -> tuple[Array, ...]:
    """Runs a search to the right on the mirrored row too. Positions may be given for each side."""
    last = len(x) - 1
    pairs = (jnp.broadcast_to(p, (2, len(valid))).clip(0, last) for p in positions)
    left, right = jax.vmap(search)(
        jnp.stack([x[::-1], x]), *(jnp.stack([last - p[0], p[1]]) for p in pairs)
    )
    return jnp.where(valid, last - left, 0), jnp.where(valid, right, 0)


def row_bases(
    x: Array, length: Array, peaks: Array, count: Array, *, reach: int
) -> tuple[Array, ...]:
    """`bases`, of one row."""

    def search(row: Array, at: Array) -> Array:
        stops = first_passing(build_pyramid(row, np.nan), at, lambda v: ~(v <= row[at]))
        depths = build_pyramid(-row, np.nan)
        deepest = range_maximum(depths, at, at + jnp.minimum(stops - at, reach + 1), -np.inf)
        return first_passing(depths, at, lambda v: ~(v < deepest))

    x = resize_time(x, max(len(x), 1))
    x = jnp.where(jnp.arange(len(x)) < length, x, np.nan)
    return _both_ways(search, x, jnp.arange(len(peaks)) < count, peaks)


def row_crossings(
    x: Array, peaks: Array, count: Array, levels: Array, *limits: Array
) -> tuple[Array, ...]:
    """`crossings`, of one row."""

    def search(row: Array, at: Array, limit: Array) -> Array:
        found = first_passing(build_pyramid(-row, np.nan), at, lambda v: ~(v < -levels))
        return jnp.maximum(jnp.minimum(found, limit), at)

    valid = jnp.arange(len(peaks)) < count
    return _both_ways(search, resize_time(x, max(len(x), 1)), valid, peaks, jnp.stack(limits))
