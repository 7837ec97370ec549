"""The kernel, its shapes and its derivative rules."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp

from jaxdsp._boundary.parts import on_real_and_imag
from jaxdsp._core.dtypes import Array, cast, complex_dtype, is_complex
from jaxdsp._ops.rational import reference, tpu
from jaxdsp._primitive import Kernel, jvp_of, with_fused_vjp
from jaxdsp._primitive.kernel import is_linear, like_first_operand
from jaxdsp._runtime import JAX, Runtime


def rational(
    x: Array,
    b: Array,
    a: Array,
    head: Array,
    remainders: Sequence[Array] = (),
    runtime: Runtime = JAX,
) -> Array:
    """(b x + head) / a, for a[..., 0] = 1. Time and taps are last, and leading axes broadcast.

    `remainders` are the rounding errors of `b` and `a`, if those are known.
    """

    def run(*operands: Array) -> Array:
        return _KERNEL(*operands, runtime=runtime)[0]

    if is_complex(b, a):
        return run(*(cast(v, complex_dtype(x.dtype)) for v in (x, b, a, head, *remainders)))
    return on_real_and_imag(lambda x, head: run(x, b, a, head, *remainders), x, head)


def _transpose(cotangents: Sequence[Array], *operands: Any) -> list[Array | None]:
    (g,), linear = cotangents, [i for i, v in enumerate(operands) if is_linear(v)]

    def of_linear(*values: Array) -> Array:
        given = dict(zip(linear, values, strict=True))
        return _KERNEL(*(given.get(i, v) for i, v in enumerate(operands)))[0]

    zeros = (jnp.zeros_like(g, shape=g.shape[:-1] + operands[i].shape[-1:]) for i in linear)
    found = dict(zip(linear, jax.vjp(of_linear, *zeros)[1](g), strict=True))
    return [found.get(i) for i in range(len(operands))]


# It has no C++ of its own: on the CPU, too, it is `correlate` and then `allpole`.
_KERNEL = Kernel(
    "rational",
    (1,) * 6,
    like_first_operand,
    reference.filter_in_double,
    numpy=reference.filter_in_double,
    tpu=tpu.filter_in_parts,
    uses_float64=True,
)
_KERNEL.def_tangents(with_fused_vjp(_KERNEL, jvp_of(reference.definition), {}))
_KERNEL.def_transpose(_transpose)
