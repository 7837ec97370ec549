"""The mean or the least-squares line of each row, removed."""

from typing import Literal

import numpy as np

from jaxdsp._boundary import Track
from jaxdsp._boundary.parts import on_real_and_imag
from jaxdsp._core.dtypes import Array, is_complex
from jaxdsp._ops.elementwise.op import Elementwise

Trend = Literal["constant", "linear"]


def remove_trend(x: Track, trend: Trend) -> Track:
    """Each row less its trend."""
    if is_complex(x):
        return on_real_and_imag(lambda part: remove_trend(part, trend), x)
    data, count = x.fill_padding(), x.xp.maximum(x.row_lengths[..., None], 1).astype(x.dtype)
    mean = _identity.sums(data, runtime=x.runtime) / count
    if trend == "constant":
        return x.with_data(_subtract_mean(data, mean, runtime=x.runtime))
    # Time is counted from the middle and in whole lengths, so that it is orthogonal to the mean.
    times = x.with_data((np.arange(x.size, dtype=x.dtype) - (count - 1) / 2) / count).fill_padding()
    spread = x.xp.maximum(count - 1 / count, 1) / 12
    slope = _moment.sums(data, mean, times, runtime=x.runtime) / spread
    return x.with_data(_subtract_line(data, mean, slope, times, runtime=x.runtime))


@Elementwise
def _identity(x: Array) -> Array:
    return x


@Elementwise
def _subtract_mean(x: Array, mean: Array) -> Array:
    return x - mean


@Elementwise
def _moment(x: Array, mean: Array, times: Array) -> Array:
    return (x - mean) * times


@Elementwise
def _subtract_line(x: Array, mean: Array, slope: Array, times: Array) -> Array:
    return x - mean - slope * times
