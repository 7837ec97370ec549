"""The kernel and its shapes. It has no derivative."""

from typing import Any

import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._ops.viterbi import reference
from jaxdsp._ops.viterbi.reference import Transitions, transition_tables
from jaxdsp._primitive import Kernel, Native, Results, for_each_row
from jaxdsp._runtime import NativeCall, Runtime


def likeliest_path(
    voiced: Array, unvoiced: Array, lengths: Array, model: Transitions, runtime: Runtime
) -> Array:
    """Each frame's bin, or `bins` more if it is unvoiced.

    `voiced` is probabilities, `(..., frames, bins)`, and `unvoiced` the finite log probability of
    each unvoiced state, `(..., frames)`.
    """
    return _KERNEL(voiced, unvoiced, lengths, runtime=runtime, model=model)[0]


def _results(voiced: Any, *_: Any, model: Transitions) -> Results:
    return [(voiced.shape[-2:-1], np.dtype(np.int32))]


def _plan_for_cpu(voiced: Any, *_: Any, model: Transitions) -> NativeCall:
    moves, leaving, least = transition_tables(model, voiced.shape[-1], voiced.dtype)
    return NativeCall("viterbi", {"least": least}, [moves, leaving])


_RANKS = 2, 1, 0
_KERNEL = Kernel(
    "viterbi",
    _RANKS,
    _results,
    for_each_row(reference.decode_row, _RANKS),
    cpu=Native(_plan_for_cpu),
)
