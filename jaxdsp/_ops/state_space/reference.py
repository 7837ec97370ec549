"""The definition, which takes NumPy or JAX arrays."""

import jax
import numpy as np

from jaxdsp._core.dtypes import Array, namespace, standard_promotion

# Each row takes one of scipy's three coefficients to the analog ones.
_BILINEAR = np.array([[1, 2, 1], [-1, 0, 1], [1, -2, 1]]) / 4


def _linear_part(pivot: int) -> np.ndarray:
    """Takes (n2, n1, n0, d2, d1, d0) to [[-e1, 0, f1], [-e0, 0, f0], [0, 0, b0]]."""
    n2, n1, n0, d2, d1, d0 = np.eye(6)
    f0, e0 = (4 * n0, 4 * d0) if pivot > 0 else (4 * n2, 4 * d2)
    f1, e1, zero = pivot * (f0 + 2 * n1), pivot * (e0 + 2 * d1), np.zeros(6)
    return np.array([[-e1, zero, f1], [-e0, zero, f0], [zero, zero, n2 + n1 + n0]])


_LOW, _HIGH = _linear_part(1), _linear_part(-1)
_ONES = np.array([[0, 1, 0], [0, 0, 0], [1, 0, 0]])


@standard_promotion
def to_analog(sos: Array) -> Array:
    """Rewrites scipy's `(..., 6)` in s = (z - 1) / (z + 1)."""
    terms = sos.reshape(*sos.shape[:-1], 2, 3, 1) * _BILINEAR.astype(sos.dtype)
    # In this order the sums are exact where they cancel.
    return (terms[..., 0, :] + terms[..., 1, :] + terms[..., 2, :]).reshape(sos.shape)


def section_matrices(analog: Array, pivot: Array | None = None) -> Array:
    """[[A, B], [C, D]] of each section, `(..., 3, 3)`."""
    xp, dtype = namespace(analog), analog.dtype
    low = xp.abs(analog[..., 5]) <= xp.abs(analog[..., 3]) if pivot is None else pivot > 0
    total = analog[..., 3] + analog[..., 4] + analog[..., 5]
    weights = xp.where(low[..., None, None, None], _LOW.astype(dtype), _HIGH.astype(dtype))
    m = (weights * analog[..., None, None, :]).sum(-1) / total[..., None, None]
    fixed = ((_ONES + np.diag([p, p, 0])).astype(dtype) for p in (1, -1))
    feedback = xp.where(np.arange(3) == 2, m[..., :1] * m[..., 2:, 2:], 0)
    return m + feedback + xp.where(low[..., None, None], *fixed)


def rounded_matrices(rows: Array, *, digital: bool, dtype: np.dtype) -> list[Array]:
    """The kernel."""
    rows = rows.astype(np.float64)
    exact = section_matrices(to_analog(rows) if digital else rows)
    # Without the barrier XLA may skip the rounding, and find no remainder.
    rounded = jax.lax.optimization_barrier(exact.astype(dtype))
    return [rounded, (exact - rounded).astype(dtype)]
