"""The kernel, its shapes and its derivative rules."""

import dataclasses
from typing import Any

import jax

from jaxdsp._boundary import Track
from jaxdsp._core.dtypes import Array, cast
from jaxdsp._ops.logarithm import reference
from jaxdsp._primitive import Kernel, Native, Results, jvp_of
from jaxdsp._runtime import NativeCall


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
        """Applies it. The padding of the result is not zero."""
        values = S.fill_padding() if len(self.floors) > 1 else S.data
        floors = cast(self.floors, S.dtype)
        (y,) = LOGARITHM(
            values, floors, runtime=S.runtime, scale=self.scale, reference=self.reference
        )
        return S.with_data(y)


def _results(S: Any, floors: Any, **_: float) -> Results:
    return [(S.shape[-2:], S.dtype)]


def _plan_for_cpu(*_: Any, **options: float) -> NativeCall:
    return NativeCall("logarithm", options, in_place=True)


LOGARITHM = Kernel("logarithm", (2, 1), _results, reference.floored_log, cpu=Native(_plan_for_cpu))
LOGARITHM.def_tangents(jvp_of(reference.floored_log))
