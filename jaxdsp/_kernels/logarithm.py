"""The floored logarithm that ends a front end. XLA's CPU backend takes three times as long."""

import dataclasses
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array, cast
from jaxdsp._core.safe_math import highest, larger
from jaxdsp._core.track import Track
from jaxdsp._kernels.kernel import Kernel, Native, Results
from jaxdsp._kernels.library import NativeCall
from jaxdsp._kernels.pullback import jvp_of


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True, eq=False)
class Logarithm:
    """`scale * log(S / reference)`, for `(..., bands, frames)` that are not negative.

    `floors` are the least value and, if there are two, the least share of each example's peak.
    """

    floors: Array
    scale: float = jax.tree.static(default=1.0)
    reference: float = jax.tree.static(default=1.0)

    def __call__(self, S: Track) -> Track:
        """Leaves the logarithm of a floor in the padding."""
        values, floors = S.filled() if len(self.floors) > 1 else S.data, cast(self.floors, S.dtype)
        (y,) = KERNEL(values, floors, runtime=S.runtime, scale=self.scale, reference=self.reference)
        return S.with_data(y)


def _results(S: Any, floors: Any, **_: float) -> Results:
    return [(S.shape[-2:], S.dtype)]


def _portable(S: Array, floors: Array, *, scale: float, reference: float) -> list[Array]:
    floor = floors[..., :1, None]
    if floors.shape[-1] > 1:
        floor = larger(highest(S, (-2, -1)) * floors[..., 1:, None], floor)
    return [scale * (jnp.log(larger(S, floor)) - np.log(reference).item())]


def _native(*_: Any, **options: float) -> NativeCall:
    return NativeCall("logarithm", options, in_place=True)


KERNEL = Kernel("logarithm", (2, 1), _results, {"portable": _portable, "cpu": Native(_native)})
KERNEL.def_tangents(jvp_of(_portable))
