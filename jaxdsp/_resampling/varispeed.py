"""Resampling by a ratio that is traced.

A filter made for each row's ratio removes what would alias, and doubles the rate. That leaves so
much spare bandwidth above the signal that a short, fixed interpolator can read it at any position.
"""

import math

import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._core.runtime import Runtime
from jaxdsp._kernels.correlate import correlate
from jaxdsp._kernels.interpolate import interpolate
from jaxdsp._resampling.kaiser import QUALITIES, Quality

_LOWPASS = QUALITIES["medium"]
_READER = Quality(6, 1.0, 9.6)


def read_at_speed(
    x: Array, steps: Array, unit: int, fastest: float, size: int, runtime: Runtime
) -> Array:
    """Gives `size` samples, `steps / unit` apart, of rows that are zero beyond their ends.

    `steps` is int32 with one axis for each leading axis of `x`, and at most `fastest * unit`.
    `unit` is a power of two.
    """
    reach, margin = math.ceil(_LOWPASS.half_width * max(fastest, 1)), _READER.half_width // 2
    widening = runtime.xp.maximum(steps.astype(x.dtype) / unit, 1)[..., None, None]
    # The doubled signal starts as far before the first sample as the reader reaches.
    times = (np.arange(-reach, reach + 1) - np.array([[-0.5], [0]])).astype(x.dtype)
    taps, width = _LOWPASS(times / widening) / widening, x.shape[-1] + 2 * margin
    halves = correlate(x[..., None, :], taps, reach + margin - 1, width, runtime)
    bits = unit.bit_length() - 2
    return interpolate(halves, steps, bits, size, _READER, _READER.half_width, runtime)
