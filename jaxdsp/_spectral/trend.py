"""The mean or the least-squares line of each row, removed."""

from typing import Literal

import numpy as np

from jaxdsp._core.dtypes import Array, is_complex
from jaxdsp._core.parts import by_parts
from jaxdsp._core.track import Track
from jaxdsp._kernels.elementwise import Elementwise

Trend = Literal["constant", "linear"]


def detrended(x: Track, trend: Trend) -> Track:
    """Each row less its trend."""
    if is_complex(x):
        return by_parts(lambda part: detrended(part, trend), x)
    data, count = x.filled(), x.xp.maximum(x.row_lengths[..., None], 1).astype(x.dtype)
    mean = _same.sums(x.runtime, data) / count
    if trend == "constant":
        return x.with_data(_less(x.runtime, data, mean))
    # Time is counted from the middle and in whole lengths, so that it is orthogonal to the mean.
    times = x.with_data((np.arange(x.size, dtype=x.dtype) - (count - 1) / 2) / count).filled()
    spread = x.xp.maximum(count - 1 / count, 1) / 12
    slope = _moment.sums(x.runtime, data, mean, times) / spread
    return x.with_data(_less_line(x.runtime, data, mean, slope, times))


@Elementwise
def _same(x: Array) -> Array:
    return x


@Elementwise
def _less(x: Array, mean: Array) -> Array:
    return x - mean


@Elementwise
def _moment(x: Array, mean: Array, times: Array) -> Array:
    return (x - mean) * times


@Elementwise
def _less_line(x: Array, mean: Array, slope: Array, times: Array) -> Array:
    return x - mean - slope * times
