"""The kernel, its shapes and its derivative rules."""

from typing import Any

import numpy as np

from jaxdsp._boundary import Track
from jaxdsp._boundary.parts import on_real_and_imag
from jaxdsp._core.dtypes import Array, real_dtype
from jaxdsp._ops.varispeed import reference
from jaxdsp._ops.varispeed.reference import LOWPASS, filter_and_read
from jaxdsp._primitive import Kernel, Native, jvp_of, one_signal
from jaxdsp._runtime import NativeCall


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
        y = on_real_and_imag(
            lambda part: filter_and_read(part, steps, x.runtime, **params), x.fill_padding()
        )
        return x.with_data(y, counts)
    others = x.row_lengths, x.per_row(counts), steps
    y = on_real_and_imag(
        lambda part: _KERNEL(part, *others, runtime=x.runtime, **params)[0], x.data
    )
    return x.with_data(y, counts, zeroed=True)


def _plan_for_cpu(*_: Any, unit: int, **__: Any) -> NativeCall:
    options = {"up": unit, "down": unit, "gain": 1.0, "shifted": False, "varied": True}
    options["reach"] = LOWPASS.half_width
    return NativeCall("resample_gridded", options, [LOWPASS.spectrum(np.dtype(np.float32))])


_KERNEL = Kernel(
    "varispeed", (1, 0, 0, 0), one_signal, reference.read_valid_samples, cpu=Native(_plan_for_cpu)
)
_KERNEL.def_tangents(jvp_of(reference.read_valid_samples))
