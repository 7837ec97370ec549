"""The definition, in plain JAX: three parallel scans (Särkkä and García-Fernández, 2021)."""

import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array, to_double
from jaxdsp._core.products import matmul
from jaxdsp._ops.scan import affine_states, prefixes

# A run of steps: what it does to a state, the covariance that it adds, and its J.
_Run = tuple[Array, Array, Array]


def smooth_row(b: Array, weights: Array, lamb: Array, *, order: int) -> list[Array]:
    """The kernel, for one row."""
    dtype, identity = b.dtype, np.eye(order)
    b, weights, lamb = map(to_double, (b, weights, lamb))
    F, first, e = identity + np.eye(order, k=1), identity[0], identity[-1]
    own = weights[::-1, None, None] * np.outer(first, first)
    steps = jnp.broadcast_arrays(F, np.outer(e, e) / lamb, own)
    J = prefixes(tuple(steps), _join, 0)[2][::-1]

    g = jnp.pad(J[1:, -1], [(0, 1), (0, 0)])
    gains = g / (lamb + g[:, -1:])
    T = F - e[:, None] * matmul(gains, F)[:, None]  # The step from s[n], with the best u[n].
    h = affine_states(T.mT[::-1], b[::-1, None] * first)[::-1]
    free = h[1:, -1] / (lamb + g[:-1, -1])
    start, log_det = _solve(J[0], h[0, :, None])
    s = affine_states(jnp.roll(T, 1, 0), jnp.concatenate([start.T, free[:, None] * e]))

    u = free - (gains[:-1] * matmul(s[:-1], F.T)).sum(-1)
    terms = jnp.stack([lamb * (u * u).sum(), log_det + jnp.log1p(g[:, -1] / lamb).sum()])
    return [s[:, 0].astype(dtype), terms.astype(dtype)]


def _join(later: _Run, earlier: _Run) -> _Run:
    (A1, C1, J1), (A2, C2, J2), order = earlier, later, later[0].shape[-1]
    solved, _ = _solve(np.eye(order) + matmul(C1, J2), jnp.concatenate([A1, C1], -1))
    A, C = solved[..., :order], solved[..., order:]
    return matmul(A2, A), matmul(matmul(A2, C), A2.mT) + C2, matmul(matmul(A.mT, J2), A1) + J1


def _solve(a: Array, b: Array) -> tuple[Array, Array]:
    """x with a x = b, and log |det a|, by Gauss-Jordan elimination. A TPU has no LU for doubles."""
    size, system = a.shape[-1], jnp.concatenate([a, b], -1)
    rows, log_det = np.arange(size)[:, None], jnp.zeros(())
    for i in range(size):
        largest = jnp.where(rows >= i, abs(system[..., i : i + 1]), -1).argmax(-2, keepdims=True)
        chosen = jnp.where(rows == largest, system, 0).sum(-2, keepdims=True)
        system = jnp.where(rows == largest, system[..., i : i + 1, :], system)
        pivot = jnp.where(chosen[..., i : i + 1] == 0, 1, chosen[..., i : i + 1])
        system = jnp.where(
            rows == i, chosen / pivot, system - system[..., i : i + 1] * chosen / pivot
        )
        log_det += jnp.log(abs(pivot[..., 0, 0]))
    return system[..., size:], log_det
