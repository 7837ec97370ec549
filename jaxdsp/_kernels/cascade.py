"""Second-order sections in series, in state-space form.

A section is s[n+1] = A s[n] + B u[n], y[n] = C s[n] + D u[n], given as the matrix
M = [[A, B], [C, D]]. Rounding M to float32 would move the poles of a sharp filter, so it comes as
the rounded matrix and the remainder that rounding left.
"""

import dataclasses
import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._core.parts import by_parts
from jaxdsp._core.products import total
from jaxdsp._core.track import Track
from jaxdsp._kernels.cascade_blocks import cascade_blocks
from jaxdsp._kernels.cuda import Cuda, span_count
from jaxdsp._kernels.kernel import TPU_RANGE, Kernel, Native, Results, Table
from jaxdsp._kernels.library import NativeCall
from jaxdsp._kernels.pullback import Tangents, jvp_of, with_fused_vjp
from jaxdsp._kernels.sharding import varying_alike
from jaxdsp._kernels.state_space import Form

# As in cascade.cu and cascade_gradient.cu: the samples in a tile, and the most sections.
_CUDA_TILE, _CUDA_SECTIONS = 2048, 32
_CUDA_GRADIENT_TILE, _CUDA_GRADIENT_SECTIONS = 1024, 16


@jax.tree_util.register_static
@dataclasses.dataclass(frozen=True)
class Concrete:
    """One cascade's matrices in float64, as part of a program: its tables are made on the host."""

    raw: bytes = dataclasses.field(repr=False)

    @property
    def matrices(self) -> np.ndarray:
        """Shape `(sections, 3, 3)`."""
        return np.frombuffer(self.raw).reshape(-1, 3, 3)


class Systems(NamedTuple):
    """The matrices M, `(..., sections, 3, 3)`. Derivatives are carried by `rounded`."""

    rounded: Array
    remainders: Array
    concrete: Concrete | None = None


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

    y, final = by_parts(real, x.data, state)
    return x.broadcast_with(y, zeroed=True), final


def _rows(x: Array, lengths: Array, whole: bool) -> Track:
    """An operand and its lengths, whose batch axes broadcast."""
    if whole:
        return Track(x)
    return Track(jnp.broadcast_to(x, jnp.broadcast_shapes(x.shape, (*lengths.shape, 1))), lengths)


def _results(x: Any, state: Any, rounded: Any, remainders: Any, *_: Any, **__: Any) -> Results:
    assert rounded.shape[-3:] == remainders.shape[-3:] == (state.shape[-2], 3, 3)
    return [(x.shape[-1:], x.dtype), (state.shape[-2:], x.dtype)]


def _twin(
    form: Form,
    x: Array,
    state: Array,
    rounded: Array,
    remainders: Array,
    lengths: Array,
    *,
    backwards: bool,
    whole: bool,
    concrete: Concrete | None,
) -> list[Array]:
    if concrete is None:
        sections = rounded.astype(np.float64) + remainders
    else:
        sections = concrete.matrices[(None,) * (x.ndim - 1)]
    return cascade_blocks(_rows(x, lengths, whole), state, sections, backwards, form)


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
    concrete: Concrete | None,
) -> list[Array]:
    # The adjoint runs the transposed sections in the opposite order, and against time.
    def adjoint(m: Array) -> Array:
        return m[..., ::-1, :, :].swapaxes(-1, -2)

    concrete = concrete and Concrete(adjoint(concrete.matrices).tobytes())
    systems, (y, final) = Systems(adjoint(rounded), adjoint(remainders), concrete), cotangents
    x, state = cascade(_rows(y, lengths, whole), final[..., ::-1, :], systems, not backwards)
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
        y, final = cascade(_rows(u, lengths[..., None], whole), start, bank, backwards)
        return y.data, final

    def section(carry: Any, parts: Any) -> tuple[Any, Array]:
        (u, du), (s, ds, dm, m, remainder) = carry, parts

        def bank(kept: np.ndarray, others: np.ndarray) -> Systems:
            halves = jnp.where(kept, m[..., None, :, :], others), remainder[..., None, :, :] * kept
            return Systems(halves[0][..., None, :, :], halves[1][..., None, :, :])

        readers = bank(is_own | (eye[2] == 0)[:, None], eye[:, None, :])
        read, _ = run(u[..., None, :], s[..., None, None, :], readers)
        seen = (read[..., 0, :], read[..., 1, :], u)
        w = total(dm[..., j, None] * signal[..., None, :] for j, signal in enumerate(seen))
        inputs = jnp.where(is_own[:, 0], du[..., None, :], w)
        starts = jnp.where(is_own, ds[..., None, None, :], 0)
        dy, dfinal = run(inputs, starts, bank(is_own | (eye[2] == 0), eye[:, :, None]))
        return [read[..., 2, :], dy.sum(-2) + w[..., 2, :]], dfinal.sum((-3, -2))

    u = jnp.where(jnp.arange(x.shape[-1]) < lengths[..., None], x, 0)
    carry = [jnp.broadcast_to(v, batch + x.shape[-1:]) for v in varying_alike(u, dx)]
    parts = [jnp.moveaxis(v, len(batch), 0) for v in (state, dstate, dsystems, rounded, remainders)]
    (_, dy), dfinals = jax.lax.scan(section, carry, parts)
    return [dy, jnp.moveaxis(dfinals, 0, -2)]


def _rule_of_twin(twin: Callable[..., Any]) -> Callable[..., Sequence[Array]]:
    """Several sections need the twin's float64 between them. One compiles sooner by the rule."""

    def rule(operands: Sequence[Array], tangents: Tangents, **params: Any) -> Sequence[Array]:
        chosen: Any = _system_tangents if operands[1].shape[-2] == 1 else jvp_of(twin)
        return chosen(operands, tangents, **params)

    return rule


def _cuda(rows: int, x: Any, state: Any, *_: Any, backwards: bool, **__: Any) -> NativeCall | None:
    if (sections := state.shape[-2]) > _CUDA_SECTIONS:
        return None
    spans, states = span_count(rows, x.shape[-1], _CUDA_TILE), 2 * sections
    ends, columns = (spans - 1, states), (states * (spans > 1), states)
    scratch = [(ends, np.float64), (columns, np.float64)]
    return NativeCall("cascade", {"backwards": backwards, "spans": spans}, scratch=scratch)


def _cuda_gradient(rows: int, x: Any, state: Any, *_: Any, **params: Any) -> NativeCall | None:
    call, sections = _cuda(rows, x, state, **params), state.shape[-2]
    if call is None or sections > _CUDA_GRADIENT_SECTIONS:
        return None
    checkpoints = math.ceil(x.shape[-1] / _CUDA_GRADIENT_TILE), 2 * sections
    sums = int(call.options["spans"]), sections, 3, 3
    scratch = [*call.scratch, call.scratch[0], (checkpoints, np.float64), (sums, np.float64)]
    return call._replace(name="cascade_gradient", scratch=scratch)


_TABLE: Table = {
    "portable": functools.partial(_twin, Form()),
    "cpu": Native.named("cascade", "backwards"),
    "gpu": functools.partial(_twin, Form(fused=True)),
    "cuda": Cuda(_cuda),
    "tpu": functools.partial(_twin, Form(range_of=TPU_RANGE)),
}
_KERNEL = Kernel("cascade", (1, 2, 3, 3, 0), _results, _TABLE, wide=True)
_GRADIENTS = {"cpu": Native.named("cascade_gradient", "backwards"), "cuda": Cuda(_cuda_gradient)}
_fused_tangents = with_fused_vjp(_KERNEL, _system_tangents, _GRADIENTS, _rule_of_twin)
_KERNEL.def_tangents(_tangents)
_KERNEL.def_transpose(_transpose)
