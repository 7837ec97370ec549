"""Second-order sections in series, in state-space form.

A section is s[n+1] = A s[n] + B u[n], y[n] = C s[n] + D u[n], given as a pivot of 1 or -1 and the
matrix M = [[A - pivot I, B], [C, D]]. Taking the pivot out of A keeps poles near z = pivot accurate
in float32.
"""

from collections.abc import Sequence
from typing import Any

import chex
import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._kernels.cascade_scan import cascade_scan
from jaxdsp._kernels.kernel import Kernel, NativeCall, Results, varying_alike
from jaxdsp._kernels.pullback import Tangents, folded


def cascade(
    x: Array, state: Array, systems: Array, pivots: Array, lengths: Array, backwards: bool = False
) -> list[Array]:
    """Filters each row. Leading axes broadcast.

    Args:
        x: Shape `(..., samples)`.
        state: Shape `(..., sections, 2)`.
        systems: Shape `(..., sections, 3, 3)`.
        pivots: Shape `(..., sections)`.
        lengths: Shape `(...)`.
        backwards: Whether to run from a row's last valid sample to its first.

    Returns:
        The output, zero from each length on, and the state after the last valid sample.
    """
    return _KERNEL(x, state, systems, pivots, lengths, backwards=backwards)


def _results(x: Any, state: Any, systems: Any, pivots: Any, *_: Any, backwards: bool) -> Results:
    chex.assert_equal(state.shape[-2:], (pivots.shape[-1], 2))
    chex.assert_equal(systems.shape[-3:], (pivots.shape[-1], 3, 3))
    return [(x.shape[-1:], x.dtype), (state.shape[-2:], x.dtype)]


def _native(*operands: Any, backwards: bool) -> NativeCall:
    return NativeCall("cascade", {"backwards": backwards})


def _transpose(
    cotangents: Sequence[Array], x: Any, state: Any, *fixed: Array, backwards: bool
) -> list[Array]:
    # The adjoint runs the transposed sections in the opposite order, and against time.
    (y, final), (systems, pivots, lengths) = cotangents, fixed
    adjoint = systems[..., ::-1, :, :].swapaxes(-1, -2)
    x, state = cascade(y, final[..., ::-1, :], adjoint, pivots[..., ::-1], lengths, not backwards)
    return [x, state[..., ::-1, :]]


def _tangents(
    operands: Sequence[Array], tangents: Tangents, *_: Any, backwards: bool
) -> Sequence[Array]:
    dx, dstate = (
        jnp.zeros_like(operands[i]) if tangents[i] is None else tangents[i] for i in (0, 1)
    )
    if tangents[2] is None:
        return _KERNEL.bind(dx, dstate, *operands[2:], backwards=backwards)
    return _folded_tangents(operands, [dx, dstate, tangents[2], None, None], backwards=backwards)


def _system_tangents(
    operands: Sequence[Array], tangents: Sequence[Array], *, backwards: bool
) -> list[Array]:
    (x, state, systems, pivots, lengths), (dx, dstate, dsystems, *_) = operands, tangents
    # A change dM adds w = dM (s, u) to a section's next state and its output. A bank of three
    # variants of the section reads out (s, y); another carries w's first two parts and du through.
    batch = _KERNEL.batch_shape(operands)
    eye = np.eye(3, dtype=x.dtype)
    is_own = (np.arange(3) == 2)[:, None, None]

    def section(carry: list[Array], parts: list[Array]) -> tuple[list[Array], Array]:
        (u, du), (s, ds, m, dm, pivot) = carry, parts
        m, rest = m[..., None, :, :], (pivot[..., None, None], lengths[..., None], backwards)
        readers = jnp.where(is_own | (eye[2] == 0)[:, None], m, eye[:, None, :])
        read, _ = cascade(u[..., None, :], s[..., None, None, :], readers[..., None, :, :], *rest)
        seen = (read[..., 0, :], read[..., 1, :], u)
        w: Array = sum(dm[..., j, None] * signal[..., None, :] for j, signal in enumerate(seen))
        writers = jnp.where(is_own | (eye[2] == 0), m, eye[:, :, None])
        inputs = jnp.where(is_own[:, 0], du[..., None, :], w)
        starts = jnp.where(is_own, ds[..., None, None, :], 0)
        dy, dfinal = cascade(inputs, starts, writers[..., None, :, :], *rest)
        return [read[..., 2, :], dy.sum(-2) + w[..., 2, :]], dfinal.sum((-3, -2))

    u = jnp.where(jnp.arange(x.shape[-1]) < lengths[..., None], x, 0)
    carry = [jnp.broadcast_to(v, batch + x.shape[-1:]) for v in varying_alike(u, dx)]
    parts = [jnp.moveaxis(v, len(batch), 0) for v in (state, dstate, systems, dsystems, pivots)]
    (_, dy), dfinals = jax.lax.scan(section, carry, parts)
    return [dy, jnp.moveaxis(dfinals, 0, -2)]


_KERNEL = Kernel("cascade", (1, 2, 3, 1, 0), _results, cascade_scan, _native)
_folded_tangents = folded(
    _KERNEL, _system_tangents, lambda *_, **options: NativeCall("cascade_gradient", options)
)
_KERNEL.def_tangents(_tangents)
_KERNEL.def_transpose(_transpose)
