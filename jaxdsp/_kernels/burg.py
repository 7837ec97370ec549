"""Linear prediction by Burg's method (1975)."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array, doubled
from jaxdsp._core.slicing import delayed, resized
from jaxdsp._core.track import Track
from jaxdsp._kernels.kernel import Kernel, Native, Results, Table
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


def _portable(x: Array, lengths: Array, **params: Any) -> list[Array]:
    return [_lattice(doubled(x), lengths, **params)[0].astype(x.dtype)]


def _lattice(x: Array, lengths: Array, *, order: int, floor: float) -> list[Array]:
    steps = jnp.arange(x.shape[-1], dtype=np.int32)
    within = steps < lengths[..., None]
    data = jnp.where(within, x, 0)
    data *= Track(data).rescaling()
    noise = 2 * floor * (data**2).sum(-1, keepdims=True)

    def stage(carry: tuple[Array, ...], m: Array) -> tuple[tuple[Array, ...], None]:
        # The prediction errors in both directions, and the polynomials that give them, all pass
        # through the same lattice stage.
        f, b, a, mirrored = carry
        f, b = (jnp.where(within & (steps > m), errors, 0) for errors in (f, delayed(b, 1)))
        energy, cross = (terms.sum(-1, keepdims=True) for terms in (f**2 + b**2, f * b))
        audible = ~(energy < np.finfo(x.dtype).tiny ** 0.5)
        k = jnp.where(audible, -2 * cross / jnp.where(audible, energy + noise, 1), 0)
        mirrored = delayed(mirrored, 1)
        return (f + k * b, b + k * f, a + k * mirrored, mirrored + k * a), None

    one = resized(jnp.ones_like(resized(data, 1)), order + 1)
    start: tuple[Array, ...] = data, data, one, one
    return [jax.lax.scan(stage, start, jnp.arange(order))[0][2]]


_TABLE: Table = {"portable": _portable, "cpu": Native.named("burg", "floor")}
_KERNEL = Kernel("burg", (1, 0), _results, _TABLE, wide=True)
_KERNEL.def_tangents(jvp_of(_lattice))
