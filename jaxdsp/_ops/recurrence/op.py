"""The kernel, its shapes and its derivative rules."""

import functools
from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp

from jaxdsp._core.dtypes import Array
from jaxdsp._core.slicing import shift_time
from jaxdsp._ops.recurrence import cuda, reference
from jaxdsp._ops.recurrence.reference import Entries
from jaxdsp._ops.scan import BLOCK, GPU_BLOCK
from jaxdsp._primitive import Cuda, Kernel, Native, Results, Tangents
from jaxdsp._runtime import JAX, Runtime


def recurrence(
    v: Entries, F: Entries, backwards: bool = False, runtime: Runtime = JAX
) -> list[Array]:
    """The two entries of s. Every entry is `(..., samples)`, and leading axes broadcast."""
    return _KERNEL(*v, *F, runtime=runtime, backwards=backwards)


def _results(v: Any, *_: Any, backwards: bool) -> Results:
    return [(v.shape[-1:], v.dtype)] * 2


def _tangents(
    operands: Sequence[Array], tangents: Tangents, results: Sequence[Array], *, backwards: bool
) -> list[Array]:
    # ds obeys the same recurrence, driven by dv + dF s[n-1].
    before = [shift_time(s, -1 if backwards else 1) for s in results]
    drive = []
    for row in range(2):
        changes = zip(tangents[2 + 2 * row :], before, strict=False)
        terms = [tangents[row], *(dF * s for dF, s in changes if dF is not None)]
        drive.append(sum((t for t in terms if t is not None), jnp.zeros_like(results[row])))
    return recurrence(drive, operands[2:], backwards)


def _transpose(cotangents: Sequence[Array], *operands: Any, backwards: bool) -> list[Array]:
    # The adjoint runs against time, with the transposed matrix of the step that it came from.
    a, b, c, d = (shift_time(x, 1 if backwards else -1) for x in operands[2:])
    return recurrence(cotangents, (a, c, b, d), not backwards)


_KERNEL = Kernel(
    "recurrence",
    (1,) * 6,
    _results,
    functools.partial(reference.solve, BLOCK),
    cpu=Native.named("recurrence", "backwards"),
    gpu=functools.partial(reference.solve, GPU_BLOCK),
    cuda=Cuda(cuda.plan),
    uses_float64=True,
)
_KERNEL.def_tangents(_tangents)
_KERNEL.def_transpose(_transpose)
