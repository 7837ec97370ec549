"""The definitions, in plain JAX. Each round of the loop takes a whole antidiagonal."""

import dataclasses

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._core.products import add_all
from jaxdsp._core.slicing import resize_time


@dataclasses.dataclass(frozen=True)
class Steps:
    """The steps that a path may take. Ties go to the first.

    Attributes:
        sizes: The rows and the columns that each goes on by.
        factors: What each multiplies the cost of its cell by.
        penalties: What each adds to that.
        anywhere: Whether a path may start in any column of the first row, and end in any of the
            last.
    """

    sizes: tuple[tuple[int, ...], ...] = ((1, 1), (0, 1), (1, 0))
    factors: tuple[float, ...] = (1, 1, 1)
    penalties: tuple[float, ...] = (0, 0, 0)
    anywhere: bool = False

    def tables(self, dtype: np.dtype) -> list[np.ndarray]:
        """The sizes, `(steps, 2)`, and the factors and penalties, `(2, steps)`."""
        return [np.array(self.sizes, np.int32), np.array([self.factors, self.penalties], dtype)]


def accumulate_row(C: Array, *, steps: Steps, soft: bool) -> list[Array]:
    """D, for one matrix."""
    # An antidiagonal is indexed by the shorter side, so that skewing at most doubles the matrix.
    turned = C.shape[0] > C.shape[1]
    C, sizes = (C.T, [size[::-1] for size in steps.sizes]) if turned else (C, steps.sizes)
    (n, m), count = C.shape, max(sum(C.shape) - 1, 0)
    skewed = resize_time(C, count + 1).reshape(-1)[: n * count].reshape(n, count).T

    def step(recent: list[Array], diagonal: tuple[Array, Array]) -> tuple[list[Array], Array]:
        number, costs = diagonal
        j = number - (i := jnp.arange(n))
        row, column = (j, i) if turned else (i, j)
        is_start = (row == 0) & (steps.anywhere | (column == 0))
        ways: list[Array] = [jnp.where(is_start, costs, np.inf)]
        for (a, b), factor, penalty in zip(sizes, steps.factors, steps.penalties, strict=True):
            before = jnp.pad(recent[a + b - 1], (a, 0), constant_values=np.inf)[:n]
            ways.append(before + (factor * costs + penalty))
        D = jnp.where((j >= 0) & (j < m), _soft_least(ways) if soft else _least(ways), np.inf)
        return [D, *recent[:-1]], D

    start: list[Array] = [jnp.full_like(C, np.inf, shape=(n,))] * max(map(sum, sizes))
    D = jax.lax.scan(step, start, (jnp.arange(count), skewed))[1]
    D = resize_time(D.T.reshape(-1), n * (count + 1)).reshape(n, count + 1)[:, :m]
    return [D.T if turned else D]


def _least(ways: list[Array]) -> Array:
    """The first of the least, which has the whole derivative; or NaN."""
    least = ways[0]
    for way in ways[1:]:
        least = jnp.where((way < least) | (way != way), way, least)
    return least


def _soft_least(ways: list[Array]) -> Array:
    least = jax.lax.stop_gradient(_least(ways))
    base = jnp.where(blocked := least == np.inf, 0, least)
    total = add_all(jnp.exp(base - way) for way in ways)
    return least - jnp.log(jnp.where(blocked, 1, total))


def trace_row(C: Array, D: Array, n: Array, m: Array, *, steps: Steps) -> list[Array]:
    """The best path within `n` rows and `m` columns, from its end back, and its length."""
    sizes, (factors, penalties) = map(jnp.asarray, steps.tables(C.dtype))
    room = max(sum(C.shape) - 1, 0)
    if not C.size:
        return [jnp.zeros_like(n, shape=(2, room)), jnp.zeros_like(n)]
    columns = jnp.arange(C.shape[1])
    ends = jnp.where((columns < m) & (steps.anywhere | (columns == m - 1)), D[n - 1], np.inf)

    def step(walk: tuple[Array, Array], _: None) -> tuple[tuple[Array, Array], tuple[Array, Array]]:
        cell, going = walk
        i, j = (cell - sizes).T
        ways = D[i, j] + (factors * C[cell[0], cell[1]] + penalties)
        best = jnp.where((i >= 0) & (j >= 0), ways, np.inf).argmin()
        goes_on = going & ((cell[0] > 0) | ((cell[1] > 0) & (not steps.anywhere)))
        return (cell - sizes[best], goes_on), (jnp.where(going, cell, 0), going)

    column = ends.argmin().astype(np.int32)
    start: tuple[Array, Array] = jnp.stack([n - 1, column]), (n > 0) & jnp.isfinite(ends[column])
    cells, taken = jax.lax.scan(step, start, length=room)[1]
    return [cells.T, jnp.sum(taken, dtype=np.int32)]
