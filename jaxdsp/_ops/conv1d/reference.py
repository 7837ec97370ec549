"""The definition, in plain JAX."""

import math

from jaxdsp._core.dtypes import Array
from jaxdsp._core.products import xla_convolution
from jaxdsp._framing.framing import Framing


def by_convolution(x: Array, kernels: Array, framing: Framing, groups: int, dilation: int) -> Array:
    """`across_channels`, of real arrays."""
    *batch, channels, size = x.shape
    rows, ends = x.reshape(math.prod(batch), channels, size), [(framing.left, framing.right)]
    layout = {"feature_group_count": groups, "rhs_dilation": [dilation]}
    y = xla_convolution(rows, kernels, framing.hop, ends, **layout)
    return y.reshape(*batch, len(kernels), framing.count(size))
