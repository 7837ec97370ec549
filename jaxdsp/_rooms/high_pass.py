"""Takes away the offset of a simulated response.

Images all have one sign, so they pile up at 0 Hz, where no real room or microphone responds.
"""

import math

import numpy as np

from jaxdsp._boundary import Track
from jaxdsp._core.slicing import shift_time
from jaxdsp._ops.allpole.op import allpole

LOWEST_HEARD = 80.0


def high_pass_pole(corner: float, sample_rate: float) -> float:
    """The pole for a corner in Hz."""
    return math.exp(-2 * math.pi * corner / sample_rate)


def high_pass(h: Track, pole: float) -> Track:
    """A filter of the first order. It starts as if the first sample had always been there."""
    steps = (h.data - shift_time(h.data, 1)) * (h.xp.arange(h.size) > 0)
    denominator = -pole * np.ones((1, 1), h.dtype)
    return h.with_data(allpole(steps * ((1 + pole) / 2), denominator, runtime=h.runtime))
