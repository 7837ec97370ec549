"""The kernels and their shapes. They have no derivatives."""

from collections.abc import Callable
from typing import Any

import numpy as np

from jaxdsp._boundary import Track
from jaxdsp._core.dtypes import Array
from jaxdsp._ops.peaks import reference
from jaxdsp._primitive import Kernel, Native, Results, for_each_row
from jaxdsp._runtime import Runtime

_INT = np.dtype(np.int32)


def maxima(x: Track, capacity: int) -> list[Array]:
    """The first and last sample of up to `capacity` local maxima, and how many there are."""
    data = x.runtime.stop_gradient(x.data)
    first, last, counts = _MAXIMA(data, x.row_lengths, runtime=x.runtime, capacity=capacity)
    _, most = x.runtime.bounds(counts, capacity)
    return [first[..., :most], last[..., :most], counts]


def spaced(peaks: Track, order: Array, distance: int) -> Array:
    """Which peaks remain if, from the highest down, each drops those closer than `distance`.

    `order` numbers them from the lowest to the highest.
    """
    operands = peaks.data, peaks.row_lengths, order.astype(_INT)
    return _SPACED(*operands, runtime=peaks.runtime, distance=distance)[0] > 0


def bases(x: Track, peaks: Track, reach: int) -> list[Array]:
    """On each side of a peak, the lowest sample before one that is NaN or above the peak."""
    operands = x.runtime.stop_gradient(x.data), x.row_lengths, peaks.data, peaks.row_lengths
    return _BASES(*operands, runtime=x.runtime, reach=reach)


def crossings(x: Track, peaks: Track, levels: Array, left: Array, right: Array) -> list[Array]:
    """On each side of a peak, the first sample at or below its level, or else that side's limit."""
    data, levels = x.runtime.stop_gradient((x.data, levels))
    return _CROSSINGS(data, peaks.data, peaks.row_lengths, levels, left, right, runtime=x.runtime)


def places(chosen: Array, runtime: Runtime) -> Array:
    """Where each row's true values are, in order, perhaps followed by meaningless places."""
    return _PLACES(chosen, runtime=runtime)[0]


def _places_in_numpy(chosen: Array, runtime: Runtime) -> list[Array]:
    return [np.flatnonzero(chosen) if chosen.ndim == 1 else np.argsort(~chosen, stable=True)]


def _positions_like(count: int, like: int) -> Callable[..., Results]:
    """The rule for `count` results of int32, each as long as the operand with the number `like`."""
    return lambda *operands, **_: [(operands[like].shape[-1:], _INT)] * count


def _maxima_results(*_: Any, capacity: int) -> Results:
    return [((capacity,), _INT), ((capacity,), _INT), ((), _INT)]


def _kernel(name: str, ranks: tuple[int, ...], results: Any, row: Any, *options: str) -> Kernel:
    return Kernel(name, ranks, results, for_each_row(row, ranks), cpu=Native.named(name, *options))


_MAXIMA = _kernel("maxima", (1, 0), _maxima_results, reference.row_maxima)
_SPACED = _kernel("spaced", (1, 0, 1), _positions_like(1, 0), reference.row_spaced, "distance")
_BASES = _kernel("bases", (1, 0, 1, 0), _positions_like(2, 2), reference.row_bases, "reach")
_CROSSINGS = _kernel(
    "crossings", (1, 1, 0, 1, 1, 1), _positions_like(2, 1), reference.row_crossings
)
# This one has no C++. It is a kernel so that its scatter gets the rules for sharding.
_PLACES = Kernel(
    "places",
    (1,),
    _positions_like(1, 0),
    for_each_row(reference.true_places, (1,)),
    numpy=_places_in_numpy,
)
