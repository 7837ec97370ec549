"""The kernel, its shapes and its derivative rules."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._boundary import Track
from jaxdsp._boundary.parts import on_real_and_imag
from jaxdsp._core.dtypes import Array
from jaxdsp._core.products import add_all
from jaxdsp._ops.cascade import cuda, reference
from jaxdsp._ops.cascade.reference import as_rows
from jaxdsp._ops.cascade.tables import Form, StaticSystems
from jaxdsp._primitive import Cuda, Kernel, Native, Results, Tangents, jvp_of, with_fused_vjp
from jaxdsp._primitive.kernel import TPU_RANGE
from jaxdsp._primitive.sharding import vary_alike


class Systems(NamedTuple):
    """The matrices M, `(..., sections, 3, 3)`. Derivatives are carried by `rounded`."""

    rounded: Array
    remainders: Array
    concrete: StaticSystems | None = None


def cascade(
    x: Track, state: Array, systems: Systems, backwards: bool = False
) -> tuple[Track, Array]:
    """Filters each row. Leading axes broadcast.

    Args:
        x: Shape `(..., samples)`.
        state: Shape `(..., sections, 2)`.
        systems: The sections.
        backwards: Whether to run from a row's last valid sample to its first.

    Returns:
        The output, and the state after the last valid sample.
    """
    params = {"backwards": backwards, "whole": not x.is_padded, "concrete": systems.concrete}

    def real(data: Array, state: Array) -> tuple[Array, ...]:
        return tuple(_KERNEL(data, state, *systems[:2], x.row_lengths, runtime=x.runtime, **params))

    y, final = on_real_and_imag(real, x.data, state)
    return x.broadcast_with(y, zeroed=True), final


def _results(x: Any, state: Any, rounded: Any, remainders: Any, *_: Any, **__: Any) -> Results:
    assert rounded.shape[-3:] == remainders.shape[-3:] == (state.shape[-2], 3, 3)
    return [(x.shape[-1:], x.dtype), (state.shape[-2:], x.dtype)]


def _transpose(
    cotangents: Sequence[Array],
    x: Any,
    state: Any,
    rounded: Array,
    remainders: Array,
    lengths: Array,
    *,
    backwards: bool,
    whole: bool,
    concrete: StaticSystems | None,
) -> list[Array]:
    # The adjoint runs the transposed sections in the opposite order, and against time.
    def adjoint(m: Array) -> Array:
        return m[..., ::-1, :, :].swapaxes(-1, -2)

    concrete = concrete and StaticSystems(adjoint(concrete.matrices).tobytes())
    systems, (y, final) = Systems(adjoint(rounded), adjoint(remainders), concrete), cotangents
    x, state = cascade(as_rows(y, lengths, whole), final[..., ::-1, :], systems, not backwards)
    return [x.data, state[..., ::-1, :]]


def _tangents(
    operands: Sequence[Array], tangents: Sequence[Any], *_: Any, **params: Any
) -> Sequence[Array]:
    dx, dstate = (
        jnp.zeros_like(operands[i]) if tangents[i] is None else tangents[i] for i in (0, 1)
    )
    if tangents[2] is None:
        return _KERNEL.bind(dx, dstate, *operands[2:], **params)
    return _fused_tangents(operands, [dx, dstate, tangents[2], None, None], **params)


def _system_tangents(
    operands: Sequence[Array], tangents: Sequence[Array], *, backwards: bool, whole: bool, **__: Any
) -> list[Array]:
    (x, state, rounded, remainders, lengths), (dx, dstate, dsystems, *_) = operands, tangents
    # A change dM adds w = dM (s, u) to a section's next state and its output. A bank of three
    # variants of the section reads out (s, y); another carries w's first two parts and du through.
    batch = _KERNEL.batch_shape(operands)
    eye = np.eye(3, dtype=x.dtype)
    is_own = (np.arange(3) == 2)[:, None, None]

    def run(u: Array, start: Array, bank: Systems) -> tuple[Array, Array]:
        y, final = cascade(as_rows(u, lengths[..., None], whole), start, bank, backwards)
        return y.data, final

    def section(carry: Any, parts: Any) -> tuple[Any, Array]:
        (u, du), (s, ds, dm, m, remainder) = carry, parts

        def bank(kept: np.ndarray, others: np.ndarray) -> Systems:
            halves = jnp.where(kept, m[..., None, :, :], others), remainder[..., None, :, :] * kept
            return Systems(halves[0][..., None, :, :], halves[1][..., None, :, :])

        readers = bank(is_own | (eye[2] == 0)[:, None], eye[:, None, :])
        read, _ = run(u[..., None, :], s[..., None, None, :], readers)
        seen = (read[..., 0, :], read[..., 1, :], u)
        w = add_all(dm[..., j, None] * signal[..., None, :] for j, signal in enumerate(seen))
        inputs = jnp.where(is_own[:, 0], du[..., None, :], w)
        starts = jnp.where(is_own, ds[..., None, None, :], 0)
        dy, dfinal = run(inputs, starts, bank(is_own | (eye[2] == 0), eye[:, :, None]))
        return [read[..., 2, :], dy.sum(-2) + w[..., 2, :]], dfinal.sum((-3, -2))

    u = jnp.where(jnp.arange(x.shape[-1]) < lengths[..., None], x, 0)
    carry = [jnp.broadcast_to(v, batch + x.shape[-1:]) for v in vary_alike(u, dx)]
    parts = [jnp.moveaxis(v, len(batch), 0) for v in (state, dstate, dsystems, rounded, remainders)]
    (_, dy), dfinals = jax.lax.scan(section, carry, parts)
    return [dy, jnp.moveaxis(dfinals, 0, -2)]


def _gradient_rule(implementation: Callable[..., Any]) -> Callable[..., Sequence[Array]]:
    """The JVP rule for gradients in plain JAX.

    Several sections need float64 between them, which differentiating the implementation gives. For
    one section, `_system_tangents` compiles sooner.
    """

    def rule(operands: Sequence[Array], tangents: Tangents, **params: Any) -> Sequence[Array]:
        chosen: Any = _system_tangents if operands[1].shape[-2] == 1 else jvp_of(implementation)
        return chosen(operands, tangents, **params)

    return rule


_KERNEL = Kernel(
    "cascade",
    (1, 2, 3, 3, 0),
    _results,
    functools.partial(reference.run_cascade, Form()),
    cpu=Native.named("cascade", "backwards"),
    gpu=functools.partial(reference.run_cascade, Form(fused=True)),
    cuda=Cuda(cuda.plan),
    tpu=functools.partial(reference.run_cascade, Form(range_of=TPU_RANGE)),
    uses_float64=True,
)
_GRADIENTS = {
    "cpu": Native.named("cascade_gradient", "backwards"),
    "cuda": Cuda(cuda.plan_gradient),
}
_fused_tangents = with_fused_vjp(_KERNEL, _system_tangents, _GRADIENTS, _gradient_rule)
_KERNEL.def_tangents(_tangents)
_KERNEL.def_transpose(_transpose)
