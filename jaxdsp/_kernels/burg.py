"""Linear prediction by Burg's method (1975)."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.blocks import block_size, steps_from, summed
from jaxdsp._core.dtypes import Array, doubled
from jaxdsp._core.runtime import JAX
from jaxdsp._core.slicing import delayed, pad_time, resized
from jaxdsp._core.track import Track
from jaxdsp._kernels.correlate import convolve
from jaxdsp._kernels.kernel import TPU_RANGE, Kernel, Native, Results, Table
from jaxdsp._kernels.pullback import jvp_of

# A pure tone would draw several poles to one place, which rounding the coefficients then scatters,
# some outside the circle. So the errors have a floor, in squares of the type's rounding.
_FLOOR = 700


def burg(x: Track, *, order: int) -> Array:
    """The denominator `(..., order + 1)` of each row's predictor."""
    return _KERNEL(
        x.data,
        x.row_lengths,
        runtime=x.runtime,
        order=order,
        floor=_FLOOR * float(np.finfo(x.dtype).eps) ** 2,
    )[0]


def _results(x: Any, _: Any, *, order: int, floor: float) -> Results:
    return [((order + 1,), x.dtype)]


def _twin(range_of: type, x: Array, lengths: Array, **params: Any) -> list[Array]:
    """In double precision, with no number outside the range of the type `range_of`."""
    if (size := block_size(JAX, x.shape, 4)) != x.shape[-1]:
        return [_recomputed(x, lengths, size, range_of, **params).astype(x.dtype)]
    return [_lattice(doubled(x), lengths, range_of, **params)[0].astype(x.dtype)]


def _reflection(noise: Array, energy: Array, cross: Array, range_of: Any) -> Array:
    audible = ~(energy < float(np.finfo(range_of).tiny) ** 0.5)
    return jnp.where(audible, -2 * cross / jnp.where(audible, energy + noise, 1), 0)


def _recomputed(
    x: Array, lengths: Array, size: int, range_of: type, *, order: int, floor: float
) -> Array:
    """For a long row: each stage filters it anew, a block at a time, and keeps no errors."""
    data = pad_time(jnp.where(jnp.arange(x.shape[-1]) < lengths[..., None], x, 0), order, 0)
    scale = doubled(Track(data).rescaling())

    def products(m: Any, forward: Array, backward: Array) -> list[Array]:
        def block(first: Any, count: int) -> list[Array]:
            run, steps = doubled(steps_from(data, first, order + count)), first + jnp.arange(count)
            valid = (steps > m) & (steps < lengths[..., None])
            f, b = (
                jnp.where(valid, convolve(run * scale, h, order, count), 0)
                for h in (forward, backward)
            )
            return [terms.sum(-1, keepdims=True) for terms in (f**2 + b**2, f * b)]

        return summed(JAX, block, x.shape[-1], size)

    def stage(carry: tuple[Array, ...], m: Array) -> tuple[tuple[Array, ...], None]:
        a, mirrored = carry[0], delayed(carry[1], 1)
        energy, cross = products(m, a, mirrored)
        k = _reflection(noise, energy, cross, range_of)
        return (a + k * mirrored, mirrored + k * a), None

    one = resized(jnp.ones_like(scale), order + 1)
    noise = floor * products(-1, one, one)[0]
    start: tuple[Array, ...] = one, one
    return jax.lax.scan(stage, start, jnp.arange(order))[0][0]


def _lattice(
    x: Array, lengths: Array, range_of: Any = None, *, order: int, floor: float
) -> list[Array]:
    range_of = range_of or x.dtype
    steps = jnp.arange(x.shape[-1], dtype=np.int32)
    within = steps < lengths[..., None]
    data = jnp.where(within, x, 0)
    data *= Track(data.astype(range_of)).rescaling().astype(x.dtype)
    noise = 2 * floor * (data**2).sum(-1, keepdims=True)

    def stage(carry: tuple[Array, ...], m: Array) -> tuple[tuple[Array, ...], None]:
        # The prediction errors in both directions, and the polynomials that give them, all pass
        # through the same lattice stage.
        f, b, a, mirrored = carry
        f, b = (jnp.where(within & (steps > m), errors, 0) for errors in (f, delayed(b, 1)))
        energy, cross = (terms.sum(-1, keepdims=True) for terms in (f**2 + b**2, f * b))
        k, mirrored = _reflection(noise, energy, cross, range_of), delayed(mirrored, 1)
        return (f + k * b, b + k * f, a + k * mirrored, mirrored + k * a), None

    one = resized(jnp.ones_like(resized(data, 1)), order + 1)
    start: tuple[Array, ...] = data, data, one, one
    return [jax.lax.scan(stage, start, jnp.arange(order))[0][2]]


_TABLE: Table = {
    "portable": functools.partial(_twin, np.float64),
    "cpu": Native.named("burg", "floor"),
    "tpu": functools.partial(_twin, TPU_RANGE),
}
_KERNEL = Kernel("burg", (1, 0), _results, _TABLE, wide=True)
_KERNEL.def_tangents(jvp_of(_lattice))
