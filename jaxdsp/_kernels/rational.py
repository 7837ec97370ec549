"""A transfer function b / a run as it stands, with double precision between its two halves.

The zeros of a sharp filter cancel most of what its poles amplify. Rounding the signal between
them would cost as many digits, and more in the gradients.
"""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp

from jaxdsp._core.dtypes import Array, cast, complex_dtype, doubled, is_complex
from jaxdsp._core.parts import by_parts
from jaxdsp._core.runtime import JAX, Runtime
from jaxdsp._core.slicing import resized
from jaxdsp._kernels.allpole import allpole
from jaxdsp._kernels.correlate import convolve
from jaxdsp._kernels.kernel import Kernel, is_linear, like_first
from jaxdsp._kernels.pullback import jvp_of, with_fused_vjp


def rational(
    x: Array,
    b: Array,
    a: Array,
    head: Array,
    remainders: Sequence[Array] = (),
    runtime: Runtime = JAX,
) -> Array:
    """(b x + head) / a, for a[..., 0] = 1. Time and taps are last, and leading axes broadcast.

    `remainders` are what rounding took from `b` and from `a`, if that is known.
    """

    def run(*operands: Array) -> Array:
        return (_portable(*operands, runtime=runtime) if runtime.threads else _KERNEL(*operands))[0]

    if is_complex(b, a):
        return run(*(cast(v, complex_dtype(x.dtype)) for v in (x, b, a, head, *remainders)))
    return by_parts(lambda x, head: run(x, b, a, head, *remainders), x, head)


def _definition(
    x: Array,
    b: Array,
    a: Array,
    head: Array,
    *remainders: Array,
    needed: Any = None,
    runtime: Runtime = JAX,
) -> list[Array]:
    b, a = (b + remainders[0], a + remainders[1]) if remainders else (b, a)
    drive = convolve(x, b, 0, x.shape[-1], runtime) + resized(head, x.shape[-1])
    return [allpole(drive, a[..., 1:, None], needed=needed, runtime=runtime)]


def _portable(*operands: Array, runtime: Runtime = JAX) -> list[Array]:
    dtype = operands[0].dtype
    return [_definition(*map(doubled, operands), needed=dtype, runtime=runtime)[0].astype(dtype)]


def _transpose(cotangents: Sequence[Array], *operands: Any) -> list[Array | None]:
    (g,), linear = cotangents, [i for i, v in enumerate(operands) if is_linear(v)]

    def of_linear(*values: Array) -> Array:
        given = dict(zip(linear, values, strict=True))
        return _KERNEL(*(given.get(i, v) for i, v in enumerate(operands)))[0]

    zeros = (jnp.zeros_like(g, shape=g.shape[:-1] + operands[i].shape[-1:]) for i in linear)
    found = dict(zip(linear, jax.vjp(of_linear, *zeros)[1](g), strict=True))
    return [found.get(i) for i in range(len(operands))]


# On the CPU, too, this is its two kernels.
_KERNEL = Kernel("rational", (1,) * 6, like_first, {"portable": _portable}, wide=True)
_KERNEL.def_tangents(with_fused_vjp(_KERNEL, jvp_of(_definition), {}))
_KERNEL.def_transpose(_transpose)
