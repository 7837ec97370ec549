"""How the C++ for the CPU is called."""

from typing import Any

from jaxdsp._ops.stft.transform import Analysis
from jaxdsp._runtime import NativeCall


def plan(*operands: Any, analysis: Analysis, **_: Any) -> NativeCall:
    """The call of `distance`."""
    return NativeCall("distance", {**analysis.native_options, "filters": len(operands) > 6})


def plan_adjoint(*arrays: Any, perturbed: tuple[int, ...], **params: Any) -> NativeCall | None:
    """The call of `distance_adjoint`, or None if more than x needs a gradient."""
    call = plan(*arrays[:-1], **params)._replace(name="distance_adjoint")
    return call if perturbed == (0,) else None
