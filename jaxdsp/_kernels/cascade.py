"""Second-order sections in series, in state-space form.

A section is s[n+1] = A s[n] + B u[n], y[n] = C s[n] + D u[n], given as the matrix
M = [[A, B], [C, D]]. Rounding M to float32 would move the poles of a sharp filter, so it comes as
the rounded matrix and the remainder that rounding left.
"""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import chex
import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._core.track import Track
from jaxdsp._kernels.cascade_blocks import cascade_blocks
from jaxdsp._kernels.kernel import Kernel, NativeCall, Results, varying_alike
from jaxdsp._kernels.pullback import Tangents, folded, jvp_of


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
    x: Array, state: Array, systems: Systems, lengths: Array | None, backwards: bool = False
) -> list[Array]:
    """Filters each row. Leading axes broadcast.

    Args:
        x: Shape `(..., samples)`.
        state: Shape `(..., sections, 2)`.
        systems: The sections.
        lengths: Shape `(...)`, or None if every sample is valid.
        backwards: Whether to run from a row's last valid sample to its first.

    Returns:
        The output, zero from each length on, and the state after the last valid sample.
    """
    whole = lengths is None
    lengths = np.asarray(x.shape[-1], np.int32) if whole else lengths
    return _KERNEL(
        x, state, *systems[:2], lengths, backwards=backwards, whole=whole, concrete=systems.concrete
    )


def _results(x: Any, state: Any, rounded: Any, remainders: Any, *_: Any, **__: Any) -> Results:
    chex.assert_equal(rounded.shape[-3:], (state.shape[-2], 3, 3))
    chex.assert_equal(remainders.shape[-3:], rounded.shape[-3:])
    return [(x.shape[-1:], x.dtype), (state.shape[-2:], x.dtype)]


def _portable(
    x: Array,
    state: Array,
    rounded: Array,
    remainders: Array,
    lengths: Array,
    *,
    backwards: bool,
    whole: bool,
    concrete: Concrete | None,
    few_launches: bool = False,
) -> list[Array]:
    if concrete is None:
        sections = rounded.astype(np.float64) + remainders
    else:
        sections = concrete.matrices[(None,) * (x.ndim - 1)]
    if not whole:
        x = jnp.broadcast_to(x, np.broadcast_shapes(x.shape, (*lengths.shape, 1)))
    track = Track(x, None if whole else lengths)
    return cascade_blocks(track, state, sections, backwards, few_launches)


def _native(*_: Any, backwards: bool, **__: Any) -> NativeCall:
    return NativeCall("cascade", {"backwards": backwards})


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
    x, state = cascade(y, final[..., ::-1, :], systems, None if whole else lengths, not backwards)
    return [x, state[..., ::-1, :]]


def _tangents(
    operands: Sequence[Array], tangents: Tangents, *_: Any, **params: Any
) -> Sequence[Array]:
    dx, dstate = (
        jnp.zeros_like(operands[i]) if tangents[i] is None else tangents[i] for i in (0, 1)
    )
    if tangents[2] is None:
        return _KERNEL.bind(dx, dstate, *operands[2:], **params)
    return _folded_tangents(operands, [dx, dstate, tangents[2], None, None], **params)


def _system_tangents(
    operands: Sequence[Array], tangents: Sequence[Array], *, backwards: bool, whole: bool, **__: Any
) -> list[Array]:
    (x, state, rounded, remainders, lengths), (dx, dstate, dsystems, *_) = operands, tangents
    # A change dM adds w = dM (s, u) to a section's next state and its output. A bank of three
    # variants of the section reads out (s, y); another carries w's first two parts and du through.
    batch = _KERNEL.batch_shape(operands)
    eye = np.eye(3, dtype=x.dtype)
    is_own = (np.arange(3) == 2)[:, None, None]
    rest = None if whole else lengths[..., None], backwards

    def section(carry: list[Array], parts: list[Array]) -> tuple[list[Array], Array]:
        (u, du), (s, ds, dm, m, remainder) = carry, parts

        def bank(kept: np.ndarray, others: np.ndarray) -> Systems:
            halves = (
                jnp.where(kept, m[..., None, :, :], others),
                remainder[..., None, :, :] * kept,
            )
            return Systems(halves[0][..., None, :, :], halves[1][..., None, :, :])

        readers = bank(is_own | (eye[2] == 0)[:, None], eye[:, None, :])
        read, _ = cascade(u[..., None, :], s[..., None, None, :], readers, *rest)
        seen = (read[..., 0, :], read[..., 1, :], u)
        w: Array = sum(dm[..., j, None] * signal[..., None, :] for j, signal in enumerate(seen))
        inputs = jnp.where(is_own[:, 0], du[..., None, :], w)
        starts = jnp.where(is_own, ds[..., None, None, :], 0)
        dy, dfinal = cascade(inputs, starts, bank(is_own | (eye[2] == 0), eye[:, :, None]), *rest)
        return [read[..., 2, :], dy.sum(-2) + w[..., 2, :]], dfinal.sum((-3, -2))

    u = jnp.where(jnp.arange(x.shape[-1]) < lengths[..., None], x, 0)
    carry = [jnp.broadcast_to(v, batch + x.shape[-1:]) for v in varying_alike(u, dx)]
    parts = [jnp.moveaxis(v, len(batch), 0) for v in (state, dstate, dsystems, rounded, remainders)]
    (_, dy), dfinals = jax.lax.scan(section, carry, parts)
    return [dy, jnp.moveaxis(dfinals, 0, -2)]


def _native_gradient(*_: Any, **params: Any) -> NativeCall:
    return _native(**params)._replace(name="cascade_gradient")


def _rule_of_twin(twin: Callable[..., Any]) -> Callable[..., Sequence[Array]]:
    """Several sections need the twin's float64 between them. One compiles sooner by the rule."""

    def rule(operands: Sequence[Array], tangents: Tangents, **params: Any) -> Sequence[Array]:
        chosen: Any = _system_tangents if operands[1].shape[-2] == 1 else jvp_of(twin)
        return chosen(operands, tangents, **params)

    return rule


_FORMS = {"gpu": functools.partial(_portable, few_launches=True)}
_KERNEL = Kernel("cascade", (1, 2, 3, 3, 0), _results, _portable, _native, forms=_FORMS, wide=True)
_folded_tangents = folded(_KERNEL, _system_tangents, _native_gradient, _rule_of_twin)
_KERNEL.def_tangents(_tangents)
_KERNEL.def_transpose(_transpose)
