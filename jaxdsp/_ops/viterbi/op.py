"""The kernel and its shapes. It has no derivative."""

from typing import Any, NamedTuple

import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._ops.viterbi import reference
from jaxdsp._primitive import Kernel, Native, Results, for_each_row
from jaxdsp._runtime import Runtime


class Chain(NamedTuple):
    """Log probabilities, with -inf for what cannot be. State `layer * bins + bin` is that bin.

    Attributes:
        first: Of starting in each state, `(..., states)`.
        steps: `(..., layers, layers, bins, width)`. Entry `[a, b, i, k]` is of the step from bin
            `i` of layer `a` to bin `i + k - below` of layer `b`. Steps to no bin are ignored.
        last: Of ending in each state, `(..., states)`.
    """

    first: Array
    steps: Array
    last: Array


def likeliest_path(
    observed: Array, lengths: Array, chain: Chain, below: int, runtime: Runtime
) -> Array:
    """Each frame's state, from the log likelihoods `(..., frames, states)`.

    If those have too few columns, the last one serves the other states too.
    Ties go to the lower state. A row with no possible path has -1, and padding has 0.
    """
    observed, *tables = runtime.stop_gradient((observed, *chain))
    return _KERNEL(observed, lengths, *tables, runtime=runtime, below=below)[0]


def _results(observed: Any, *_: Any, below: int) -> Results:
    return [(observed.shape[-2:-1], np.dtype(np.int32))]


_RANKS = 2, 0, 1, 4, 1
_KERNEL = Kernel(
    "viterbi",
    _RANKS,
    _results,
    for_each_row(reference.decode_row, _RANKS),
    cpu=Native.named("viterbi", "below"),
)
