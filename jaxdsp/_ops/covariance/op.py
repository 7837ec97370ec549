"""The kernel, its shapes and its derivative rules."""

from typing import Any

from jaxdsp._core.dtypes import Array
from jaxdsp._ops.covariance import reference
from jaxdsp._primitive import Kernel, Native, Results, jvp_of
from jaxdsp._runtime import Runtime


def weighted_covariance(X: Array, weights: Array, runtime: Runtime) -> Array:
    """`(..., bins, mics, mics)`, of `(..., mics, bins, frames)` and `(..., bins, frames)`."""
    return _KERNEL(X, weights, runtime=runtime)[0]


def _results(X: Any, _: Any) -> Results:
    mics, bins = X.shape[-3:-1]
    return [((bins, mics, mics), X.dtype)]


_KERNEL = Kernel(
    "covariance",
    (3, 2),
    _results,
    reference.weighted_products,
    cpu=Native.named("covariance"),
    uses_float64=True,
)
_KERNEL.def_tangents(jvp_of(reference.weighted_products))
