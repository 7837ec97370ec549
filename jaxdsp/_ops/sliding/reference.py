"""The definition, for both runtimes."""

import dataclasses

import numpy as np

from jaxdsp._core.dtypes import Array, to_double
from jaxdsp._core.safe_math import maximum_or_nan, safe_power
from jaxdsp._core.slicing import pad_time, take_time
from jaxdsp._runtime import JAX, Runtime


@dataclasses.dataclass(frozen=True)
class Sliding:
    """Each frame's window, which is moved as far as it must be to lie within the clip.

    Attributes:
        width: Its frames, where there are so many.
        ahead: How many of those lie after the frame.
        fewest: Near the start it is cut short instead of moved, but not below so many frames.
    """

    width: int
    ahead: int
    fewest: int


def standardise(
    x: Array,
    lengths: Array,
    eps: Array,
    *,
    window: Sliding,
    ddof: int,
    divides: bool,
    runtime: Runtime = JAX,
) -> list[Array]:
    """The kernel."""
    xp, frames = runtime.xp, runtime.xp.arange(x.shape[-1], dtype=np.int32)
    ends = xp.minimum(xp.maximum(frames + 1 + window.ahead, window.fewest), lengths[..., None])
    starts = xp.maximum(ends - window.width, 0)
    counts = xp.maximum(ends - starts, 1).astype(np.float64)

    def mean(values: Array) -> Array:
        sums = pad_time(values.cumsum(-1), 1, 0)
        return (take_time(sums, ends) - take_time(sums, starts)) / counts

    # Measuring from the first frame takes any offset out of the sums.
    shifted = to_double(x) - x[..., :1]
    y = shifted - (middle := mean(shifted))
    if divides:
        variance = (mean(shifted**2) - middle**2) * (counts / xp.maximum(counts - ddof, 1))
        y = y / (safe_power(maximum_or_nan(variance, 0), 0.5) + eps[..., None])
    return [y.astype(x.dtype)]
