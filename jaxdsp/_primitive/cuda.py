"""What every operation's CUDA implementation shares."""

import math
from typing import Any

from jaxdsp._core.shapes import is_symbolic
from jaxdsp._primitive.kernel import Native
from jaxdsp._runtime import NativeCall, library

_MOST_BATCH_AXES = 6
_LONGEST_AXIS = 2**31 - 1
# Enough blocks to fill the largest cards.
_BLOCKS = 1024


class Cuda(Native):
    """An implementation in CUDA C++. Its `describe` takes the number of rows first."""

    def plan(self, batch: tuple[int, ...], *operands: Any, **params: Any) -> NativeCall | None:
        """The call, or None for shapes that are symbolic, empty or too large for a grid."""
        sizes = [size for x in operands for size in x.shape]
        if any(map(is_symbolic, sizes)) or len(batch) > _MOST_BATCH_AXES:
            return None
        if 0 in sizes or max(*sizes, rows := math.prod(batch)) > _LONGEST_AXIS:
            return None
        return self.describe(rows, *operands, **params)

    def target(self, call: NativeCall) -> str:
        """The name by which XLA finds the handler."""
        return library.cuda_target(call.name)


def span_count(rows: int, samples: int, tile: int) -> int:
    """How many blocks share each row of a recurrence. Each takes a span of whole tiles."""
    tiles = math.ceil(samples / tile)
    return math.ceil(tiles / math.ceil(tiles / math.ceil(_BLOCKS / rows)))
