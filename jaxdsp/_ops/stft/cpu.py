"""How the C++ for the CPU is called."""

from typing import Any

from jaxdsp._ops.stft.transform import Analysis
from jaxdsp._runtime import NativeCall


def plan(*operands: Any, analysis: Analysis, **_: Any) -> NativeCall:
    """The call of `stft`."""
    return NativeCall("stft", {**analysis.native_options, "filters": len(operands) > 4})


def plan_adjoint(*arrays: Any, perturbed: tuple[int, ...], **params: Any) -> NativeCall | None:
    """The call of `stft_adjoint`, or None if a window or a filter needs a gradient too."""
    call = plan(*arrays[:-1], **params)._replace(name="stft_adjoint")
    return call if perturbed == (0,) else None
