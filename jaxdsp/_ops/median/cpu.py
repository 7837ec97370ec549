"""How the C++ for the CPU is called."""

from typing import Any

import numpy as np

from jaxdsp._ops.median.reference import MOST_UNROLLED, WindowAxes, median_network, window_offsets
from jaxdsp._runtime import NativeCall

_MOST_WIRES = 1024


def plan(x: Any, *, window: WindowAxes) -> NativeCall:
    """The call. With an empty network, the C++ slides a sorted window along the row."""
    size = len(offsets := window_offsets(window))
    by_network = size <= (MOST_UNROLLED if offsets[-1] == size - 1 else _MOST_WIRES)
    network = median_network(size) if by_network else np.zeros((0, 2), np.int32)
    return NativeCall("median", {}, [offsets, network])
