"""The kernels and their shapes. They have no derivatives."""

from collections.abc import Callable
from typing import Any

import numpy as np

from jaxdsp._boundary import Track
from jaxdsp._core.dtypes import Array
from jaxdsp._core.recording import call_or_record
from jaxdsp._ops.peaks import reference
from jaxdsp._primitive import Kernel, Native, Results, for_each_row
from jaxdsp._runtime import Operation, Runtime

_INT = np.dtype(np.int32)


def maxima(x: Track, capacity: int) -> tuple[Track, Track]:
    """The middle sample of up to `capacity` local maxima, and the size of each one's flat top."""
    data = x.runtime.stop_gradient(x.data)
    *both, counts = _MAXIMA(data, x.row_lengths, runtime=x.runtime, capacity=capacity)
    return _LISTS(both, counts, runtime=x.runtime)


def _padded_lists(columns: list[Array], counts: Array) -> tuple[Track, ...]:
    return tuple(Track(column, counts) for column in columns)


def _cropped_lists(columns: list[Array], counts: Array, runtime: Runtime) -> tuple[Track, ...]:
    """NumPy can drop the padding: all of it for one row, which is then not padded at all."""
    cropped = (call_or_record(_crop, column, counts, fixed_shape=False) for column in columns)
    return tuple(Track(column, counts if counts.ndim else None, runtime) for column in cropped)


def _crop(column: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return column[..., : counts.max(initial=0) if counts.ndim else counts.item()]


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
    if chosen.ndim == 1:
        return [call_or_record(np.flatnonzero, chosen, fixed_shape=False)]
    return [np.argsort(~chosen, stable=True)]


def _positions_like(count: int, like: int) -> Callable[..., Results]:
    """The rule for `count` results of int32, each as long as the operand with the number `like`."""
    return lambda *operands, **_: [(operands[like].shape[-1:], _INT)] * count


def _maxima_results(*_: Any, capacity: int) -> Results:
    return [((capacity,), _INT), ((capacity,), _INT), ((), _INT)]


def _kernel(name: str, ranks: tuple[int, ...], results: Any, row: Any, *options: str) -> Kernel:
    return Kernel(name, ranks, results, for_each_row(row, ranks), cpu=Native.named(name, *options))


_LISTS = Operation(on_jax=_padded_lists, on_numpy=_cropped_lists)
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
