"""A state of two numbers that obeys s[n] = s[n-1] + F[n] s[n-1] + v[n], from rest.

F is the step less the identity, so that a slow filter survives rounding to float32.
"""

from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._core.runtime import JAX, Runtime
from jaxdsp._core.slicing import delayed
from jaxdsp._kernels.cuda import Cuda, recurrence_call
from jaxdsp._kernels.kernel import Kernel, Native, Results
from jaxdsp._kernels.library import NativeCall
from jaxdsp._kernels.pullback import Tangents
from jaxdsp._kernels.scan import Stepping, by_platform, scan, times

# The two entries of a vector, or the four of a matrix by rows.
Entries = Sequence[Array]


def recurrence(
    v: Entries, F: Entries, backwards: bool = False, runtime: Runtime = JAX
) -> list[Array]:
    """The two entries of s. Every entry is `(..., samples)`, and leading axes broadcast."""
    return _KERNEL(*v, *F, runtime=runtime, backwards=backwards)


def two_states(stepping: Stepping, v: Entries, A: Entries) -> list[Array]:
    """Solves s[n] = A[n] s[n-1] + v[n] by a scan, in double precision."""

    def apply(step: Any, s: Entries) -> list[Array]:
        (a, b, c, d), (u, w) = step
        return [times(a, s[0]) + times(b, s[1]) + u, times(c, s[0]) + times(d, s[1]) + w]

    def compose(early: Any, late: Any) -> Any:
        (p, q, r, s), (a, b, c, d) = early[0], late[0]
        return [a * p + b * r, a * q + b * s, c * p + d * r, c * q + d * s], apply(late, early[1])

    # `times` would hide a coefficient that is not a number.
    v = jnp.broadcast_arrays(v[0] + 0 * (A[0] + A[1]), v[1] + 0 * (A[2] + A[3]))
    v = [v[0], v[1].astype(v[0].dtype)]
    A = [m.astype(v[0].dtype) for m in jnp.broadcast_arrays(*A, np.zeros(v[0].shape[-1]))[:4]]
    rest = [jnp.zeros_like(v[0][..., :1])] * 2
    return scan(stepping, (list(A), list(v)), rest, compose, apply)


def _results(v: Any, *_: Any, backwards: bool) -> Results:
    return [(v.shape[-1:], v.dtype)] * 2


def _portable(stepping: Stepping, *operands: Array, backwards: bool) -> list[Array]:
    order = slice(None, None, -1 if backwards else 1)
    u, w, a, b, c, d = (x[..., order].astype(np.float64) for x in operands)
    states = two_states(stepping, (u, w), (1 + a, b, c, 1 + d))
    return [s[..., order].astype(operands[0].dtype) for s in states]


def _tangents(
    operands: Sequence[Array], tangents: Tangents, results: Sequence[Array], *, backwards: bool
) -> list[Array]:
    # ds obeys the same recurrence, driven by dv + dF s[n-1].
    before = [delayed(s, -1 if backwards else 1) for s in results]
    drive = []
    for row in range(2):
        changes = zip(tangents[2 + 2 * row :], before, strict=False)
        terms = [tangents[row], *(dF * s for dF, s in changes if dF is not None)]
        drive.append(sum((t for t in terms if t is not None), jnp.zeros_like(results[row])))
    return recurrence(drive, operands[2:], backwards)


def _transpose(cotangents: Sequence[Array], *operands: Any, backwards: bool) -> list[Array]:
    # The adjoint runs against time, with the transposed matrix of the step that it came from.
    a, b, c, d = (delayed(x, 1 if backwards else -1) for x in operands[2:])
    return recurrence(cotangents, (a, c, b, d), not backwards)


def _cuda(rows: int, v: Any, *_: Any, backwards: bool) -> NativeCall:
    return recurrence_call("recurrence", rows, v.shape[-1], 2, backwards=backwards)


_TABLE = {
    "cpu": Native.named("recurrence", "backwards"),
    "cuda": Cuda(_cuda),
    **by_platform(_portable),
}
_KERNEL = Kernel("recurrence", (1,) * 6, _results, _TABLE, wide=True)
_KERNEL.def_tangents(_tangents)
_KERNEL.def_transpose(_transpose)
