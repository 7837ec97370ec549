"""The operation."""

import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._ops.votes import reference
from jaxdsp._runtime import Operation, Runtime


def _by_partition(heights: Array, slots: Array, count: int, runtime: Runtime) -> Array:
    """Peaks are few, and NumPy can leave out the other values."""
    votes = np.zeros((*heights.shape[:-1], count), np.int32)
    for row in np.ndindex(heights.shape[:-1]):
        if len(peaks := np.flatnonzero(heights[row] > 0)):
            found, middle = heights[row][peaks].astype(np.float32), len(peaks) // 2
            strong = peaks[found >= np.partition(found, middle)[middle]]
            votes[row] = np.bincount(slots[row][strong].astype(int), minlength=count)
    return votes


strong_votes = Operation(on_jax=reference.by_bisection, on_numpy=_by_partition)
