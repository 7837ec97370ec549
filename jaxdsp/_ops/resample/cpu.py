"""How the C++ for the CPU is called."""

from typing import Any

import numpy as np

from jaxdsp._ops.resample.kaiser import KaiserSinc
from jaxdsp._ops.resample.polyphase import PANEL, Polyphase, block_gains, cubic_table, panels
from jaxdsp._runtime import NativeCall

_FEWEST_BLOCKS = 6
# A grid repays its set-up from this many products on. Steeper ratios would take it out of cache.
_LEAST_GRIDDED, _STEEPEST_GRIDDED = 2**19, 32


def plan(x: Any, *others: Any, filter_: Polyphase, size: int) -> NativeCall:
    """Chooses the fastest of the four kernels that is accurate for this filter."""
    options: dict[str, float]
    shifted = len(others) > 2
    runs, hop = (not shifted and filter_.blocks) or (0, 0)
    # A vector of blocks costs the same however few of them are needed.
    if runs and x.dtype == np.float32 and size >= _FEWEST_BLOCKS * hop * filter_.up:
        options = {
            "in_size": runs * filter_.down,
            "in_hop": hop * filter_.down,
            "out_size": runs * filter_.up,
            "out_hop": hop * filter_.up,
            "left": filter_.left,
        }
        return NativeCall("resample_spectral", options, [block_gains(filter_, runs)])
    sinc, (least, most) = filter_.response, sorted((filter_.up, filter_.down))
    is_long = size * filter_.taps >= _LEAST_GRIDDED * max(filter_.down / filter_.up, 1)
    # A grid's own images are near -130 dB. They are below the stop band but would show in float64,
    # which therefore gets a grid only in place of an interpolated table.
    suits = (
        (x.dtype == np.float32 or filter_.interpolated)
        and is_long
        and most <= _STEEPEST_GRIDDED * least
    )
    if suits and isinstance(sinc, KaiserSinc) and sinc.sharp:
        options = {"up": filter_.up, "down": filter_.down, "shifted": shifted, "varied": False}
        options |= {"reach": sinc.quality.half_width, "gain": sinc.up / filter_.up}
        return NativeCall("resample_gridded", options, [sinc.quality.spectrum(x.dtype)])
    if shifted or filter_.interpolated:
        options = {"up": filter_.up, "down": filter_.down, "left": filter_.left}
        return NativeCall("resample_interpolated", options, [cubic_table(filter_, x.dtype)])
    return periodic_call(filter_, x.dtype)


def periodic_call(filter_: Polyphase, dtype: np.dtype) -> NativeCall:
    """The call of `resample_periodic`, which has a table of all the weights."""
    options = dict(zip(("in_period", "out_period"), filter_.periods, strict=True))
    return NativeCall("resample_periodic", options, panels(filter_, PANEL, dtype))
