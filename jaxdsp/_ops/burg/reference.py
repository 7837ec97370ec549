"""The definition, in plain JAX."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._boundary import Track
from jaxdsp._core.dtypes import Array, to_double
from jaxdsp._core.slicing import pad_time, resize_time, shift_time
from jaxdsp._framing.blocks import block_size, slice_time, sum_blocks
from jaxdsp._ops.correlate.op import convolve
from jaxdsp._runtime import JAX


def predictor(range_of: type, x: Array, lengths: Array, **params: Any) -> list[Array]:
    """The kernel, in double precision, with no number outside the range of the type `range_of`."""
    if (size := block_size(JAX, x.shape, 4)) != x.shape[-1]:
        return [_by_refiltering(x, lengths, size, range_of, **params).astype(x.dtype)]
    return [by_lattice(to_double(x), lengths, range_of, **params)[0].astype(x.dtype)]


def _reflection(noise: Array, energy: Array, cross: Array, range_of: Any) -> Array:
    """A stage's reflection coefficient, which is zero for silence."""
    audible = ~(energy < float(np.finfo(range_of).tiny) ** 0.5)
    return jnp.where(audible, -2 * cross / jnp.where(audible, energy + noise, 1), 0)


def _by_refiltering(
    x: Array, lengths: Array, size: int, range_of: type, *, order: int, floor: float
) -> Array:
    """Burg's method for a long row: each stage filters it anew in blocks, and keeps no errors."""
    data = pad_time(jnp.where(jnp.arange(x.shape[-1]) < lengths[..., None], x, 0), order, 0)
    scale = to_double(Track(data).safe_scale())

    def products(m: Any, forward: Array, backward: Array) -> list[Array]:
        def block(first: Any, count: int) -> list[Array]:
            run = to_double(slice_time(data, first, order + count))
            steps = first + jnp.arange(count)
            valid = (steps > m) & (steps < lengths[..., None])
            f, b = (
                jnp.where(valid, convolve(run * scale, h, order, count), 0)
                for h in (forward, backward)
            )
            return [terms.sum(-1, keepdims=True) for terms in (f**2 + b**2, f * b)]

        return sum_blocks(JAX, block, x.shape[-1], size)

    def stage(carry: tuple[Array, ...], m: Array) -> tuple[tuple[Array, ...], None]:
        a, mirrored = carry[0], shift_time(carry[1], 1)
        energy, cross = products(m, a, mirrored)
        k = _reflection(noise, energy, cross, range_of)
        return (a + k * mirrored, mirrored + k * a), None

    one = resize_time(jnp.ones_like(scale), order + 1)
    noise = floor * products(-1, one, one)[0]
    start: tuple[Array, ...] = one, one
    return jax.lax.scan(stage, start, jnp.arange(order))[0][0]


def by_lattice(
    x: Array, lengths: Array, range_of: Any = None, *, order: int, floor: float
) -> list[Array]:
    """The usual form, which keeps the forward and the backward errors from stage to stage."""
    range_of = range_of or x.dtype
    steps = jnp.arange(x.shape[-1], dtype=np.int32)
    within = steps < lengths[..., None]
    data = jnp.where(within, x, 0)
    data *= Track(data.astype(range_of)).safe_scale().astype(x.dtype)
    noise = 2 * floor * (data**2).sum(-1, keepdims=True)

    def stage(carry: tuple[Array, ...], m: Array) -> tuple[tuple[Array, ...], None]:
        # The prediction errors in both directions, and the polynomials that give them, all pass
        # through the same lattice stage.
        f, b, a, mirrored = carry
        f, b = (jnp.where(within & (steps > m), errors, 0) for errors in (f, shift_time(b, 1)))
        energy, cross = (terms.sum(-1, keepdims=True) for terms in (f**2 + b**2, f * b))
        k, mirrored = _reflection(noise, energy, cross, range_of), shift_time(mirrored, 1)
        return (f + k * b, b + k * f, a + k * mirrored, mirrored + k * a), None

    one = resize_time(jnp.ones_like(resize_time(data, 1)), order + 1)
    start: tuple[Array, ...] = data, data, one, one
    return [jax.lax.scan(stage, start, jnp.arange(order))[0][2]]
