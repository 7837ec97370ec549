"""The tables that turn a linear system into matrix products. All of this is in double precision.

A system is s[n+1] = A s[n] + B u[n], y[n] = C s[n] + D u[n]. These functions take NumPy or JAX
arrays, so that a concrete filter's tables are made on the host and a traced one's in the program.
"""

import dataclasses
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array, namespace
from jaxdsp._core.track import pad_time, resized


@dataclasses.dataclass(frozen=True)
class Blocking:
    """Chunks of `chunk` samples, gathered into groups of `group`, `levels` times over."""

    chunk: int
    group: int
    levels: int


class Level(NamedTuple):
    """Steps s' = P s + d, a group at a time. Rows and columns count (step, state)."""

    within: Array  # From a group's d to the states before each step and after the last.
    leaps: Array  # P^k for each step of the group, `(..., group, n, n)`.


class Tables(NamedTuple):
    """A system of n states, for chunks of L samples."""

    response: Array  # From a chunk's input to its output, `(..., L, L)`.
    reach: Array  # From its input to the state after it, `(..., n, L)`.
    observe: Array  # From the state before it to its output, `(..., n, L)`.
    powers: Array  # A^k for k from 0 to L, `(..., L + 1, n, n)`.
    levels: list[Level]


def tables(sections: Array, blocking: Blocking, dtype: np.dtype) -> Tables:
    """The tables of `(..., sections, 3, 3)` in series. Only `response` is rounded to `dtype`."""
    xp = namespace(sections)
    with np.errstate(all="ignore"):
        A, B, C, D = _in_series(sections)
        near, *far = (_finite(table) for table in _powers(A, blocking))
        reach = _finite((near[..., :-1, :, :] * B[..., None, None, :]).sum(-1))  # A^k B
        observe = _finite((near[..., :-1, :, :] * C[..., None, :, None]).sum(-2))  # C A^k
        impulse = xp.concatenate([D[..., None], (reach[..., :-1, :] * C[..., None, :]).sum(-1)], -1)
        response = toeplitz(_finite(impulse.astype(dtype)), blocking.chunk)
    reach, observe = reach[..., ::-1, :].swapaxes(-1, -2), observe.swapaxes(-1, -2)
    return Tables(response, reach, observe, near, [_level(table) for table in far])


def toeplitz(taps: Array, rows: int) -> Array:
    """The matrix T[i, j] = taps[j - i], zero below the diagonal, made by skewing a tiling."""
    batch, columns = taps.shape[:-1], taps.shape[-1]
    width = rows + columns
    tiled = resized(taps, width + 1)[..., None, :]
    tiled = namespace(taps).broadcast_to(tiled, (*batch, rows, width + 1))
    skewed = tiled.reshape(*batch, rows * (width + 1))[..., : rows * width]
    return skewed.reshape(*batch, rows, width)[..., :columns]


def _finite(table: Array) -> Array:
    """An unstable system's powers overflow, yet must leave a zero state at zero."""
    return namespace(table).nan_to_num(table, nan=np.finfo(table.dtype).max)


def _in_series(m: Array) -> tuple[Array, Array, Array, Array]:
    """A, B, C and D of the whole cascade, whose state is that of each section in turn."""
    xp, batch, count = namespace(m), m.shape[:-3], m.shape[-3]
    if count == 1:
        return m[..., 0, :2, :2], m[..., 0, :2, 2], m[..., 0, 2, :2], m[..., 0, 2, 2]
    # gain[i, j] carries the signal from before section j straight through to before section i.
    i, j, k = np.ogrid[: count + 1, : count + 1, :count]
    gain = xp.where((j <= k) & (k < i), m[..., None, None, :, 2, 2], 1).prod(-1) * (j <= i)[..., 0]
    b, c = m[..., :2, 2], m[..., 2, :2]
    A = b[..., :, :, None, None] * gain[..., :-1, None, 1:, None] * c[..., None, None, :, :]
    A = A + m[..., :, :2, None, :2] * np.eye(count)[:, None, :, None]
    B, C, n = b * gain[..., :-1, :1], c * gain[..., -1, 1:, None], 2 * count
    return A.reshape(*batch, n, n), B.reshape(*batch, n), C.reshape(*batch, n), gain[..., -1, 0]


def _powers(A: Array, blocking: Blocking) -> list[Array]:
    """A^k for k from 0 to the chunk's length, then likewise for the last of those at each level."""
    counts = [blocking.chunk] + [blocking.group] * blocking.levels
    xp, size, found = namespace(A), A.shape[-1], []
    if size == 2 and xp is jnp:
        strides = np.cumprod([1, *counts])
        exponents = [stride * np.arange(n + 1) for stride, n in zip(strides, counts, strict=False)]
        table = _powers_of_two_states(A, np.concatenate(exponents))
        return jnp.split(table, np.cumsum(np.add(counts, 1))[:-1], axis=-3)
    for count in counts:
        table = A[..., None, :, :]
        while (done := table.shape[-3]) < count:
            later = _product(table[..., : count - done, :, :], table[..., -1:, :, :])
            table = xp.concatenate([table, later], axis=-3)
        identity = xp.broadcast_to(np.eye(size), table[..., :1, :, :].shape)
        found.append(xp.concatenate([identity, table], axis=-3))
        A = table[..., -1, :, :]
    return found


def _product(a: Array, b: Array) -> Array:
    return a @ b if namespace(a) is np else jnp.matmul(a, b, precision="highest")


def _powers_of_two_states(A: Array, exponents: np.ndarray) -> Array:
    """Elementwise, so that it is one launch: A = mean I + N has N² = spread I (Cayley-Hamilton)."""
    a, b, c, d = (A[..., i, j, None] for i in range(2) for j in range(2))
    mean, spread = (a + d) / 2, ((a - d) / 2) ** 2 + b * c
    # A^k = p I + q N, from the top bit of k down.
    p, q = np.ones(len(exponents)), np.zeros(len(exponents))
    for place in reversed(range(int(exponents.max()).bit_length())):
        p, q = p * p + spread * q * q, 2 * p * q
        odd = (jnp.asarray(exponents) >> place) & 1 == 1
        p, q = jnp.where(odd, mean * p + spread * q, p), jnp.where(odd, p + mean * q, q)
    N = A[..., None, :, :] - mean[..., None, None] * np.eye(2)
    return p[..., None, None] * np.eye(2) + q[..., None, None] * N


def _level(powers: Array) -> Level:
    xp, leaps = namespace(powers), powers[..., :-1, :, :]
    *batch, group, n, _ = leaps.shape
    # Step i reaches the state before step j through P^(j - 1 - i).
    blocks = toeplitz(pad_time(xp.moveaxis(leaps, -3, -1), 1, 0), group)
    within = xp.moveaxis(blocks, (-4, -3), (-1, -3)).reshape(*batch, group * n, (group + 1) * n)
    return Level(within, leaps)
