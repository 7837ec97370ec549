"""The kernel, its shapes and its derivative rules."""

import functools
from collections.abc import Sequence
from typing import Any

from jaxdsp._core.dtypes import Array, namespace
from jaxdsp._core.products import add_all, matmul
from jaxdsp._ops.solve import reference
from jaxdsp._primitive import Kernel, Native, Results, Tangents
from jaxdsp._runtime import JAX, Runtime

# A complex array as its real and its imaginary part. A TPU has doubles, but no complex ones.
Parts = tuple[Array, Array]


def solve(a: Array, b: Array, loading: float = 0.0, runtime: Runtime = JAX) -> Array:
    """Solves (a + loading trace(a) I) x = b, for a symmetric `(..., n, n)` and `(..., n, k)`."""
    return _KERNEL(a, b, runtime=runtime, loading=loading)[0]


def as_real_matrix(a: Parts) -> Array:
    """A complex matrix, as it acts on real parts that stand above the imaginary ones."""
    join, (real, imag) = namespace(*a).concatenate, a
    return join([join([real, -imag], -1), join([imag, real], -1)], -2)


def solve_hermitian(a: Parts, b: Parts, loading: float = 0.0, runtime: Runtime = JAX) -> Parts:
    """`solve` for complex arrays, as a real system of twice the size, which has twice the trace."""
    size, sides = a[0].shape[-1], runtime.xp.concatenate(b, -2)
    x = solve(as_real_matrix(a), sides, loading / 2, runtime)
    return x[..., :size, :], x[..., size:, :]


def _results(a: Any, b: Any, *, loading: float) -> Results:
    return [(b.shape[-2:], b.dtype)]


def _tangents(
    operands: Sequence[Array], tangents: Tangents, results: Sequence[Array], *, loading: float
) -> list[Array]:
    # a dx = db - da x
    da, db = tangents
    change = None if da is None else -matmul(reference.with_loading(da, loading), results[0])
    return [solve(operands[0], add_all(v for v in (db, change) if v is not None), loading)]


def _transpose(cotangents: Sequence[Array], a: Array, b: Any, *, loading: float) -> list[Any]:
    return [None, solve(a, cotangents[0], loading)]


_KERNEL = Kernel(
    "solve",
    (2, 2),
    _results,
    reference.by_elimination,
    cpu=Native.named("solve", "loading"),
    # A TPU's double is two float32s, and has some five bits fewer.
    tpu=functools.partial(reference.by_elimination, roundings=2**14),
    uses_float64=True,
)
_KERNEL.def_tangents(_tangents)
_KERNEL.def_transpose(_transpose)
