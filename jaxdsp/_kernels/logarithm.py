"""The floored logarithm that ends a front end. XLA's CPU backend takes three times as long."""

from typing import Any

import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._core.safe_math import highest, larger
from jaxdsp._core.track import Track
from jaxdsp._kernels.kernel import Kernel, Native, Results
from jaxdsp._kernels.library import NativeCall
from jaxdsp._kernels.pullback import jvp_of


def logarithm(S: Track, floors: Array, scale: float = 1.0, reference: float = 1.0) -> Track:
    """`scale * log(S / reference)`, for `(..., bands, frames)` that are not negative.

    `floors` are the least value and, if there are two, the least share of each example's peak.
    """
    values = S.filled() if len(floors) > 1 else S.data
    return S.with_data(
        _KERNEL(values, floors, runtime=S.runtime, scale=scale, reference=reference)[0]
    )


def _results(S: Any, floors: Any, **_: float) -> Results:
    return [(S.shape[-2:], S.dtype)]


def _portable(S: Array, floors: Array, *, scale: float, reference: float) -> list[Array]:
    floor = floors[..., :1, None]
    if floors.shape[-1] > 1:
        floor = larger(highest(S, (-2, -1)) * floors[..., 1:, None], floor)
    return [scale * (jnp.log(larger(S, floor)) - np.log(reference).item())]


def _native(*_: Any, **options: float) -> NativeCall:
    return NativeCall("logarithm", options, in_place=True)


_KERNEL = Kernel("logarithm", (2, 1), _results, {"portable": _portable, "cpu": Native(_native)})
_KERNEL.def_tangents(jvp_of(_portable))
