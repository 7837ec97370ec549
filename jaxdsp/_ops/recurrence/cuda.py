"""How the CUDA kernels are called."""

from typing import Any

import numpy as np

from jaxdsp._primitive.cuda import span_count
from jaxdsp._runtime import NativeCall

_TILE = 1024  # The samples that a block takes at a time, as in cuda.h.


def plan(rows: int, v: Any, *_: Any, backwards: bool) -> NativeCall:
    """The call of `recurrence`."""
    return recurrence_call("recurrence", rows, v.shape[-1], 2, backwards=backwards)


def recurrence_call(name: str, rows: int, samples: int, states: int, **options: bool) -> NativeCall:
    """The call of a kernel that solves its rows by the method of cuda.h."""
    spans = span_count(rows, samples, _TILE)
    maps = (spans - 1, states + 1, states), np.float64
    return NativeCall(name, {**options, "spans": spans}, scratch=[maps])
