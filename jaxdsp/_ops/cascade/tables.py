"""The tables that turn a linear system into matrix products. All of this is in double precision.

A system is s[n+1] = A s[n] + B u[n], y[n] = C s[n] + D u[n]. These functions take NumPy or JAX
arrays, so that a concrete filter's tables are made in NumPy and a traced one's in the program.
"""

import dataclasses
import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array, namespace
from jaxdsp._core.products import matmul
from jaxdsp._core.slicing import pad_time, resize_time


@jax.tree_util.register_static
@dataclasses.dataclass(frozen=True)
class StaticSystems:
    """One cascade's matrices in float64, as a static parameter, so that NumPy makes its tables."""

    raw: bytes = dataclasses.field(repr=False)

    @property
    def matrices(self) -> np.ndarray:
        """Shape `(sections, 3, 3)`."""
        return np.frombuffer(self.raw).reshape(-1, 3, 3)


class Form(NamedTuple):
    """What a platform asks of the tables.

    With `fused`, small products are written out: that saves launches and costs compile time. No
    entry of a table lies outside the range of the type `range_of`.
    """

    fused: bool = False
    range_of: type = np.float64


@dataclasses.dataclass(frozen=True)
class Blocking:
    """Chunks of `chunk` samples, gathered into groups of `group`."""

    chunk: int
    group: int
    form: Form


class Group(NamedTuple):
    """Steps s' = P s + d, one for each chunk of a group. Rows and columns count (step, state)."""

    within: Array  # From a group's d to the states before each step and after the last.
    leaps: Array  # From the state before the group to the state before each step.
    across: Array  # From that state to the one after the group, `(..., n, n)`.


class Tables(NamedTuple):
    """A system of n states, for chunks of L samples."""

    response: Array  # From a chunk's input to its output, `(..., L, L)`.
    reach: Array  # From its input to the state after it, `(..., L, n)`.
    observe: Array  # From the state before it to its output, `(..., n, L)`.
    powers: Array  # A^k for k from 0 to L, `(..., L + 1, n, n)`.
    group: Group


def make_tables(sections: Array, blocking: Blocking, dtype: np.dtype) -> Tables:
    """The tables of `(..., sections, 3, 3)` in series. Only `response` is rounded to `dtype`."""
    xp, finite = namespace(sections), functools.partial(saturate, range_of=blocking.form.range_of)
    with np.errstate(all="ignore"):
        A, B, C, D = _in_series(sections)
        near, far = _powers(A, blocking)
        reach = finite((near[..., :-1, :, :] * B[..., None, None, :]).sum(-1))  # A^k B
        observe = finite((near[..., :-1, :, :] * C[..., None, :, None]).sum(-2))  # C A^k
        impulse = xp.concatenate([D[..., None], (reach[..., :-1, :] * C[..., None, :]).sum(-1)], -1)
        response = toeplitz(saturate(impulse.astype(dtype), dtype), blocking.chunk)
    reach, observe = reach[..., ::-1, :], observe.swapaxes(-1, -2)
    return Tables(response, reach, observe, near, _group(far))


def toeplitz(taps: Array, rows: int) -> Array:
    """The matrix T[i, j] = taps[j - i], zero below the diagonal, made by skewing a tiling."""
    batch, columns = taps.shape[:-1], taps.shape[-1]
    width = rows + columns
    tiled = resize_time(taps, width + 1)[..., None, :]
    tiled = namespace(taps).broadcast_to(tiled, (*batch, rows, width + 1))
    skewed = tiled.reshape(*batch, rows * (width + 1))[..., : rows * width]
    return skewed.reshape(*batch, rows, width)[..., :columns]


def _in_series(m: Array) -> tuple[Array, Array, Array, Array]:
    """A, B, C and D of the whole cascade, whose state is that of each section in turn."""
    xp, batch, count = namespace(m), m.shape[:-3], m.shape[-3]
    if count == 1:
        return m[..., 0, :2, :2], m[..., 0, :2, 2], m[..., 0, 2, :2], m[..., 0, 2, 2]
    # gain[i, j] carries the signal from before section j straight through to before section i.
    i, j, k = np.ogrid[: count + 1, : count + 1, :count]
    factors = xp.where((j <= k) & (k < i), m[..., None, None, :, 2, 2], 1)
    gain = math.prod(xp.moveaxis(factors, -1, 0), start=(j <= i)[..., 0])
    b, c = m[..., :2, 2], m[..., 2, :2]
    A = b[..., :, :, None, None] * gain[..., :-1, None, 1:, None] * c[..., None, None, :, :]
    A = A + m[..., :, :2, None, :2] * np.eye(count)[:, None, :, None]
    B, C, n = b * gain[..., :-1, :1], c * gain[..., -1, 1:, None], 2 * count
    return A.reshape(*batch, n, n), B.reshape(*batch, n), C.reshape(*batch, n), gain[..., -1, 0]


def _powers(A: Array, blocking: Blocking) -> Sequence[Array]:
    """A^k for k from 0 to the chunk's length, and P^k up to the group's, where P is the last."""
    counts = blocking.chunk, blocking.group
    if namespace(A) is np:
        found = []
        for count in counts:
            table = np.broadcast_to(np.eye(A.shape[-1]), A.shape)[..., None, :, :]
            while table.shape[-3] <= count:
                leap = table[..., -1:, :, :] @ A[..., None, :, :]
                table = np.concatenate([table, table @ leap], axis=-3)
            found.append(saturate(table[..., : count + 1, :, :], blocking.form.range_of))
            A = table[..., count, :, :]
        return found
    exponents = np.append(np.arange(counts[0] + 1), counts[0] * np.arange(counts[1] + 1))
    bits = exponents >> np.arange(int(exponents.max()).bit_length())[:, None] & 1 == 1
    powers = _two_state_powers(A, bits) if blocking.form.fused else _square_and_multiply(A, bits)
    powers = saturate(powers, blocking.form.range_of)
    return jnp.split(powers, [blocking.chunk + 1], axis=-3)


def _square_and_multiply(A: Array, bits: np.ndarray) -> Array:
    """A to each of the exponents whose bits, lowest first, are the columns of `bits`."""
    (*batch, n, _), count = A.shape, bits.shape[1]

    def step(carry: Any, bit: Array) -> tuple[Any, None]:
        table, square = carry
        later, squared = (matmul(m, square) for m in carry)
        return (jnp.where(bit, later, table), squared), None

    identities = jnp.broadcast_to(np.tile(np.eye(n), (count, 1)), (*batch, count * n, n))
    (table, _), _ = jax.lax.scan(step, (identities, A), bits.repeat(n, 1)[..., None])
    return table.reshape(*batch, count, n, n)


def _two_state_powers(A: Array, bits: np.ndarray) -> Array:
    """2 x 2 powers in one launch: A = mean I + N has N² = spread I, so each is p I + q N."""
    a, b, c, d = (A[..., i, j, None] for i in range(2) for j in range(2))
    mean, spread = (a + d) / 2, ((a - d) / 2) ** 2 + b * c
    p, q = jnp.ones(bits.shape[1]), jnp.zeros(bits.shape[1])
    for bit in bits[::-1]:
        p, q = p * p + spread * q * q, 2 * p * q
        p, q = jnp.where(bit, mean * p + spread * q, p), jnp.where(bit, p + mean * q, q)
    # Otherwise XLA compiles this again within each of its users.
    p, q = (v[..., None, None] for v in jax.lax.optimization_barrier((p, q)))
    return p * np.eye(2) + q * (A[..., None, :, :] - mean[..., None, None] * np.eye(2))


def _group(powers: Array) -> Group:
    xp, leaps = namespace(powers), powers[..., :-1, :, :]
    *batch, group, n, _ = leaps.shape
    # Step i reaches the state before step j through P^(j - 1 - i).
    blocks = toeplitz(pad_time(xp.moveaxis(leaps, -3, -1), 1, 0), group)
    within = xp.moveaxis(blocks, (-4, -3), (-1, -3)).reshape(*batch, group * n, (group + 1) * n)
    return Group(within, leaps.reshape(*batch, group * n, n).mT, powers[..., -1, :, :])


def saturate(table: Array, range_of: Any) -> Array:
    """Keeps a table finite, so that it takes a zero state to zero even in an unstable system."""
    xp, limits = namespace(table), np.finfo(range_of)
    if xp is np:
        table = np.where(np.abs(table) < limits.tiny, 0, table)
    return xp.where(xp.abs(table) <= float(limits.max), table, float(limits.max))
