"""The kernel, its shapes and its derivative rules."""

import functools
from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np

from jaxdsp._boundary.parts import on_real_and_imag
from jaxdsp._core.dtypes import Array, cast, is_complex, real_dtype
from jaxdsp._core.products import add_all
from jaxdsp._core.slicing import shift_time
from jaxdsp._ops.allpole import cuda, reference, tpu
from jaxdsp._ops.correlate.op import convolve, correlate
from jaxdsp._ops.scan import BLOCK, GPU_BLOCK
from jaxdsp._primitive import Cuda, Kernel, Native
from jaxdsp._primitive.kernel import like_first_operand
from jaxdsp._runtime import JAX, Operation, Runtime


def allpole(
    x: Array,
    a: Array,
    transposed: bool = False,
    needed: np.dtype | None = None,
    runtime: Runtime = JAX,
) -> Array:
    """y[n] = x[n] - sum_k a[k, n] y[n - 1 - k], for `a` of shape `(..., order, samples or 1)`.

    `needed` is the type whose accuracy is enough, if that is less than the signal's.
    """
    params = {"transposed": transposed, "needed": real_dtype(x.dtype if needed is None else needed)}
    if is_complex(a):
        return _KERNEL(cast(x, a.dtype), a, runtime=runtime, **params)[0]
    return on_real_and_imag(lambda part: _KERNEL(part, a, runtime=runtime, **params)[0], x)


def _tangents(
    operands: Sequence[Array],
    tangents: Sequence[Array | None],
    results: Sequence[Array],
    *,
    transposed: bool,
    needed: np.dtype,
) -> list[Array]:
    # dy = L^-1 (dx - dL y), and likewise with the transposes.
    (_, a), (dx, da), (y,) = operands, tangents, results
    terms = [] if dx is None else [dx]
    if da is not None and a.shape[-1] == 1 and a.shape[-2] > 2:
        slide = correlate if transposed else convolve
        terms.append(slide(y, -da[..., 0], -1, y.shape[-1]))
    elif da is not None:
        for k in range(a.shape[-2]):
            weight = -da[..., k, :]
            terms.append(
                shift_time(weight * y, -1 - k) if transposed else weight * shift_time(y, 1 + k)
            )
    return [allpole(add_all(terms), a, transposed, needed)]


def _transpose(
    cotangents: Sequence[Array], x: Any, a: Array, *, transposed: bool, needed: np.dtype
) -> list[Array]:
    return [allpole(cotangents[0], a, not transposed, needed)]


def _tile_period(x: Array, a: Array) -> Array:
    return allpole(x, jnp.tile(a, x.shape[-1] // a.shape[-1]))


# `allpole(x, a)`, for an `a` that holds one period of coefficients. The C++ repeats it by itself.
periodic_allpole = Operation(on_jax=_tile_period, on_numpy=allpole)


_KERNEL = Kernel(
    "allpole",
    (1, 2),
    like_first_operand,
    functools.partial(reference.solve_either_way, functools.partial(reference.solve, BLOCK)),
    cpu=Native.named("allpole", "transposed"),
    gpu=functools.partial(
        reference.solve_either_way, functools.partial(reference.solve, GPU_BLOCK)
    ),
    cuda=Cuda(cuda.plan),
    tpu=functools.partial(reference.solve_either_way, tpu.solve),
    uses_float64=True,
)
_KERNEL.def_tangents(_tangents)
_KERNEL.def_transpose(_transpose)
