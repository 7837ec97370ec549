"""The kernel, its shapes and its derivative rules."""

import functools
from typing import Any

import numpy as np

from jaxdsp._boundary import Track
from jaxdsp._core.dtypes import Array
from jaxdsp._ops.burg import reference
from jaxdsp._primitive import Kernel, Native, Results, jvp_of
from jaxdsp._primitive.kernel import TPU_RANGE

# A pure tone would draw several poles to one place, which rounding the coefficients then scatters,
# some outside the circle. So the errors have a floor, in squares of the type's rounding.
_FLOOR = 700


def burg(x: Track, *, order: int) -> Array:
    """The denominator `(..., order + 1)` of each row's predictor."""
    floor = _FLOOR * float(np.finfo(x.dtype).eps) ** 2
    return _KERNEL(x.data, x.row_lengths, runtime=x.runtime, order=order, floor=floor)[0]


def _results(x: Any, _: Any, *, order: int, floor: float) -> Results:
    return [((order + 1,), x.dtype)]


_KERNEL = Kernel(
    "burg",
    (1, 0),
    _results,
    functools.partial(reference.predictor, np.float64),
    cpu=Native.named("burg", "floor"),
    tpu=functools.partial(reference.predictor, TPU_RANGE),
    uses_float64=True,
)
_KERNEL.def_tangents(jvp_of(reference.by_lattice))
