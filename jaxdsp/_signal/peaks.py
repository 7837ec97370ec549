"""Finding peaks, and choosing among them."""

import functools
import math
import operator
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from jaxdsp._boundary import Padded, Signal, Track, answers_in_kind, as_operand, run
from jaxdsp._core import checks
from jaxdsp._core.checks import MAX_SAMPLES
from jaxdsp._core.dtypes import Array, ArrayLike, is_traced, to_double
from jaxdsp._core.slicing import resize_time, take_time, take_within
from jaxdsp._ops.peaks.op import maxima, places, spaced
from jaxdsp._signal.peak_shapes import (
    as_indices,
    checked_reach,
    checked_signal,
    heights,
    prominences,
    warn_of_zeros,
    widths,
)

# The least value, or the least and the greatest. Each is None, a number or an array like `x`.
Condition = ArrayLike | tuple[Any, Any] | None
_Bounds = tuple[Array | None, Array | None]
# In the order in which they are tried.
_PROPERTIES = {
    "plateau_size": ("plateau_sizes", "left_edges", "right_edges"),
    "height": ("peak_heights",),
    "threshold": ("left_thresholds", "right_thresholds"),
    "prominence": ("prominences", "left_bases", "right_bases"),
    "width": ("widths", "width_heights", "left_ips", "right_ips"),
}


@answers_in_kind
def find_peaks(
    x: Signal,
    height: Condition = None,
    threshold: Condition = None,
    distance: float | None = None,
    prominence: Condition = None,
    width: Condition = None,
    wlen: float | None = None,
    rel_height: float = 0.5,
    plateau_size: Condition = None,
    *,
    size: int | None = None,
) -> tuple[Any, dict[str, Any]]:
    """The local maxima that meet every condition, and the properties that were measured for those.

    Args:
        x: Shape `(samples,)`; or with `size`, `(..., samples)`.
        height: The least height, or the least and the greatest. Each is None, a number or an array
            like `x`, and may be traced. The other conditions take the same forms.
        threshold: How far a peak must be above both of its neighbours.
        distance: The fewest samples between peaks. Lower ones give way.
        prominence: How far it must be above the higher of its two bases.
        width: Its width in samples, at `rel_height`.
        wlen: The width of the window in which bases are sought; by default all of `x`.
        rel_height: The share of the prominence below the peak at which its width is measured.
        plateau_size: The samples in its flat top.
        size: Room for so many peaks, the first ones. It is needed under `jit` and `vmap`, and for
            several rows. Every result is then a `Padded`, with a length for each row.

    Returns:
        The positions, and a dict of properties, which have gradients.

    See Also:
        `peak_prominences` and `peak_widths` measure given peaks.

    Example:
        >>> x = jnp.array([0.0, 2, 0, 1, 0, 3, 0])
        >>> dsp.signal.find_peaks(x, height=1.5)[0]
        Array([1, 5], dtype=int32)
        >>> peaks, _ = jax.jit(lambda x: dsp.signal.find_peaks(x, size=4))(x)
        >>> peaks.data, int(peaks.lengths)
        (Array([1, 3, 5, 0], dtype=int32), 3)
    """
    track = checked_signal(x)
    prominence = (None, None) if prominence is None and width is not None else prominence
    given = zip(_PROPERTIES, (plateau_size, height, threshold, prominence, width), strict=True)
    bounds = {
        name: _checked_bounds(name, value, track) for name, value in given if value is not None
    }
    least = 1 if distance is None else checks.number("distance", distance, 1)
    gap = min(math.ceil(least), MAX_SAMPLES)
    if size is None and track.data.ndim > 1:
        raise ValueError(f"x must have one axis unless size is given, got shape {track.data.shape}")
    size = None if size is None else checks.integer("size", size, 0)
    share = checks.number("rel_height", rel_height, 0)
    found = run(
        _find_peaks, track, bounds, share, distance=gap, reach=checked_reach(wlen), size=size
    )
    found = without_padding(found) if size is None else found
    names = [name for condition in bounds for name in _PROPERTIES[condition]]
    properties = dict(zip(names, found[1:], strict=True))
    for name in {"prominence", "width"} & bounds.keys():
        warn_of_zeros(name, properties[name + "s"])
    return found[0], properties


def _checked_bounds(name: str, value: Any, x: Track) -> _Bounds:
    paired = isinstance(value, tuple | list) or np.shape(value) == (2,)
    ends = (
        (np.asarray(value) if isinstance(value, jax.Array) and not is_traced(value) else value)
        if paired
        else (value, None)
    )
    if len(ends) != 2:
        raise ValueError(f"{name} must be a least value or (least, greatest), got {value!r:.80}")
    low, high = (None if end is None else as_operand(name, end, x, rank=0) for end in ends)
    for bound in (low, high):
        if bound is not None and bound.ndim:
            checks.fits(name, bound.shape, x.data.shape)
    return low, high


def without_padding(columns: Sequence[Any]) -> Sequence[Any]:
    """Lists of one length, as arrays. That length must be concrete."""
    if not isinstance(columns[0], Padded):
        return columns
    if is_traced(columns[0].lengths):
        raise TypeError(
            "size must be given under jit or vmap, since the number of peaks sets a shape; got None"
        )
    return [_crop(column.data, int(column.lengths)) for column in columns]


def _crop(data: Array, count: int) -> Array:
    """Crops in NumPy, since each count would compile a slice, unless a gradient must be kept."""
    if isinstance(data, np.ndarray) or is_traced(data):
        return data[:count]
    return jax.device_put(np.asarray(data)[:count])


class _Candidates:
    """The peaks that are still in the running, with what is known of them."""

    def __init__(self, peaks: Track) -> None:
        self.peaks, self.columns = peaks, [peaks.data]

    def keep(self, chosen: Array) -> None:
        """Drops the peaks that are not chosen."""
        chosen = self.peaks.with_data(chosen).fill_padding(False)
        index = places(chosen, self.peaks.runtime)
        self.columns = [take_within(column, index) for column in self.columns]
        counts = chosen.sum(-1, np.int32) if self.peaks.is_padded else None
        self.peaks = self.peaks.with_data(self.columns[0], counts)

    def require(self, bounds: _Bounds, columns: Sequence[Array], compared: int = 1) -> None:
        """Records properties, and keeps the peaks whose first `compared` ones are within bounds."""
        self.columns += columns
        tests = []
        for bound, passes in zip(bounds, (operator.ge, operator.le), strict=True):
            if bound is not None:
                if bound.shape[-1:] not in ((), (1,)):
                    bound = take_time(bound, self.columns[0])
                tests += [passes(values, bound) for values in columns[:compared]]
        if tests:
            self.keep(functools.reduce(operator.and_, tests))


def _find_peaks(
    x: Track,
    bounds: dict[str, _Bounds],
    share: float,
    *,
    distance: int,
    reach: int,
    size: int | None,
) -> tuple[Track, ...]:
    middles, plateaus = maxima(x, max(x.size // 2, 1))
    found = _Candidates(middles)
    if "plateau_size" in bounds:
        left = middles.data - ((plateaus.data - 1) >> 1)
        found.require(bounds["plateau_size"], [plateaus.data, left, left + plateaus.data - 1])
    if "height" in bounds:
        found.require(bounds["height"], [heights(x, found.peaks.data)])
    if "threshold" in bounds:
        top, *sides = (heights(x, found.peaks.data + step) for step in (0, -1, 1))
        found.require(bounds["threshold"], [top - side for side in sides], compared=2)
    if distance > 1:
        # Under NumPy this is scipy's sort, which settles ties as scipy does.
        tops = x.runtime.stop_gradient(heights(x, found.peaks.data))
        order = x.xp.argsort(to_double(tops))
        found.keep(spaced(found.peaks, order, distance))
    if "prominence" in bounds:
        found.require(bounds["prominence"], prominences(x, found.peaks, reach))
    if "width" in bounds:
        found.require(bounds["width"], widths(x, found.peaks, found.columns[-3:], share))
    columns = (as_indices(v, x) if v.dtype.kind == "i" else v for v in found.columns)
    if size is None and not found.peaks.is_padded:
        return tuple(map(x.unpadded_like, columns))
    size = found.peaks.size if size is None else size
    return tuple(
        Track(resize_time(v, size), x.xp.minimum(found.peaks.lengths, size), x.runtime)
        for v in columns
    )
