"""The kernel, its shapes and its derivative rules."""

from jaxdsp._core.dtypes import Array
from jaxdsp._ops.interpolate import cpu, reference
from jaxdsp._ops.interpolate.reference import Response
from jaxdsp._primitive import Kernel, Native, jvp_of, one_signal
from jaxdsp._runtime import Runtime


def interpolate(
    halves: Array,
    step: Array,
    bits: int,
    size: int,
    response: Response,
    reach: int,
    runtime: Runtime,
) -> Array:
    """y[m] = sum_n response(m step / 2**bits + reach - 1 - n) x[n], with x zero beyond its end.

    Args:
        halves: The even and the odd samples of x, shape `(..., 2, samples)`.
        step: int32, shape `(...)`, from 0 to 2**24.
        bits: At most 24.
        size: The number of outputs.
        response: Hashable and smooth.
        reach: How far the response extends to each side; at most 8.
    """
    params = {"bits": bits, "size": size, "response": response, "reach": reach}
    return _KERNEL(halves, step, runtime=runtime, **params)[0]


_KERNEL = Kernel("interpolate", (2, 0), one_signal, reference.read_between, cpu=Native(cpu.plan))
_KERNEL.def_tangents(jvp_of(reference.read_between))
