"""The operations."""

from jaxdsp._boundary.parts import bilinear
from jaxdsp._core.dtypes import Array
from jaxdsp._core.products import matmul
from jaxdsp._framing.framing import Framing
from jaxdsp._ops.conv1d import cpu, reference
from jaxdsp._runtime import Operation, Runtime


def matrix_product(weights: Array, x: Array, runtime: Runtime) -> Array:
    """`weights @ x`, for arrays of one precision."""
    return _PRODUCT(weights, x, runtime=runtime)


def across_channels(
    x: Array, kernels: Array, framing: Framing, runtime: Runtime, groups: int = 1, dilation: int = 1
) -> Array:
    """Each of `(outputs, channels / groups, taps)` times each frame of `(..., channels, samples)`.

    Each of `groups` runs of the outputs sees its own run of the channels, `dilation` samples apart.
    """
    return bilinear(
        lambda a, b: _CONV1D(a, b, framing, groups, dilation, runtime=runtime), x, kernels
    )


def _product_by_conv1d(weights: Array, x: Array, runtime: Runtime) -> Array:
    return across_channels(x, weights[..., None], Framing(1, 1), runtime)


_PRODUCT = Operation(on_jax=matmul, on_numpy=_product_by_conv1d)
_CONV1D = Operation(on_jax=reference.by_convolution, on_numpy=cpu.conv1d)
