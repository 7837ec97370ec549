"""Turns the coefficients of second-order sections into the cascade kernel's matrices.

With w = z - pivot, a section is (b0 w² + f1 w + f0) / (w² + e1 w + e0), where the pivot is the one
of 1 and -1 that the poles are nearer to. Every coefficient is then a sum of like-signed analog
ones. The realisation is the transposed direct form in w:

    A = pivot I + [[-e1, 1], [-e0, 0]],  B = (f1 - b0 e1, f0 - b0 e0),  C = (1, 0),  D = b0.

Its state is s = (z1, z2 + pivot z1) in terms of scipy's.
"""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array, namespace
from jaxdsp._kernels.cascade import Systems
from jaxdsp._kernels.kernel import Kernel, Results


def to_analog(sos: Array) -> Array:
    """Rewrites scipy's `(..., 6)` in s = (z - 1) / (z + 1)."""
    columns = []
    for first in (0, 3):
        c0, c1, c2 = (sos[..., first + i] for i in range(3))
        # In this order the sums are exact where they cancel.
        columns += [(c0 - c1 + c2) / 4, (c0 - c2) / 2, (c0 + c1 + c2) / 4]
    return namespace(sos).stack(columns, axis=-1)


def matrices(analog: Array, pivot: Array | None = None) -> Array:
    """[[A, B], [C, D]] of each section, `(..., 3, 3)`."""
    xp = namespace(analog)
    n2, n1, n0, d2, d1, d0 = xp.moveaxis(analog / analog[..., 3:].sum(-1, keepdims=True), -1, 0)
    low = abs(d0) <= abs(d2) if pivot is None else pivot > 0
    pivot = xp.where(low, 1, -1).astype(analog.dtype)
    b0, f0, e0 = n2 + n1 + n0, 4 * xp.where(low, n0, n2), 4 * xp.where(low, d0, d2)
    f1, e1 = pivot * (f0 + 2 * n1), pivot * (e0 + 2 * d1)
    one, zero = xp.ones_like(b0), xp.zeros_like(b0)
    entries = [pivot - e1, one, f1 - b0 * e1, -e0, pivot, f0 - b0 * e0, one, zero, b0]
    return xp.stack(entries, axis=-1).reshape(*b0.shape, 3, 3)


def traced_systems(rows: Array, digital: bool, dtype: np.dtype) -> Systems:
    """Converts analog or digital `(..., sections, 6)` in double precision, inside the program."""
    return Systems(*_KERNEL(rows, digital=digital, dtype=dtype))


def _results(rows: Any, *, digital: bool, dtype: np.dtype) -> Results:
    return [((rows.shape[-2], 3, 3), dtype)] * 2


def _portable(rows: Array, *, digital: bool, dtype: np.dtype) -> list[Array]:
    rows = rows.astype(np.float64)
    exact = matrices(to_analog(rows) if digital else rows)
    # Without the barrier XLA may skip the rounding, and find no remainder.
    rounded = jax.lax.optimization_barrier(exact.astype(dtype))
    return [rounded, (exact - rounded).astype(dtype)]


def _tangents(
    operands: Sequence[Array],
    tangents: Sequence[Array],
    results: Sequence[Array],
    *,
    digital: bool,
    dtype: np.dtype,
) -> list[Array]:
    def convert(rows: Array) -> Array:
        return matrices(to_analog(rows) if digital else rows, results[0][..., 1, 1]).astype(dtype)

    return [jax.jvp(convert, operands, tuple(tangents))[1], jnp.zeros_like(results[1])]


_KERNEL = Kernel("realise", (2,), _results, _portable, lambda *_, **__: None, wide=True)
_KERNEL.def_tangents(_tangents)
