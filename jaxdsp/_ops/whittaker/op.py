"""The kernels, their shapes and their derivative rules."""

import math
from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array, to_double
from jaxdsp._core.products import add_all
from jaxdsp._core.safe_math import parabola_vertex
from jaxdsp._ops.whittaker import reference
from jaxdsp._primitive import Kernel, Native, Results, Tangents, for_each_row
from jaxdsp._runtime import JAX, Runtime

MOST_ORDER = 8  # As in the C++. Beyond it, J is too ill-conditioned.
# The search for a penalty tries a grid of its logarithms, and then halves the step again and again.
_GRID, _HALVINGS, _LOWEST = 16, 15, -14.0


def smooth(b: Array, weights: Array, lamb: Array, order: int, runtime: Runtime = JAX) -> Array:
    """The solution x, for `b` and `weights` of shape `(..., samples)` and a `lamb` above 0."""
    return _KERNEL(b, weights, lamb, runtime=runtime, order=order)[0]


def likeliest_penalty(
    y: Array, weights: Array, lengths: Array, order: int, runtime: Runtime
) -> Array:
    """Each row's `lamb` of the greatest restricted likelihood. It has no derivative."""
    y, weights = runtime.stop_gradient((y, weights))
    return _SEARCH(y, weights, lengths, runtime=runtime, order=order)[0]


def _search(
    y: Array, weights: Array, lengths: Array, *, order: int, runtime: Runtime = JAX
) -> list[Array]:
    xp, dtype, y, weights = runtime.xp, y.dtype, to_double(y), to_double(weights)
    count = to_double(xp.maximum(lengths, order + 1) * 1.0)
    unit = xp.maximum(weights.sum(-1) / count, 1e-30)

    def cost(log_lamb: Array) -> Array:
        """Twice the negative log likelihood, less a constant (Biessy, 2023)."""
        x, terms = _KERNEL(
            weights * y, weights, unit * xp.exp(log_lamb), runtime=runtime, order=order
        )
        misfit = (weights * (y - x) ** 2).sum(-1) + terms[..., 0]
        return (count - order) * xp.log(xp.maximum(misfit, 1e-37)) + terms[..., 1]

    def offer(best: tuple[Array, Array], log_lamb: Array) -> tuple[Array, Array]:
        better = (found := cost(log_lamb)) < best[1]
        return xp.where(better, log_lamb, best[0]), xp.where(better, found, best[1])

    def refine(best: tuple[Array, Array], halvings: Any) -> tuple[Array, Array]:
        reach = step * 0.5**halvings
        return offer(offer(best, best[0] - reach), best[0] + reach)

    # At the top of the grid, the result is all but one polynomial.
    step = (2 * order * xp.log(count) + math.log(1e4) - _LOWEST) / (_GRID - 1)
    zero = xp.zeros_like(y.sum(-1) + step + unit)
    best = runtime.for_each(
        range(_GRID), lambda best, i: offer(best, _LOWEST + i * step), (zero, zero + np.inf)
    )
    place, least = runtime.for_each(range(1, _HALVINGS + 1), refine, best)
    step = step * 0.5**_HALVINGS
    place = place + step * parabola_vertex(cost(place - step), least, cost(place + step))
    return [xp.asarray(unit * xp.exp(place)).astype(dtype)]


def _results(b: Any, *_: Any, order: int) -> Results:
    """x; and for the search, lamb |D x|² and log det(W + lamb D'D) - (samples - order) log lamb."""
    return [(b.shape[-1:], b.dtype), ((2,), b.dtype)]


def _tangents(
    operands: Sequence[Array], tangents: Tangents, results: Sequence[Array], *, order: int
) -> list[Array]:
    # (W + lamb D'D) dx = db - dW x - dlamb D'D x, and lamb D'D x = b - W x.
    (b, weights, lamb), (db, dw, dlamb), (x, terms) = operands, tangents, results
    sides = [] if db is None else [db]
    if dw is not None:
        sides.append(-dw * x)
    if dlamb is not None:
        sides.append((dlamb / lamb)[..., None] * (weights * x - b))
    return [smooth(add_all(sides), weights, lamb, order), jnp.zeros_like(terms)]


def _transpose(
    cotangents: Sequence[Array], b: Any, weights: Array, lamb: Array, *, order: int
) -> list[Array]:
    return [smooth(cotangents[0], weights, lamb, order)]


_RANKS = 1, 1, 0
_KERNEL = Kernel(
    "whittaker",
    _RANKS,
    _results,
    for_each_row(reference.smooth_row, _RANKS),
    cpu=Native.named("whittaker", "order"),
    uses_float64=True,
)
_KERNEL.def_tangents(_tangents)
_KERNEL.def_transpose(_transpose)
# This one has no C++. It is a kernel so that its costs can be in double precision.
_SEARCH = Kernel(
    "whittaker_search",
    _RANKS,
    lambda y, *_, order: [((), y.dtype)],
    _search,
    numpy=_search,
    uses_float64=True,
)
