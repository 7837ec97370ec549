"""The kernel, its shapes and its derivative rules."""

from typing import Any

import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._ops.vocoder import reference
from jaxdsp._primitive import Kernel, Native, Results, jvp_of
from jaxdsp._runtime import NativeCall, Runtime


def vocoder(
    X: Array,
    valid: tuple[Array, Array],
    frames: Array,
    shares: Array,
    start: Array | None,
    locked: bool,
    runtime: Runtime,
) -> list[Array]:
    """Gives the outputs, and the next one's phases as unit complex numbers, `(..., bins)`.

    Args:
        X: Shape `(..., bins, time)`.
        valid: How many of its frames are not zero, and how many outputs to make.
        frames: With `shares`, where each output lies.
        start: The phases of the first output, by default those of the first input.
        locked: Whether phases are locked.
        runtime: Where to compute.
    """
    phases = np.zeros(X.shape[-2], X.dtype) if start is None else start
    return _KERNEL(X, *valid, frames, shares, phases, runtime=runtime, locked=locked)


def _results(X: Any, lengths: Any, counts: Any, frames: Any, *_: Any, locked: bool) -> Results:
    return [((X.shape[-2], frames.shape[-1]), X.dtype), (X.shape[-2:-1], X.dtype)]


def _plan_for_cpu(*_: Any, locked: bool) -> NativeCall:
    return NativeCall("locked_vocoder" if locked else "vocoder", {})


_KERNEL = Kernel(
    "vocoder", (2, 0, 0, 1, 1, 1), _results, reference.advance_phases, cpu=Native(_plan_for_cpu)
)
_KERNEL.def_tangents(jvp_of(reference.advance_phases))
