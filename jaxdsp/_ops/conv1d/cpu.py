"""How NumPy calls the C++."""

import jax

from jaxdsp._core.dtypes import Array
from jaxdsp._framing.framing import Framing
from jaxdsp._runtime import NativeCall, NumpyRuntime


def conv1d(
    x: Array, kernels: Array, framing: Framing, groups: int, dilation: int, runtime: NumpyRuntime
) -> Array:
    """`across_channels`, of real arrays."""
    if groups > 1:  # Groups become a batch axis.
        (outputs, channels, taps), (*rows, _, size) = kernels.shape, x.shape
        x = x.reshape(*rows, groups, channels, size)
        kernels = kernels.reshape(groups, outputs // groups, channels, taps)
        y = conv1d(x, kernels, framing, 1, dilation, runtime)
        return y.reshape(*rows, outputs, y.shape[-1])
    batch = jax.lax.broadcast_shapes(x.shape[:-2], kernels.shape[:-3])
    operands = (
        x[(None,) * (len(batch) + 2 - x.ndim)],
        kernels[(None,) * (len(batch) + 3 - kernels.ndim)],
    )
    call = NativeCall("conv1d", {"hop": framing.hop, "left": framing.left, "dilation": dilation})
    shape = *batch, kernels.shape[-3], framing.count(x.shape[-1])
    return runtime.run_native(call, operands, [(shape, x.dtype)])[0]
