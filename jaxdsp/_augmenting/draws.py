"""Gives each example its own random numbers."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, real_dtype
from jaxdsp._core.padded import with_rank
from jaxdsp._core.randomness import checked_key
from jaxdsp._core.track import Signal, Track, resized

# One number, or the ends of a uniform distribution.
Range = float | tuple[float, float]


class Draws(NamedTuple):
    """The key of one augmentation, for examples of a given shape. Each use names its own stream."""

    key: Array
    shape: tuple[int, ...]
    dtype: np.dtype

    def stream(self, number: int) -> Array:
        """An independent key."""
        return jax.random.fold_in(self.key, number)

    def uniform(self, number: int, ends: tuple[Any, Any], *extra: int) -> Array:
        """Values of shape `(*examples, *extra)`."""
        unit = jax.random.uniform(self.stream(number), self.shape + extra, np.float32)
        return ends[0] + (ends[1] - ends[0]) * unit.astype(self.dtype)

    def below(self, number: int, limit: Array, *extra: int) -> Array:
        """Integers from 0 and below `limit`, or 0."""
        return jax.random.randint(self.stream(number), self.shape + extra, 0, limit, np.int32)


def augmentation(change: Callable[..., Signal]) -> Callable[..., Signal]:
    """Compiles `change(draws, x, *arrays, **static)`, and applies it with a probability.

    The result is called as `(key, x, p, rank, *arrays, **static)`, where the first `rank` axes of
    the `Track` count examples.
    """

    @jax.jit(static_argnums=(0, 1, 2))
    def run(p: float, rank: int, static: Any, key: Array, x: Track, *arrays: Any) -> Signal:
        draws = Draws(key, x.data.shape[:rank], real_dtype(x.dtype))
        changed = change(draws, x, *arrays, **dict(static))
        if p == 1:
            return changed
        y, chosen = Track.of(changed), draws.uniform(2**16, (0, 1)) < p
        data = jnp.where(with_rank(chosen, y.data.ndim), y.data, resized(x.filled(), y.size))
        return y.with_data(data, jnp.where(chosen, y.lengths, x.lengths)).signal()

    @functools.wraps(change)
    def apply(key: Any, x: Track, p: float, rank: int, *arrays: Any, **static: Any) -> Signal:
        p = checks.number("p", p, 0, 1)
        return run(p, rank, tuple(static.items()), checked_key(key), x, *arrays)

    return apply


def amplitude(decibels: Array, rank: int) -> Array:
    """Each example's factor, for arrays of `rank` axes."""
    return with_rank(jnp.exp(math.log(10) / 20 * decibels), rank)
