"""Gives each example its own random numbers."""

import math
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core import checks
from jaxdsp._core.boundary import run
from jaxdsp._core.dtypes import Array, real_dtype
from jaxdsp._core.padded import with_rank
from jaxdsp._core.randomness import checked_key
from jaxdsp._core.slicing import resized
from jaxdsp._core.track import Track

# One number, or the ends of a uniform distribution.
Ends = tuple[float, float]
Range = float | Ends


class Draws(NamedTuple):
    """The key of one augmentation, for examples of a given shape. Each use names its own stream."""

    key: jax.Array
    shape: tuple[int, ...]
    dtype: np.dtype

    def stream(self, number: int) -> jax.Array:
        """An independent key."""
        return jax.random.fold_in(self.key, number)

    def uniform(self, number: int, ends: tuple[Any, Any], *extra: int) -> Array:
        """Values of shape `(*examples, *extra)`."""
        unit = jax.random.uniform(self.stream(number), self.shape + extra, np.float32)
        return ends[0] + (ends[1] - ends[0]) * unit.astype(self.dtype)

    def below(self, number: int, limit: int | Array, *extra: int) -> Array:
        """Integers from 0 and below `limit`, or 0."""
        return jax.random.randint(self.stream(number), self.shape + extra, 0, limit, np.int32)


def augmented(
    change: Callable[..., Track],
    key: jax.Array,
    x: Track,
    p: float,
    rank: int,
    *operands: object,
    **options: Hashable,
) -> Any:
    """Runs `change(x, draws, *operands, **options)` on each example with probability `p`.

    The first `rank` axes of `x` count examples.
    """
    checked, p = checked_key(key, x.runtime), checks.number("p", p, 0, 1)
    chance, static = None if p == 1 else p, tuple(options.items())
    return run(_sometimes, x, checked, chance, operands, change=change, rank=rank, options=static)


def _sometimes(
    x: Track,
    key: Any,
    p: float | None,
    operands: tuple[object, ...],
    *,
    change: Callable[..., Track],
    rank: int,
    options: tuple[tuple[str, Hashable], ...],
) -> Track:
    draws = Draws(key, x.data.shape[:rank], real_dtype(x.dtype))
    y = change(x, draws, *operands, **dict(options))
    if p is None:
        return y
    chosen = draws.uniform(2**16, (0, 1)) < p
    data = jnp.where(with_rank(chosen, y.data.ndim), y.data, resized(x.filled(), y.size))
    # `where` would refuse lengths that are not sharded as `chosen` is.
    return y.with_data(data, x.lengths + chosen * (y.lengths - x.lengths))


def amplitude(decibels: Array, rank: int) -> Array:
    """Each example's factor, for arrays of `rank` axes."""
    return with_rank(jnp.exp(math.log(10) / 20 * decibels), rank)
