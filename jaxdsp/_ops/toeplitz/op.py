"""The kernel, its shapes and its derivative rules."""

from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp

from jaxdsp._core.dtypes import Array
from jaxdsp._core.products import add_all
from jaxdsp._ops.correlate.op import convolve
from jaxdsp._ops.toeplitz import reference
from jaxdsp._primitive import Kernel, Native, Tangents, one_signal
from jaxdsp._runtime import JAX, Runtime


def solve_toeplitz(r: Array, b: Array, runtime: Runtime = JAX) -> Array:
    """x with sum_j r[|i - j|] x[j] = b[i]. All three are `(..., n)`."""
    return _KERNEL(r, b, runtime=runtime)[0]


def _tangents(
    operands: Sequence[Array], tangents: Tangents, results: Sequence[Array]
) -> list[Array]:
    # T dx = db - dT x, and a Toeplitz matrix convolves with its lags.
    (dr, db), (x,) = tangents, results
    terms, size = [] if db is None else [db], x.shape[-1]
    if dr is not None:
        terms.append(-convolve(jnp.concatenate([dr[..., :0:-1], dr], -1), x, size - 1, size))
    return [solve_toeplitz(operands[0], add_all(terms))]


def _transpose(cotangents: Sequence[Array], r: Array, b: Any) -> list[Any]:
    return [None, solve_toeplitz(r, cotangents[0])]


_KERNEL = Kernel(
    "toeplitz",
    (1, 1),
    one_signal,
    reference.by_levinson,
    cpu=Native.named("toeplitz"),
    uses_float64=True,
)
_KERNEL.def_tangents(_tangents)
_KERNEL.def_transpose(_transpose)
