"""The kernel, its shapes and its derivative rules."""

from collections.abc import Sequence
from typing import Any, get_args

from jaxdsp._core.dtypes import Array
from jaxdsp._core.products import add_all, matmul
from jaxdsp._core.safe_math import safe_divide
from jaxdsp._ops.pairwise import reference
from jaxdsp._ops.pairwise.reference import Distance
from jaxdsp._primitive import Kernel, Native, Results, Tangents, jvp_of
from jaxdsp._runtime import NativeCall, Runtime


def distances(X: Array, Y: Array, kind: Distance, runtime: Runtime) -> Array:
    """`(..., n, m)`, from `(..., features, n)` and `(..., features, m)`."""
    return _KERNEL(X, Y, runtime=runtime, kind=kind)[0]


def _results(X: Any, Y: Any, *, kind: Distance) -> Results:
    return [((X.shape[-1], Y.shape[-1]), X.dtype)]


def _plan_for_cpu(*_: Any, kind: Distance) -> NativeCall:
    return NativeCall("pairwise", {"kind": get_args(Distance).index(kind)})


def _tangents(
    operands: Sequence[Array], tangents: Tangents, results: Sequence[Array], *, kind: Distance
) -> Sequence[Array]:
    if kind == "cityblock":
        return jvp_of(reference.sum_differences)(operands, tangents, kind=kind)
    # Half the change of a square is (x - y)' (dx - dy). As products, that stores no differences.
    (X, Y), (dX, dY), terms = operands, tangents, []
    if dX is not None:
        terms.append((X * dX).sum(-2)[..., :, None] - matmul(dX.mT, Y))
    if dY is not None:
        terms.append((Y * dY).sum(-2)[..., None, :] - matmul(X.mT, dY))
    half = add_all(terms)
    return [safe_divide(half, results[0]) if kind == "euclidean" else 2 * half]


_KERNEL = Kernel("pairwise", (2, 2), _results, reference.sum_differences, cpu=Native(_plan_for_cpu))
_KERNEL.def_tangents(_tangents)
