"""A transfer function b / a run as it stands, with double precision between its two halves.

The zeros of a sharp filter cancel most of what its poles amplify. Rounding the signal between
them would cost as many digits, and more in the gradients.
"""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp

from jaxdsp._core.dtypes import (
    Array,
    cast,
    complex_dtype,
    complex_of,
    doubled,
    is_complex,
    real_dtype,
)
from jaxdsp._core.parts import by_parts
from jaxdsp._core.runtime import JAX, Runtime
from jaxdsp._core.slicing import resized
from jaxdsp._kernels.allpole import allpole, allpole_of_parts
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


def _on_tpu(*operands: Array) -> list[Array]:
    """A complex filter as real and imaginary parts, since a TPU has no complex128."""
    if not is_complex(*operands):
        return _portable(*operands)
    dtype, size = real_dtype(operands[0].dtype), operands[0].shape[-1]
    x, b, a, head, *remainders = ([doubled(v.real), doubled(v.imag)] for v in operands)
    for parts, remainder in zip((b, a), remainders, strict=False):
        parts[:] = parts[0] + remainder[0], parts[1] + remainder[1]
    (rr, ri), (ir, ii) = ([convolve(u, v, 0, size) for v in b] for u in x)
    drive = rr - ii + resized(head[0], size), ri + ir + resized(head[1], size)
    y = allpole_of_parts(drive, [part[..., 1:, None] for part in a], dtype)
    return [complex_of(*(part.astype(dtype) for part in y))]


def _transpose(cotangents: Sequence[Array], *operands: Any) -> list[Array | None]:
    (g,), linear = cotangents, [i for i, v in enumerate(operands) if is_linear(v)]

    def of_linear(*values: Array) -> Array:
        given = dict(zip(linear, values, strict=True))
        return _KERNEL(*(given.get(i, v) for i, v in enumerate(operands)))[0]

    zeros = (jnp.zeros_like(g, shape=g.shape[:-1] + operands[i].shape[-1:]) for i in linear)
    found = dict(zip(linear, jax.vjp(of_linear, *zeros)[1](g), strict=True))
    return [found.get(i) for i in range(len(operands))]


# On the CPU, too, this is its two kernels.
_KERNEL = Kernel(
    "rational", (1,) * 6, like_first, {"portable": _portable, "tpu": _on_tpu}, wide=True
)
_KERNEL.def_tangents(with_fused_vjp(_KERNEL, jvp_of(_definition), {}))
_KERNEL.def_transpose(_transpose)
