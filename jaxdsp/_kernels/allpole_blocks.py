"""The portable all-pole recurrence, in double precision and in the fastest form that is accurate.

Orders 1 and 2 are a scan. Higher orders step through all chunks at once and join them by a scan,
which multiplies companion matrices: for clustered poles that can lose every digit. So the joins are
checked, and where they fail, or the order is high, blocks are solved one after another.
"""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.blocks import block_size, scanned, steps_from
from jaxdsp._core.dtypes import Array, doubled
from jaxdsp._core.products import matmul
from jaxdsp._core.runtime import JAX
from jaxdsp._core.shapes import nominal_size
from jaxdsp._core.slicing import delayed, resized, take_time, tiled
from jaxdsp._kernels.recurrence import two_states
from jaxdsp._kernels.scan import Stepping, scan, times

_CHUNK = 64
_MOST_PARALLEL = 32  # A chunk's map has the square of the order in entries.
_SHORTEST_BLOCK, _LONGEST_BLOCK = 32, 256


def solve(stepping: Stepping, x: Array, a: Array, needed: np.dtype) -> Array:
    """y[n] = x[n] - sum_k a[k, n] y[n - 1 - k], for `a` of shape `(..., order, samples or 1)`."""
    order, size = a.shape[-2], block_size(JAX, x.shape, 4)
    if size == x.shape[-1] or size < order:
        return _solved(stepping, x, a, needed)

    def block(first: Any, count: int, recent: Array) -> tuple[Array, Array]:
        weights = a if a.shape[-1] == 1 else steps_from(a, first, count)
        drive = doubled(steps_from(x, first, count)) - resized(carried(weights, recent), count)
        y = _solved(stepping, drive, weights, needed)
        latest = resized(y[..., ::-1], order) + delayed(recent, count)
        return y.astype(x.dtype), latest

    return scanned(JAX, block, doubled(jnp.zeros(order, x.dtype)), x.shape[-1], size)[0]


def carried(a: Array, zi: Array) -> Array:
    """What the outputs before the first sample, latest first, take from the first `order`."""
    # At sample n, lag k + 1 reaches back to zi[k - n].
    lags = np.arange(order := a.shape[-2], dtype=np.int32)
    earlier = take_time(zi[..., None, :], lags[:, None] - lags) if order > 1 else zi[..., None]
    return ((a if a.shape[-1] == 1 else resized(a, order)) * earlier).sum(-2)


def _solved(stepping: Stepping, x: Array, a: Array, needed: np.dtype) -> Array:
    order, dtype = a.shape[-2], x.dtype
    x = jnp.broadcast_to(x, jnp.broadcast_shapes(x.shape, (*a.shape[:-2], 1)))
    if order <= 2:
        x, a = doubled(x), doubled(a)
        if order == 1:
            return _first_order(stepping, x, -a[..., 0, :]).astype(dtype)
        zero, one = np.zeros(1), np.ones(1)
        companion = -a[..., 0, :], -a[..., 1, :], one, zero
        return two_states(stepping, (x, zero), companion)[0].astype(dtype)
    if order > _MOST_PARALLEL or x.shape[-1] <= _LONGEST_BLOCK:
        return _block_by_block(x, a)
    y, sound = _all_chunks_at_once(x, a, 1e-8 if needed == np.float32 else 1e-12)
    return jax.lax.cond(sound, lambda: y, lambda: _block_by_block(x, a))


def _first_order(stepping: Stepping, x: Array, pole: Array) -> Array:
    def apply(step: tuple[Array, Array], y: Array) -> Array:
        return times(step[0], y) + step[1]

    def compose(early: tuple[Array, Array], late: tuple[Array, Array]) -> tuple[Array, Array]:
        return late[0] * early[0], apply(late, early[1])

    # `times` would hide a pole that is not a number.
    maps = jnp.broadcast_to(pole, (*pole.shape[:-1], x.shape[-1])), x + 0 * pole
    return scan(stepping, maps, jnp.zeros_like(x[..., :1]), compose, apply)


def _all_chunks_at_once(x: Array, a: Array, tolerance: float) -> tuple[Array, Array]:
    """Returns the result, and whether it can be trusted.

    A first pass finds each chunk's affine map from the `order` outputs before it to its own last
    ones. The scan turns those into each chunk's starting state, and a second pass runs from there.
    """
    (*batch, size), order = x.shape, a.shape[-2]
    chunks = math.ceil(size / _CHUNK)
    inputs = jnp.moveaxis(tiled(x, _CHUNK), -1, 0)
    weights = None if a.shape[-1] == 1 else jnp.moveaxis(tiled(a, _CHUNK), -1, 0)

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
    starts = delayed(_joined(maps), 1)
    ends, y = run(starts[..., None, :], np.ones(1))

    # A chunk should end in the state that the next began with. A gap grows as any state does.
    gap = jnp.abs(delayed(ends[..., 0, :], 1) - starts).max(-2)
    error = gap * (1 + jnp.abs(maps[..., :-1, :]).max((-3, -2)))
    y = jnp.moveaxis(y, 0, -1).reshape(*batch, -1)[..., :size]
    return y, (error.max(-1) <= tolerance * abs(y).max(-1)).all()


def _joined(maps: Array) -> Array:
    """The states after affine maps `(..., order, order + 1, count)` (Hillis and Steele, 1986)."""
    order, count = maps.shape[-3], maps.shape[-1]
    maps = jnp.moveaxis(maps, -1, 0)
    steps = jnp.arange(count).reshape(-1, *[1] * (maps.ndim - 1))

    def double(maps: jax.Array, span: Array) -> tuple[jax.Array, None]:
        both = matmul(maps[..., :-1], jnp.roll(maps, span, 0))
        return jnp.where(steps >= span, both + maps * np.eye(order + 1)[-1], maps), None

    maps, _ = jax.lax.scan(double, maps, 2 ** np.arange((count - 1).bit_length()))
    return jnp.moveaxis(maps[..., -1], 0, -1)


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
        rows = resized(doubled(weights[..., ::-1, :].swapaxes(-1, -2)), width + 1)
        rows = jnp.broadcast_to(rows, (*rows.shape[:-2], block, width + 1))
        skewed = rows.reshape(*rows.shape[:-2], -1)[..., : block * width]
        return skewed.reshape(*rows.shape[:-2], block, width)

    # Rows that share coefficients are columns of one solve.
    shared = tuple(axis for axis, n in enumerate(a.shape[:-2]) if n == 1)
    last = tuple(range(-len(shared), 0))
    tiles = jnp.moveaxis(tiled(x, block), shared, last)
    a = a.squeeze(shared)
    inputs = jnp.moveaxis(tiles.reshape(*a.shape[:-2], blocks, block, -1), -3, 0)
    fixed = band(a) if a.shape[-1] == 1 else None
    weights = jnp.moveaxis(tiled(a, block), -2, 0) if fixed is None else None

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
