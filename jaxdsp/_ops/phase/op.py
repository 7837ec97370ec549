"""The kernel, its shapes and its derivative rules."""

from collections.abc import Sequence
from typing import Any

from jaxdsp._core.dtypes import Array
from jaxdsp._ops.phase import reference
from jaxdsp._primitive import Kernel, Native, one_signal
from jaxdsp._runtime import Runtime


def wrapped_phase(hz: Array, rate: float, runtime: Runtime) -> Array:
    """The phase at each sample, from -0.5 to 0.5 turns. It starts at 0."""
    return _KERNEL(hz, runtime=runtime, rate=rate, wraps=True, backwards=False)[0]


def _tangents(_: Any, tangents: Any, __: Any, **params: Any) -> list[Array]:
    # But for its whole turns it is linear, and its transpose is the same sum from the other end.
    return _KERNEL.bind(*tangents, **params | {"wraps": False})


def _transpose(cotangents: Sequence[Array], _: Any, *, backwards: bool, **params: Any) -> Any:
    return _KERNEL.bind(*cotangents, backwards=not backwards, **params)


_KERNEL = Kernel(
    "phase",
    (1,),
    one_signal,
    reference.sum_turns,
    cpu=Native.named("phase", "rate", "wraps", "backwards"),
    uses_float64=True,
)
_KERNEL.def_tangents(_tangents)
_KERNEL.def_transpose(_transpose)
