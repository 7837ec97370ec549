"""The searches behind peak finding. They give int32 positions, and have no derivative.

A list of peaks is a `Track` with a length for each row.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._core.slicing import delayed, resized
from jaxdsp._core.track import Track
from jaxdsp._kernels.kernel import Kernel, Native, Results, Table, for_each_row
from jaxdsp._kernels.pyramid import first_from, highest, pyramid

_INT = np.dtype(np.int32)


def maxima(x: Track, capacity: int) -> list[Array]:
    """The first and the last sample of so many local maxima, and how many there are in all."""
    data = x.runtime.stop_gradient(x.data)
    return _MAXIMA(data, x.row_lengths, runtime=x.runtime, capacity=capacity)


def spaced(peaks: Track, order: Array, distance: int) -> Array:
    """Whether each peak is kept, once each that is has dropped the lower ones that are closer.

    `order` numbers them from the lowest to the highest.
    """
    operands = peaks.data, peaks.row_lengths, order.astype(_INT)
    return _SPACED(*operands, runtime=peaks.runtime, distance=distance)[0] > 0


def bases(x: Track, peaks: Track, reach: int) -> list[Array]:
    """To the left and the right, the nearest lowest sample before one above the peak or NaN."""
    operands = x.runtime.stop_gradient(x.data), x.row_lengths, peaks.data, peaks.row_lengths
    return _BASES(*operands, runtime=x.runtime, reach=reach)


def crossings(x: Track, peaks: Track, levels: Array, left: Array, right: Array) -> list[Array]:
    """To the left and the right, the nearest sample that is not above the level, or that limit."""
    data, levels = x.runtime.stop_gradient((x.data, levels))
    return _CROSSINGS(data, peaks.data, peaks.row_lengths, levels, left, right, runtime=x.runtime)


def places(chosen: Array) -> Array:
    """Where each row's true values are, in order, followed by places that mean nothing."""
    if isinstance(chosen, np.ndarray):
        return np.argsort(~chosen, stable=True)
    return _PLACES(chosen)[0]


def _places(chosen: Array) -> tuple[Array]:
    slots, steps = jnp.cumsum(chosen, dtype=_INT) - 1, jnp.arange(len(chosen), dtype=_INT)
    return (jnp.zeros_like(steps).at[jnp.where(chosen, slots, len(steps))].set(steps, mode="drop"),)


def _maxima(x: Array, length: Array, *, capacity: int) -> tuple[Array, ...]:
    x = resized(x, max(len(x), 1))
    steps, before = jnp.arange(len(x), dtype=_INT), delayed(x, 1)
    changed, rose = (
        jax.lax.cummax(jnp.where(test, steps, 0)) for test in (x != before, x > before)
    )
    falls = (rose > 0) & (rose == changed) & (x > delayed(x, -1)) & (steps < length - 1)
    lasts = resized(_places(falls)[0], capacity)
    return rose[lasts], lasts, falls.sum(dtype=_INT)


def _spaced(peaks: Array, count: Array, order: Array, *, distance: int) -> tuple[Array]:
    numbers = jnp.arange(len(peaks), dtype=_INT)
    ranks, valid = jnp.zeros_like(order).at[order].set(numbers), numbers < count
    peaks = jnp.where(valid, peaks, np.iinfo(_INT).max)
    starts = jnp.searchsorted(peaks, peaks - distance, "right").astype(_INT)
    stops = jnp.searchsorted(peaks - distance, peaks, "left").astype(_INT)

    def settle(state: Any) -> Any:
        # Every peak that is the highest of the open ones near it is kept, all at once.
        kept, unsettled = state
        rivals = highest(pyramid(jnp.where(unsettled, ranks, -1), -1), starts, stops, -1)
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


def _bases(x: Array, length: Array, peaks: Array, count: Array, *, reach: int) -> tuple[Array, ...]:
    def search(row: Array, at: Array) -> Array:
        stops, depths = (
            first_from(pyramid(row, np.nan), at, lambda v: ~(v <= row[at])),
            pyramid(-row, np.nan),
        )
        deepest = highest(depths, at, at + jnp.minimum(stops - at, reach + 1), -np.inf)
        return first_from(depths, at, lambda v: ~(v < deepest))

    x = resized(x, max(len(x), 1))
    x = jnp.where(jnp.arange(len(x)) < length, x, np.nan)
    return _both_ways(search, x, jnp.arange(len(peaks)) < count, peaks)


def _crossings(
    x: Array, peaks: Array, count: Array, levels: Array, *limits: Array
) -> tuple[Array, ...]:
    def search(row: Array, at: Array, limit: Array) -> Array:
        found = first_from(pyramid(-row, np.nan), at, lambda v: ~(v < -levels))
        return jnp.maximum(jnp.minimum(found, limit), at)

    valid = jnp.arange(len(peaks)) < count
    return _both_ways(search, resized(x, max(len(x), 1)), valid, peaks, jnp.stack(limits))


def _kernel(
    row: Callable[..., Any],
    ranks: tuple[int, ...],
    results: Callable[..., Results],
    *options: str,
    native: bool = True,
) -> Kernel:
    """From a twin for one row, which has the kernel's name."""
    name = row.__name__.removeprefix("_")
    table: Table = {"cpu": Native.named(name, *options)} if native else {}
    return Kernel(name, ranks, results, {"portable": for_each_row(row, ranks), **table})


def _lists(count: int, like: int) -> Callable[..., Results]:
    return lambda *operands, **_: [(operands[like].shape[-1:], _INT)] * count


_MAXIMA = _kernel(_maxima, (1, 0), lambda *_, capacity: [((capacity,), _INT)] * 2 + [((), _INT)])
_SPACED = _kernel(_spaced, (1, 0, 1), _lists(1, like=0), "distance")
_BASES = _kernel(_bases, (1, 0, 1, 0), _lists(2, like=2), "reach")
_CROSSINGS = _kernel(_crossings, (1, 1, 0, 1, 1, 1), _lists(2, like=1))
_PLACES = _kernel(_places, (1,), _lists(1, like=0), native=False)
