"""The kernel and its shapes. It has no derivative."""

from typing import Any

from jaxdsp._core.dtypes import Array
from jaxdsp._ops.troughs import reference
from jaxdsp._ops.troughs.reference import Candidates, threshold_masses
from jaxdsp._primitive import Kernel, Native, Results
from jaxdsp._runtime import NativeCall, Runtime


def pitch_probabilities(d: Array, model: Candidates, runtime: Runtime) -> Array:
    """Turns normalised differences, `(..., lags)`, into probabilities, `(..., bins)`."""
    return _KERNEL(runtime.stop_gradient(d), runtime=runtime, model=model)[0]


def _results(d: Any, *, model: Candidates) -> Results:
    return [((model.bins,), d.dtype)]


def _plan_for_cpu(d: Any, *, model: Candidates) -> NativeCall:
    options = {
        name: getattr(model, name) for name in ("shortest", "top", "octave", "q", "fallback")
    }
    return NativeCall("troughs", options, [threshold_masses(model.thresholds, model.beta, d.dtype)])


_KERNEL = Kernel("troughs", (1,), _results, reference.weigh_troughs, cpu=Native(_plan_for_cpu))
