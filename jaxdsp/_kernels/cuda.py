"""What the CUDA kernels' entries in a `Kernel`'s table share. The kernels are in xla_ffi/cuda."""

import math
from typing import Any

import numpy as np

from jaxdsp._core.shapes import is_symbolic
from jaxdsp._kernels import library
from jaxdsp._kernels.kernel import Native
from jaxdsp._kernels.library import NativeCall

_MOST_BATCH_AXES = 6
_LONGEST_AXIS = 2**31 - 1
# Enough blocks to fill the largest cards.
_BLOCKS = 1024
# The samples that a block of recurrence.cu takes at a time.
_RECURRENCE_TILE = 1024


class Cuda(Native):
    """An implementation in CUDA C++. Its `describe` takes the number of rows first."""

    def plan(self, batch: tuple[int, ...], *operands: Any, **params: Any) -> NativeCall | None:
        """Scratch memory and grids are sized here, so every size must be known."""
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


def recurrence_call(name: str, rows: int, samples: int, states: int, **options: bool) -> NativeCall:
    """A call of one of the kernels in recurrence.cu."""
    spans = span_count(rows, samples, _RECURRENCE_TILE)
    maps = (spans - 1, states + 1, states), np.float64
    return NativeCall(name, {**options, "spans": spans}, scratch=[maps])
