"""Products with dense weights. XLA does them well; on the host, BLAS would add its threads."""

import math

import jax

from jaxdsp._core.dtypes import Array
from jaxdsp._core.framing import Framing
from jaxdsp._core.parts import bilinear
from jaxdsp._core.products import convolution, matmul
from jaxdsp._core.runtime import Runtime
from jaxdsp._kernels.host_call import call_on_host
from jaxdsp._kernels.library import NativeCall


def product(weights: Array, x: Array, runtime: Runtime) -> Array:
    """`weights @ x`, for arrays of one precision."""
    if runtime.threads:
        return across_channels(x, weights[..., None], Framing(1, 1), runtime)
    return matmul(weights, x)


def across_channels(
    x: Array, kernels: Array, framing: Framing, runtime: Runtime, groups: int = 1, dilation: int = 1
) -> Array:
    """Each of `(outputs, channels / groups, taps)` times each frame of `(..., channels, samples)`.

    Each of `groups` runs of the outputs sees its own run of the channels, `dilation` samples apart.
    """
    if not runtime.threads:
        return bilinear(lambda a, b: _in_jax(a, b, framing, groups, dilation), x, kernels)
    if groups == 1:
        return bilinear(lambda a, b: _on_host(a, b, framing, dilation, runtime), x, kernels)
    (outputs, channels, taps), (*batch, _, size) = kernels.shape, x.shape
    x = x.reshape(*batch, groups, channels, size)
    kernels = kernels.reshape(groups, outputs // groups, channels, taps)
    y = across_channels(x, kernels, framing, runtime, 1, dilation)
    return y.reshape(*batch, outputs, y.shape[-1])


def _in_jax(x: Array, kernels: Array, framing: Framing, groups: int, dilation: int) -> Array:
    *batch, channels, size = x.shape
    rows, ends = x.reshape(math.prod(batch), channels, size), [(framing.left, framing.right)]
    layout = {"feature_group_count": groups, "rhs_dilation": [dilation]}
    y = convolution(rows, kernels, framing.hop, ends, **layout)
    return y.reshape(*batch, len(kernels), framing.count(size))


def _on_host(x: Array, kernels: Array, framing: Framing, dilation: int, runtime: Runtime) -> Array:
    batch = jax.lax.broadcast_shapes(x.shape[:-2], kernels.shape[:-3])
    operands = (
        x[(None,) * (len(batch) + 2 - x.ndim)],
        kernels[(None,) * (len(batch) + 3 - kernels.ndim)],
    )
    call = NativeCall("conv1d", {"hop": framing.hop, "left": framing.left, "dilation": dilation})
    shape = *batch, kernels.shape[-3], framing.count(x.shape[-1])
    return call_on_host(call, operands, [(shape, x.dtype)], runtime.threads)[0]
