"""How the CUDA kernels are called."""

from typing import Any

from jaxdsp._ops.resample.cpu import periodic_call
from jaxdsp._ops.resample.polyphase import Polyphase
from jaxdsp._runtime import NativeCall

# An output is one long sum, whose rounding would rise above the stop band with more taps.
_MOST_TAPS = 2048


def plan(_rows: int, x: Any, *others: Any, filter_: Polyphase, size: int) -> NativeCall | None:
    """The call, or None for a filter that has no table or is too long."""
    shifted = len(others) > 2
    if shifted or filter_.interpolated or filter_.taps > _MOST_TAPS:
        return None
    return periodic_call(filter_, x.dtype)
