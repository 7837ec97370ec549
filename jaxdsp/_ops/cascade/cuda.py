"""How the CUDA kernels are called."""

import math
from typing import Any

import numpy as np

from jaxdsp._primitive.cuda import span_count
from jaxdsp._runtime import NativeCall

# As in cuda.cu and cuda_gradient.cu: the samples in a tile, and the most sections.
_TILE, _MOST_SECTIONS = 2048, 32
_GRADIENT_TILE, _MOST_GRADIENT_SECTIONS = 1024, 16


def plan(rows: int, x: Any, state: Any, *_: Any, backwards: bool, **__: Any) -> NativeCall | None:
    """The call of `cascade`, or None for too many sections."""
    if (sections := state.shape[-2]) > _MOST_SECTIONS:
        return None
    spans, states = span_count(rows, x.shape[-1], _TILE), 2 * sections
    ends, columns = (spans - 1, states), (states * (spans > 1), states)
    scratch = [(ends, np.float64), (columns, np.float64)]
    return NativeCall("cascade", {"backwards": backwards, "spans": spans}, scratch=scratch)


def plan_gradient(rows: int, x: Any, state: Any, *_: Any, **params: Any) -> NativeCall | None:
    """The call of `cascade_gradient`, or None for too many sections."""
    call, sections = plan(rows, x, state, **params), state.shape[-2]
    if call is None or sections > _MOST_GRADIENT_SECTIONS:
        return None
    checkpoints = math.ceil(x.shape[-1] / _GRADIENT_TILE), 2 * sections
    sums = int(call.options["spans"]), sections, 3, 3
    scratch = [*call.scratch, call.scratch[0], (checkpoints, np.float64), (sums, np.float64)]
    return call._replace(name="cascade_gradient", scratch=scratch)
