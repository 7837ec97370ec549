"""A transfer function b / a run as it stands, with double precision between its two halves.

The zeros of a sharp filter cancel most of what its poles amplify. Rounding the signal between
them would cost as many digits, and more in the gradients.
"""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._core.runtime import JAX, Runtime
from jaxdsp._core.slicing import resized
from jaxdsp._kernels.allpole import allpole
from jaxdsp._kernels.correlate import convolve
from jaxdsp._kernels.kernel import Kernel, is_linear, one_signal
from jaxdsp._kernels.pullback import jvp_of, with_fused_vjp


def rational(x: Array, b: Array, a: Array, head: Array, runtime: Runtime = JAX) -> Array:
    """(b x + head) / a, for a[..., 0] = 1. Time and taps are last, and leading axes broadcast."""
    operands = x, b, a, head
    return (_portable(*operands, runtime=runtime) if runtime.threads else _KERNEL(*operands))[0]


def _definition(
    x: Array, b: Array, a: Array, head: Array, needed: Any = None, runtime: Runtime = JAX
) -> list[Array]:
    drive = convolve(x, b, 0, x.shape[-1], runtime) + resized(head, x.shape[-1])
    return [allpole(drive, a[..., 1:, None], needed=needed, runtime=runtime)]


def _portable(*operands: Array, runtime: Runtime = JAX) -> list[Array]:
    x, b, a, head = (v.astype(np.float64) for v in operands)
    dtype = operands[0].dtype
    return [_definition(x, b, a, head, dtype, runtime)[0].astype(dtype)]


def _transpose(cotangents: Sequence[Array], *operands: Any) -> list[Array | None]:
    (g,), linear = cotangents, [i for i, v in enumerate(operands) if is_linear(v)]

    def of_linear(*values: Array) -> Array:
        given = dict(zip(linear, values, strict=True))
        return _KERNEL(*(given.get(i, v) for i, v in enumerate(operands)))[0]

    zeros = (jnp.zeros_like(g, shape=g.shape[:-1] + operands[i].shape[-1:]) for i in linear)
    found = dict(zip(linear, jax.vjp(of_linear, *zeros)[1](g), strict=True))
    return [found.get(i) for i in range(len(operands))]


# On the CPU, too, this is its two kernels.
_KERNEL = Kernel("rational", (1, 1, 1, 1), one_signal, {"portable": _portable}, wide=True)
_KERNEL.def_tangents(with_fused_vjp(_KERNEL, jvp_of(_definition)))
_KERNEL.def_transpose(_transpose)
