"""The kernel, its shapes and its derivative rules."""

from jaxdsp._core.dtypes import Array
from jaxdsp._ops.nonnegative import reference
from jaxdsp._primitive import Kernel, Native
from jaxdsp._primitive.derivatives import results_and_tangents_of
from jaxdsp._runtime import Runtime


def refine(start: Array, b: Array, A: Array, steps: Array, rounds: int, runtime: Runtime) -> Array:
    """Improves each column of `start`, `(..., n, frames)`, for `b`, `(..., m, frames)`.

    All rows share `A`, `(m, n)`, and `steps`, `(n,)`.
    """
    return _KERNEL(start, b, A, steps, runtime=runtime, rounds=rounds)[0]


_KERNEL = Kernel(
    "nonnegative",
    (2, 2, 2, 1),
    lambda start, *_, rounds: [(start.shape[-2:], start.dtype)],
    reference.descend,
    cpu=Native.named("nonnegative", "rounds"),
)
_KERNEL.def_jvp(results_and_tangents_of(reference.descend))
