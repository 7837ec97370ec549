"""The all-pole recurrence of any order, with coefficients that may change at every sample.

It solves L y = x, where L is unit lower triangular with L[n, n - 1 - k] = a[k, n]. Its adjoint
solves with the transpose of L.
"""

import math
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._core.track import delayed, resized
from jaxdsp._kernels.kernel import Kernel, NativeCall, Results

_CHUNK = 64


def allpole(x: Array, a: Array, transposed: bool = False) -> Array:
    """y[n] = x[n] - sum_k a[k, n] y[n - 1 - k], for `a` of shape `(..., order, samples or 1)`."""
    return _KERNEL(x, a, transposed=transposed)[0]


def _results(x: Any, a: Any, *, transposed: bool) -> Results:
    return [(x.shape[-1:], x.dtype)]


def _portable(x: Array, a: Array, *, transposed: bool) -> list[Array]:
    if not transposed:
        return [_solve(x, a)]
    if a.shape[-1] > 1:
        a = jnp.stack([delayed(a[..., k, :], -1 - k) for k in range(a.shape[-2])], axis=-2)
    return [_solve(x[..., ::-1], a[..., ::-1])[..., ::-1]]


def _solve(x: Array, a: Array) -> Array:
    """Steps through all chunks at once, then joins them with an associative scan.

    The first pass finds each chunk's affine map from the `order` outputs before it to its own
    last ones. The scan turns those into every chunk's starting state, and a second pass runs from
    there. Both passes take CHUNK steps, however long the signal.
    """
    size, order = x.shape[-1], a.shape[-2]
    batch = np.broadcast_shapes(x.shape[:-1], a.shape[:-2])
    chunks = math.ceil(size / _CHUNK)

    def by_step(array: Array) -> Array:
        if array.shape[-1] == 1 < size:
            return jnp.broadcast_to(array, (_CHUNK, *array.shape))
        array = resized(array, chunks * _CHUNK).reshape(*array.shape[:-1], chunks, _CHUNK)
        return jnp.moveaxis(array, -1, 0)

    def run(recent: Array, gains: np.ndarray) -> tuple[Array, Array]:
        # `recent` is (..., order, columns, chunks); each column takes its own share of the input.
        def step(recent: Array, now: tuple[Array, Array]) -> tuple[Array, Array]:
            y = gains[:, None] * now[0][..., None, :] - (now[1][..., None, :] * recent).sum(-3)
            return jnp.concatenate([y[..., None, :, :], recent[..., :-1, :, :]], axis=-3), y

        return jax.lax.scan(step, recent, (by_step(x), by_step(a)))

    basis = np.eye(order + 1, dtype=x.dtype)
    first = jnp.broadcast_to(basis[:-1, :, None], (*batch, order, order + 1, chunks))
    maps = jnp.moveaxis(run(first, basis[-1])[0], -1, -3)

    def compose(early: Array, late: Array) -> Array:
        return jnp.matmul(late[..., :-1], early, precision="highest") + late * basis[-1]

    ends = jax.lax.associative_scan(compose, maps, axis=len(batch))[..., -1]
    starts = delayed(ends.swapaxes(-1, -2), 1)[..., None, :]
    y = run(starts, np.ones(1, x.dtype))[1][..., 0, :]
    return jnp.moveaxis(y, 0, -1).reshape(*batch, chunks * _CHUNK)[..., :size]


def _native(x: Any, a: Any, *, transposed: bool) -> NativeCall:
    return NativeCall("allpole", {"transposed": transposed})


def _tangents(
    operands: Sequence[Array],
    tangents: Sequence[Array | None],
    results: Sequence[Array],
    *,
    transposed: bool,
) -> list[Array]:
    # dy = L^-1 (dx - dL y), and likewise with the transposes.
    (_, a), (dx, da), (y,) = operands, tangents, results
    terms = [] if dx is None else [dx]
    for k in range(0 if da is None else a.shape[-2]):
        weight = -da[..., k, :]  # type: ignore[index]
        terms.append(delayed(weight * y, -1 - k) if transposed else weight * delayed(y, 1 + k))
    return [allpole(sum(terms[1:], terms[0]), a, transposed)]


def _transpose(cotangents: Sequence[Array], x: Any, a: Array, *, transposed: bool) -> list[Array]:
    return [allpole(cotangents[0], a, not transposed)]


_KERNEL = Kernel("allpole", (1, 2), _results, _portable, _native)
_KERNEL.def_tangents(_tangents)
_KERNEL.def_transpose(_transpose)
