"""The all-pole recurrence of any order, with coefficients that may change at every sample.

It solves L y = x, where L is unit lower triangular with L[n, n - 1 - k] = a[k, n]. Its adjoint
solves with the transpose of L.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array, cast, complex_of, doubled, is_complex, real_dtype
from jaxdsp._core.parts import by_parts
from jaxdsp._core.products import total
from jaxdsp._core.runtime import JAX, Runtime
from jaxdsp._core.slicing import delayed, resized
from jaxdsp._kernels.allpole_blocks import solve
from jaxdsp._kernels.correlate import convolve, correlate
from jaxdsp._kernels.cuda import Cuda, recurrence_call
from jaxdsp._kernels.kernel import Kernel, Native, Table, like_first
from jaxdsp._kernels.library import NativeCall
from jaxdsp._kernels.recurrence import recurrence
from jaxdsp._kernels.scan import FUSED, LOOPED


def allpole(
    x: Array,
    a: Array,
    transposed: bool = False,
    needed: np.dtype | None = None,
    runtime: Runtime = JAX,
) -> Array:
    """y[n] = x[n] - sum_k a[k, n] y[n - 1 - k], for `a` of shape `(..., order, samples or 1)`.

    `needed` is the type whose accuracy is enough, if that is less than the signal's. On the host,
    `a` may also hold just one period of coefficients that repeat.
    """
    params = {"transposed": transposed, "needed": real_dtype(x.dtype if needed is None else needed)}
    if is_complex(a):
        return _KERNEL(cast(x, a.dtype), a, runtime=runtime, **params)[0]
    return by_parts(lambda part: _KERNEL(part, a, runtime=runtime, **params)[0], x)


def allpole_of_parts(x: Sequence[Array], a: Sequence[Array], needed: np.dtype) -> Sequence[Array]:
    """The complex recurrence in real arithmetic. Each array is a real and an imaginary part."""
    *batch, size = jnp.broadcast_shapes(*(v.shape for v in x), (*a[0].shape[:-2], 1))
    real, imag = (jnp.broadcast_to(v, (*v.shape[:-1], size)) for v in a)
    if real.shape[-2] == 1:
        p, q = -real[..., 0, :], -imag[..., 0, :]
        return recurrence(x, (p - 1, -q, q, p - 1))

    # With the two parts of each sample in turn, it is a real recurrence of order 2 * order + 1.
    def in_turn(first: Array, second: Array, axis: int) -> Array:
        pairs = jnp.stack(jnp.broadcast_arrays(first, second), axis)
        return pairs.reshape(*pairs.shape[: axis - 1], -1, *pairs.shape[pairs.ndim + axis + 1 :])

    zero = jnp.zeros_like(real[..., :1, :])
    of_real = jnp.concatenate([in_turn(-imag, real, -2), zero], -2)
    of_imag = jnp.concatenate([zero, in_turn(real, imag, -2)], -2)
    y = allpole(in_turn(x[0], x[1], -1), in_turn(of_real, of_imag, -1), needed=needed)
    y = y.reshape(*batch, size, 2)
    return y[..., 0], y[..., 1]


def _solve_on_tpu(x: Array, a: Array, needed: np.dtype) -> Array:
    if not is_complex(a):
        return solve(LOOPED, x, a, needed)
    signal, weights = ([doubled(v.real), doubled(v.imag)] for v in (x, a))
    y = allpole_of_parts(signal, weights, needed)
    return complex_of(*(part.astype(real_dtype(x.dtype)) for part in y))


def _twin(
    solver: Callable[..., Array], x: Array, a: Array, *, transposed: bool, needed: np.dtype
) -> list[Array]:
    if not transposed:
        return [solver(x, a, needed)]
    if a.shape[-1] > 1:
        # Lag k + 1 moves k + 1 samples earlier: a skew, made by reading longer rows.
        (*batch, order, size), width = a.shape, sum(a.shape[-2:])
        flat = resized(resized(a, width).reshape(*batch, -1)[..., 1:], order * (width + 1))
        a = flat.reshape(*batch, order, width + 1)[..., :size]
    return [solver(x[..., ::-1], a[..., ::-1], needed)[..., ::-1]]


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
            terms.append(delayed(weight * y, -1 - k) if transposed else weight * delayed(y, 1 + k))
    return [allpole(total(terms), a, transposed, needed)]


def _transpose(
    cotangents: Sequence[Array], x: Any, a: Array, *, transposed: bool, needed: np.dtype
) -> list[Array]:
    return [allpole(cotangents[0], a, not transposed, needed)]


def _cuda(rows: int, x: Any, a: Any, *, transposed: bool, **_: Any) -> NativeCall | None:
    if (states := a.shape[-2] * (2 if is_complex(a) else 1)) > 2:
        return None
    return recurrence_call("allpole", rows, x.shape[-1], states, transposed=transposed)


_TABLE: Table = {
    "portable": functools.partial(_twin, functools.partial(solve, LOOPED)),
    "cpu": Native.named("allpole", "transposed"),
    "gpu": functools.partial(_twin, functools.partial(solve, FUSED)),
    "cuda": Cuda(_cuda),
    "tpu": functools.partial(_twin, _solve_on_tpu),
}
_KERNEL = Kernel("allpole", (1, 2), like_first, _TABLE, wide=True)
_KERNEL.def_tangents(_tangents)
_KERNEL.def_transpose(_transpose)
