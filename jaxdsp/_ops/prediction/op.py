"""The kernel, its shapes and its derivative rules."""

from typing import Any

from jaxdsp._boundary import Track
from jaxdsp._core.dtypes import Array
from jaxdsp._ops.prediction import reference
from jaxdsp._primitive import Kernel, Native, Results, jvp_of, with_fused_vjp
from jaxdsp._runtime import NativeCall

# The most taps times microphones, and the longest delay. As in cpu.cc.
MAX_UNKNOWNS = MAX_DELAY = 1024


def prediction_errors(Y: Track, weights: Array, *, taps: int, delay: int) -> Track:
    """For complex `(..., mics, bins, frames)` and weights `(..., bins, frames)`."""
    lengths = Y.per_row(Y.lengths, core=3)
    (X,) = _KERNEL(Y.data, weights, lengths, runtime=Y.runtime, taps=taps, delay=delay)
    return Y.with_data(X, zeroed=True)


def _results(Y: Any, *_: Any, **__: Any) -> Results:
    return [(Y.shape[-3:], Y.dtype)]


def _plan_adjoint(
    *_: Any, perturbed: tuple[int, ...], taps: int, delay: int, **__: Any
) -> NativeCall | None:
    # The C++ gives both cotangents, since in `wpe` the weights depend on the signal.
    call = NativeCall("prediction_adjoint", {"taps": taps, "delay": delay})
    return call if perturbed == (0, 1) else None


_KERNEL = Kernel(
    "prediction",
    (3, 2, 0),
    _results,
    reference.prediction_errors,
    cpu=Native.named("prediction", "taps", "delay"),
    uses_float64=True,
)
_ADJOINTS = {"cpu": Native(_plan_adjoint)}
_KERNEL.def_tangents(with_fused_vjp(_KERNEL, jvp_of(reference.prediction_errors), _ADJOINTS))
