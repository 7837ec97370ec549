"""The kernels, their shapes and their derivative rules."""

import functools
from typing import Any

import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._ops.warp import reference
from jaxdsp._ops.warp.reference import Steps
from jaxdsp._primitive import Kernel, Native, Results, for_each_row
from jaxdsp._primitive.derivatives import results_and_tangents_of
from jaxdsp._runtime import NativeCall, Runtime

_INT = np.dtype(np.int32)


def accumulate(C: Array, steps: Steps, runtime: Runtime) -> Array:
    """D, with the shape of the costs `(..., n, m)`. It is infinite where no path leads."""
    return _WARP(C, runtime=runtime, steps=steps)[0]


def accumulate_softly(C: Array, runtime: Runtime) -> Array:
    """`accumulate` with the soft least, and the usual steps."""
    return _SOFT_WARP(C, runtime=runtime)[0]


def best_path(
    C: Array, D: Array, n: Array, m: Array, steps: Steps, runtime: Runtime
) -> list[Array]:
    """The cells of the best path from its end back, `(..., 2, room)`, and how many there are.

    It lies within the first `n` rows and `m` columns, and is empty if its cost is not finite.
    """
    return _PATH(*runtime.stop_gradient((C, D)), n, m, runtime=runtime, steps=steps)


def _path_results(C: Any, *_: Any, steps: Steps) -> Results:
    return [((2, max(sum(C.shape[-2:]) - 1, 0)), _INT), ((), _INT)]


def _plan(name: str, C: Any, *_: Any, steps: Steps) -> NativeCall:
    return NativeCall(name, {"anywhere": steps.anywhere}, steps.tables(C.dtype))


def _accumulating_kernel(name: str, cpu: Native, **fixed: Any) -> Kernel:
    in_jax = for_each_row(functools.partial(reference.accumulate_row, **fixed), (2,))
    kernel = Kernel(name, (2,), lambda C, **_: [(C.shape[-2:], C.dtype)], in_jax, cpu=cpu)
    kernel.def_jvp(results_and_tangents_of(in_jax))
    return kernel


_WARP = _accumulating_kernel("warp", Native(functools.partial(_plan, "warp")), soft=False)
_SOFT_WARP = _accumulating_kernel("soft_warp", Native.named("soft_warp"), steps=Steps(), soft=True)
_RANKS = 2, 2, 0, 0
_PATH = Kernel(
    "warp_path",
    _RANKS,
    _path_results,
    for_each_row(reference.trace_row, _RANKS),
    cpu=Native(functools.partial(_plan, "warp_path")),
)
