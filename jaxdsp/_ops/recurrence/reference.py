"""The definition, in plain JAX."""

from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._ops.scan import scan_samples, times_state

# The two entries of a vector, or the four of a matrix by rows.
Entries = Sequence[Array]


def solve(scan_block: int, *operands: Array, backwards: bool) -> list[Array]:
    """The kernel, whose operands are the entries of v and then those of F."""
    order = slice(None, None, -1 if backwards else 1)
    u, w, a, b, c, d = (x[..., order].astype(np.float64) for x in operands)
    states = two_states(scan_block, (u, w), (1 + a, b, c, 1 + d))
    return [s[..., order].astype(operands[0].dtype) for s in states]


def two_states(scan_block: int, v: Entries, A: Entries) -> list[Array]:
    """Solves s[n] = A[n] s[n-1] + v[n] by a scan, in double precision."""

    def apply(step: Any, s: Entries) -> list[Array]:
        (a, b, c, d), (u, w) = step
        return [
            times_state(a, s[0]) + times_state(b, s[1]) + u,
            times_state(c, s[0]) + times_state(d, s[1]) + w,
        ]

    def compose(early: Any, late: Any) -> Any:
        (p, q, r, s), (a, b, c, d) = early[0], late[0]
        return [a * p + b * r, a * q + b * s, c * p + d * r, c * q + d * s], apply(late, early[1])

    # `times_state` would hide a coefficient that is not a number.
    v = jnp.broadcast_arrays(v[0] + 0 * (A[0] + A[1]), v[1] + 0 * (A[2] + A[3]))
    v = [v[0], v[1].astype(v[0].dtype)]
    A = [m.astype(v[0].dtype) for m in jnp.broadcast_arrays(*A, np.zeros(v[0].shape[-1]))[:4]]
    rest = [jnp.zeros_like(v[0][..., :1])] * 2
    return scan_samples((list(A), list(v)), rest, compose, apply, scan_block)
