"""The definition, from two other operations."""

import math
from typing import Any

import numpy as np

from jaxdsp._boundary.padded import with_padding
from jaxdsp._core.dtypes import Array
from jaxdsp._ops.correlate.op import correlate
from jaxdsp._ops.interpolate.op import interpolate
from jaxdsp._ops.resample.kaiser import QUALITIES, Quality
from jaxdsp._runtime import JAX, Runtime

LOWPASS = QUALITIES["medium"]
_READER = Quality(6, 1.0, 9.6)


def filter_and_read(
    x: Array, steps: Array, runtime: Runtime, unit: int, fastest: float, size: int
) -> Array:
    """`read_at_speed`, of an array that has no padding."""
    reach, margin = math.ceil(LOWPASS.half_width * max(fastest, 1)), _READER.half_width // 2
    widening = runtime.xp.maximum(steps.astype(x.dtype) / unit, 1)[..., None, None]
    # The doubled signal starts as far before the first sample as the reader reaches.
    times = (np.arange(-reach, reach + 1) - np.array([[-0.5], [0]])).astype(x.dtype)
    taps, width = LOWPASS(times / widening) / widening, x.shape[-1] + 2 * margin
    halves = correlate(x[..., None, :], taps, reach + margin - 1, width, runtime)
    bits = unit.bit_length() - 2
    return interpolate(halves, steps, bits, size, _READER, _READER.half_width, runtime)


def read_valid_samples(
    x: Array, lengths: Array, counts: Array, steps: Array, **params: Any
) -> list[Array]:
    """The kernel."""
    y = filter_and_read(with_padding(x, lengths, 0), steps, JAX, **params)
    return [with_padding(y, counts, 0)]
