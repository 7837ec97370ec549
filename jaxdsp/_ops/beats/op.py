"""The kernel and its shapes. It has no derivative."""

from typing import Any

import numpy as np

from jaxdsp._boundary import Track
from jaxdsp._core.dtypes import Array
from jaxdsp._ops.beats import reference
from jaxdsp._primitive import Kernel, Native, Results, for_each_row


def best_chain(scores: Track, period: Array, tightness: Array, longest: int) -> Array:
    """Whether each frame is a beat. `period`, an int32 for each row, is from 1 to `longest`."""
    operands = scores.data, scores.row_lengths, period, tightness
    return _KERNEL(*operands, runtime=scores.runtime, longest=longest)[0] > 0


def _results(scores: Any, *_: Any, longest: int) -> Results:
    return [(scores.shape[-1:], np.dtype(np.int32))]


_RANKS = 1, 0, 0, 0
_KERNEL = Kernel(
    "beats",
    _RANKS,
    _results,
    for_each_row(reference.chain_of_row, _RANKS),
    cpu=Native.named("beats"),
    uses_float64=True,
)
