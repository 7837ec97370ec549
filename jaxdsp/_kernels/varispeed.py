"""Resampling by a ratio that is traced.

In the twin, a filter made for each row's ratio removes what would alias, and doubles the rate.
That leaves so much spare bandwidth above the signal that a short, fixed interpolator can read it
at any position. The C++ does the same in the frequency domain.
"""

import math
from typing import Any

import numpy as np

from jaxdsp._core.dtypes import Array, real_dtype
from jaxdsp._core.padded import with_padding
from jaxdsp._core.parts import by_parts
from jaxdsp._core.runtime import JAX, Runtime
from jaxdsp._core.track import Track
from jaxdsp._kernels.correlate import correlate
from jaxdsp._kernels.interpolate import interpolate
from jaxdsp._kernels.kaiser import QUALITIES, Quality
from jaxdsp._kernels.kernel import Kernel, Native, one_signal
from jaxdsp._kernels.library import NativeCall
from jaxdsp._kernels.pullback import jvp_of

_LOWPASS = QUALITIES["medium"]
_READER = Quality(6, 1.0, 9.6)


def read_at_speed(
    x: Track, steps: Array, unit: int, fastest: float, size: int, counts: Array
) -> Track:
    """Gives `size` samples, `steps / unit` apart, of which each clip's `counts` are valid.

    `steps` is int32 with one axis for each leading axis of `x`, and at most `fastest * unit`.
    `unit` is a power of two.
    """
    params: dict[str, Any] = {"unit": unit, "fastest": fastest, "size": size}
    # The two methods differ by their stop bands, which float64 would show.
    if real_dtype(x.dtype) != np.float32:
        y = by_parts(lambda part: _filtered_and_read(part, steps, x.runtime, **params), x.filled())
        return x.with_data(y, counts)
    others = x.row_lengths, x.per_row(counts), steps
    y = by_parts(lambda part: _KERNEL(part, *others, runtime=x.runtime, **params)[0], x.data)
    return x.with_data(y, counts, zeroed=True)


def _filtered_and_read(
    x: Array, steps: Array, runtime: Runtime, unit: int, fastest: float, size: int
) -> Array:
    reach, margin = math.ceil(_LOWPASS.half_width * max(fastest, 1)), _READER.half_width // 2
    widening = runtime.xp.maximum(steps.astype(x.dtype) / unit, 1)[..., None, None]
    # The doubled signal starts as far before the first sample as the reader reaches.
    times = (np.arange(-reach, reach + 1) - np.array([[-0.5], [0]])).astype(x.dtype)
    taps, width = _LOWPASS(times / widening) / widening, x.shape[-1] + 2 * margin
    halves = correlate(x[..., None, :], taps, reach + margin - 1, width, runtime)
    bits = unit.bit_length() - 2
    return interpolate(halves, steps, bits, size, _READER, _READER.half_width, runtime)


def _portable(x: Array, lengths: Array, counts: Array, steps: Array, **params: Any) -> list[Array]:
    y = _filtered_and_read(with_padding(x, lengths, 0), steps, JAX, **params)
    return [with_padding(y, counts, 0)]


def _native(*_: Any, unit: int, **__: Any) -> NativeCall:
    options = {"up": unit, "down": unit, "gain": 1.0, "shifted": False, "varied": True}
    options["reach"] = _LOWPASS.half_width
    return NativeCall("resample_gridded", options, [_LOWPASS.spectrum()])


_KERNEL = Kernel(
    "varispeed", (1, 0, 0, 0), one_signal, {"portable": _portable, "cpu": Native(_native)}
)
_KERNEL.def_tangents(jvp_of(_portable))
