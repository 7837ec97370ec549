"""How the C++ for the CPU is called."""

from typing import Any

import numpy as np

from jaxdsp._core.slicing import resize_time
from jaxdsp._ops.interpolate.reference import TERMS, tap_polynomials
from jaxdsp._runtime import NativeCall

_TAPS = 8  # For each half of the signal, as in cpu.cc.


def plan(halves: Any, step: Any, *, bits: int, size: int, **filter_: Any) -> NativeCall:
    """The call, with the even and the odd taps apart."""
    table = (
        resize_time(tap_polynomials(**filter_), 2 * _TAPS).reshape(TERMS, _TAPS, 2).swapaxes(1, 2)
    )
    return NativeCall("interpolate", {"bits": bits}, [np.ascontiguousarray(table, halves.dtype)])
