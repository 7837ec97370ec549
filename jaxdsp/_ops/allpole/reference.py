"""The recurrence in plain JAX, in double precision and in the fastest form that is accurate.

Orders 1 and 2 are a scan. Higher orders step through all chunks at once and join them by a scan,
which multiplies companion matrices: for clustered poles that can lose every digit. So the joins are
checked, and where they fail, or the order is high, blocks are solved one after another.
"""

import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array, to_double
from jaxdsp._core.products import matmul
from jaxdsp._core.shapes import nominal_size
from jaxdsp._core.slicing import resize_time, shift_time, split_time, take_time
from jaxdsp._framing.blocks import block_size, scan_blocks, slice_time
from jaxdsp._ops.recurrence.reference import two_states
from jaxdsp._ops.scan import affine_states, scan_samples, times_state
from jaxdsp._runtime import JAX


def solve_either_way(
    solver: Callable[..., Array], x: Array, a: Array, *, transposed: bool, needed: np.dtype
) -> list[Array]:
    """The kernel, from a `solver` for L. The transpose of L is solved against time."""
    if not transposed:
        return [solver(x, a, needed)]
    if a.shape[-1] > 1:
        # Lag k + 1 moves k + 1 samples earlier: a skew, made by reading longer rows.
        (*batch, order, size), width = a.shape, sum(a.shape[-2:])
        flat = resize_time(resize_time(a, width).reshape(*batch, -1)[..., 1:], order * (width + 1))
        a = flat.reshape(*batch, order, width + 1)[..., :size]
    return [solver(x[..., ::-1], a[..., ::-1], needed)[..., ::-1]]


_CHUNK = 64
_MOST_PARALLEL = 32  # A chunk's map has the square of the order in entries.
_SHORTEST_BLOCK, _LONGEST_BLOCK = 32, 256


def solve(scan_block: int, x: Array, a: Array, needed: np.dtype) -> Array:
    """y[n] = x[n] - sum_k a[k, n] y[n - 1 - k], for `a` of shape `(..., order, samples or 1)`."""
    order, size = a.shape[-2], block_size(JAX, x.shape, 4)
    if size == x.shape[-1] or size < order:
        return _solve_at_once(scan_block, x, a, needed)

    def block(first: Any, count: int, recent: Array) -> tuple[Array, Array]:
        weights = a if a.shape[-1] == 1 else slice_time(a, first, count)
        drive = to_double(slice_time(x, first, count)) - resize_time(
            history_terms(weights, recent), count
        )
        y = _solve_at_once(scan_block, drive, weights, needed)
        newest = resize_time(y[..., ::-1], order) + shift_time(recent, count)
        return y.astype(x.dtype), newest

    return scan_blocks(JAX, block, to_double(jnp.zeros(order, x.dtype)), x.shape[-1], size)[0]


def history_terms(a: Array, zi: Array) -> Array:
    """What the outputs before the first sample, `zi`, latest first, subtract from the next ones."""
    # At sample n, lag k + 1 reaches back to zi[k - n].
    lags = np.arange(order := a.shape[-2], dtype=np.int32)
    earlier = take_time(zi[..., None, :], lags[:, None] - lags) if order > 1 else zi[..., None]
    return ((a if a.shape[-1] == 1 else resize_time(a, order)) * earlier).sum(-2)


def _solve_at_once(scan_block: int, x: Array, a: Array, needed: np.dtype) -> Array:
    """Chooses the fastest method that is accurate for this order."""
    order, dtype = a.shape[-2], x.dtype
    x = jnp.broadcast_to(x, jnp.broadcast_shapes(x.shape, (*a.shape[:-2], 1)))
    if order <= 2:
        x, a = to_double(x), to_double(a)
        if order == 1:
            return _first_order(scan_block, x, -a[..., 0, :]).astype(dtype)
        zero, one = np.zeros(1), np.ones(1)
        companion = -a[..., 0, :], -a[..., 1, :], one, zero
        return two_states(scan_block, (x, zero), companion)[0].astype(dtype)
    if order > _MOST_PARALLEL or x.shape[-1] <= _LONGEST_BLOCK:
        return _block_by_block(x, a)
    y, trusted = _all_chunks_at_once(x, a, 1e-8 if needed == np.float32 else 1e-12)
    return jax.lax.cond(trusted, lambda: y, lambda: _block_by_block(x, a))


def _first_order(scan_block: int, x: Array, pole: Array) -> Array:
    def apply(step: tuple[Array, Array], y: Array) -> Array:
        return times_state(step[0], y) + step[1]

    def compose(early: tuple[Array, Array], late: tuple[Array, Array]) -> tuple[Array, Array]:
        return late[0] * early[0], apply(late, early[1])

    # `times_state` would hide a pole that is not a number.
    maps = jnp.broadcast_to(pole, (*pole.shape[:-1], x.shape[-1])), x + 0 * pole
    return scan_samples(maps, jnp.zeros_like(x[..., :1]), compose, apply, scan_block)


def _all_chunks_at_once(x: Array, a: Array, tolerance: float) -> tuple[Array, Array]:
    """Returns the result, and whether it can be trusted.

    A first pass finds each chunk's affine map from the `order` outputs before it to its own last
    ones. The scan turns those into each chunk's starting state, and a second pass runs from there.
    """
    (*batch, size), order = x.shape, a.shape[-2]
    chunks = math.ceil(size / _CHUNK)
    inputs = jnp.moveaxis(split_time(x, _CHUNK), -1, 0)
    weights = None if a.shape[-1] == 1 else jnp.moveaxis(split_time(a, _CHUNK), -1, 0)

    def run(recent: Array, gains: np.ndarray) -> tuple[Array, Array]:
        # `recent` is (..., order, columns, chunks); each column takes its own share of the input.
        def step(recent: Array, now: tuple[Array, Array | None]) -> tuple[Array, Array]:
            feedback = ((a if now[1] is None else now[1])[..., None, :] * recent).sum(-3)
            y = gains[:, None] * now[0][..., None, :] - feedback
            recent = jnp.concatenate([y[..., None, :, :], recent[..., :-1, :, :]], axis=-3)
            return recent, y[..., -1, :].astype(x.dtype)

        return jax.lax.scan(step, recent, (inputs, weights))

    basis = np.eye(order + 1, dtype=np.promote_types(x.dtype, np.float64))
    maps, _ = run(
        jnp.broadcast_to(basis[:-1, :, None], (*batch, order, order + 1, chunks)), basis[-1]
    )
    by_chunk = jnp.moveaxis(maps, -1, -3)
    starts = shift_time(affine_states(by_chunk[..., :-1], by_chunk[..., -1]).mT, 1)
    ends, y = run(starts[..., None, :], np.ones(1))

    # A chunk should end in the state that the next began with. A gap grows as any state does.
    gap = jnp.abs(shift_time(ends[..., 0, :], 1) - starts).max(-2)
    error = gap * (1 + jnp.abs(maps[..., :-1, :]).max((-3, -2)))
    y = jnp.moveaxis(y, 0, -1).reshape(*batch, -1)[..., :size]
    return y, (error.max(-1) <= tolerance * abs(y).max(-1)).all()


def _block_by_block(x: Array, a: Array) -> Array:
    """Forward substitution, which is as accurate as going sample by sample."""
    (*batch, size), order = x.shape, a.shape[-2]
    # A block's band matrix should be no larger than the arguments.
    budget = max(nominal_size(x.shape), nominal_size(a.shape)) // nominal_size(a.shape[:-2])
    block = min(
        max(min(budget // order, math.isqrt(budget)), _SHORTEST_BLOCK), _LONGEST_BLOCK, size
    )
    blocks, width = math.ceil(size / block), order + block

    def band(weights: Array) -> Array:
        """Row n has a[k, n] in column order + n - 1 - k, beside the outputs from n = -order on."""
        rows = resize_time(to_double(weights[..., ::-1, :].swapaxes(-1, -2)), width + 1)
        rows = jnp.broadcast_to(rows, (*rows.shape[:-2], block, width + 1))
        skewed = rows.reshape(*rows.shape[:-2], -1)[..., : block * width]
        return skewed.reshape(*rows.shape[:-2], block, width)

    # Rows that share coefficients are columns of one solve.
    shared = tuple(axis for axis, n in enumerate(a.shape[:-2]) if n == 1)
    last = tuple(range(-len(shared), 0))
    tiles = jnp.moveaxis(split_time(x, block), shared, last)
    a = a.squeeze(shared)
    inputs = jnp.moveaxis(tiles.reshape(*a.shape[:-2], blocks, block, -1), -3, 0)
    fixed = band(a) if a.shape[-1] == 1 else None
    weights = jnp.moveaxis(split_time(a, block), -2, 0) if fixed is None else None

    def step(recent: jax.Array, now: Any) -> tuple[jax.Array, Array]:
        matrix = band(now[1]) if fixed is None else fixed
        drive = now[0] - matmul(matrix[..., :order], recent)
        y = jax.lax.linalg.triangular_solve(
            matrix[..., order:], drive, left_side=True, lower=True, unit_diagonal=True
        )
        return jnp.concatenate([recent, y], axis=-2)[..., block:, :], y.astype(x.dtype)

    rest = jnp.zeros(
        (*a.shape[:-2], order, inputs.shape[-1]), np.promote_types(x.dtype, np.float64)
    )
    y = jnp.moveaxis(jax.lax.scan(step, rest, (inputs, weights))[1], 0, -3)
    return jnp.moveaxis(y.reshape(tiles.shape), last, shared).reshape(*batch, -1)[..., :size]
