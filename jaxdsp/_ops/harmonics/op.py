"""The kernels, their shapes and their derivative rules."""

from collections.abc import Sequence
from typing import Any

from jaxdsp._core.dtypes import Array
from jaxdsp._core.products import add_all
from jaxdsp._ops.harmonics import reference
from jaxdsp._primitive import Kernel, Native, Tangents
from jaxdsp._runtime import Runtime


def sum_harmonics(
    amplitudes: Array, turns: Array, hz: Array, nyquist: float, runtime: Runtime
) -> Array:
    """The sum, for amplitudes `(..., count, samples or 1)` and the others `(..., samples)`."""
    hz = runtime.stop_gradient(hz)
    return _SUM(amplitudes, turns, hz, runtime=runtime, nyquist=nyquist, order=0)[0]


def _define_tangents(kernel: Kernel, spread: Any) -> None:
    """Each kernel is linear in its first operand. `spread` fits a signal to its result."""

    def rule(
        operands: Sequence[Array], tangents: Tangents, _: Any, *, order: int, **params: Any
    ) -> Any:
        (change, turn, _), terms = tangents, []
        if change is not None:
            terms += kernel.bind(change, *operands[1:], order=order, **params)
        if turn is not None:
            terms.append(turn[spread] * kernel.bind(*operands, order=order + 1, **params)[0])
        return [add_all(terms)]

    kernel.def_tangents(rule)


def _transpose_sum(
    cotangents: Sequence[Array], amplitudes: Any, *others: Array, **params: Any
) -> Any:
    return _SCALE.bind(*cotangents, *others, count=amplitudes.shape[-2], **params)


def _transpose_scale(
    cotangents: Sequence[Array], _: Any, *others: Array, count: int, **params: Any
) -> Any:
    return _SUM.bind(*cotangents, *others, **params)


_SUM = Kernel(
    "harmonics",
    (2, 1, 1),
    lambda _, turns, *__, **___: [(turns.shape[-1:], turns.dtype)],
    reference.sum_waves,
    cpu=Native.named("harmonics", "nyquist", "order"),
)
_SCALE = Kernel(
    "harmonics_transpose",
    (1, 1, 1),
    lambda x, *_, count, **__: [((count, x.shape[-1]), x.dtype)],
    reference.scale_waves,
    cpu=Native.named("harmonics_transpose", "nyquist", "order"),
)
_define_tangents(_SUM, ...)
_define_tangents(_SCALE, (..., None, slice(None)))
_SUM.def_transpose(_transpose_sum)
_SCALE.def_transpose(_transpose_scale)
