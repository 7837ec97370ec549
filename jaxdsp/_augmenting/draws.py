"""Gives each example its own random numbers."""

import math
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxdsp._boundary import Track, compile_body, run, with_rank
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, namespace, real_dtype
from jaxdsp._core.slicing import resize_time
from jaxdsp._ops.noise.op import Key, drawn_count, noise_like
from jaxdsp._ops.threefry.op import integers, stream
from jaxdsp._runtime import JAX, Operation, Runtime

# One number, or the ends of a uniform distribution.
Ends = tuple[float, float]
Range = float | Ends


# A plain call draws for at least this many examples, so that most batches share one program.
_FEWEST_EXAMPLES = 64


class Draws(NamedTuple):
    """The key of one augmentation, for examples of a given shape. Each use names its own stream.

    In a plain call the key is JAX's and the signal is NumPy's. There, everything but `noise` must
    be drawn within `draw_settings`.
    """

    key: Key
    shape: tuple[int, ...]
    dtype: np.dtype
    runtime: Runtime

    def uniform(self, number: int, ends: tuple[Any, Any], *extra: int) -> Array:
        """Values of shape `(*examples, *extra)`."""
        shape = self.shape + extra
        if isinstance(self.key, np.random.Generator):
            unit: Array = self.key.random(shape, np.float32)
        else:
            unit = jax.random.uniform(stream(self.key, number), shape, np.float32)
        return ends[0] + (ends[1] - ends[0]) * unit.astype(self.dtype)

    def below(self, number: int, limit: int | Array, *extra: int) -> Array:
        """Integers from 0 and below `limit`, or 0."""
        shape = self.shape + extra
        if isinstance(self.key, np.random.Generator):
            return self.key.integers(0, np.maximum(limit, 1), shape, np.int32)
        return integers(self.key, number, shape, limit)

    def noise(self, number: int, like: Array) -> Array:
        """Standard normal values."""
        return noise_like(self.key, like, self.runtime, number)

    def draw_settings(
        self, choose: Callable[..., Any], *operands: Any, each: Any = (), **options: Hashable
    ) -> Any:
        """`choose(draws, *each, *operands, **options)`, whose results lead with the examples.

        `each` holds arrays with a value for each example. A plain call compiles `choose`, so that
        its settings are to the bit those that `jit` gives; none depends on the signal's size.
        """
        return _CHOOSE(self, choose, each, operands, options, runtime=self.runtime)


def _choose(draws: Draws, choose: Any, each: Any, operands: Any, options: Any) -> Any:
    return choose(draws, *each, *operands, **options)


def _choose_on_numpy(draws: Draws, *arguments: Any, runtime: Runtime) -> Any:
    if isinstance(draws.key, np.random.Generator):
        return _choose(draws, *arguments)
    choose, each, operands, options = arguments
    size = drawn_count(draws.key, count := math.prod(draws.shape), _FEWEST_EXAMPLES)
    each = [resize_time(np.broadcast_to(v, draws.shape).reshape(count), size) for v in each]
    static = choose, size, draws.dtype, tuple(options.items())
    return jax.tree.map(
        lambda v: np.asarray(v)[:count].reshape(draws.shape + v.shape[1:]),
        _choose_compiled(draws.key, *each, *operands, static=static),
    )


_CHOOSE = Operation(on_jax=_choose, on_numpy=_choose_on_numpy)


@compile_body
def _choose_compiled(key: jax.Array, *operands: Any, static: tuple[Any, ...]) -> Any:
    choose, size, dtype, options = static
    return choose(Draws(key, (size,), dtype, JAX), *operands, **dict(options))


def run_augmentation(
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
    checked, p = x.runtime.checked_key(key), checks.number("p", p, 0, 1)
    chance, static = None if p == 1 else p, tuple(options.items())
    traced = x, checked, chance, operands
    return run(_apply_with_probability, *traced, change=change, rank=rank, options=static)


def _apply_with_probability(
    x: Track,
    key: Any,
    p: float | None,
    operands: tuple[object, ...],
    *,
    change: Callable[..., Track],
    rank: int,
    options: tuple[tuple[str, Hashable], ...],
) -> Track:
    draws = Draws(key, x.data.shape[:rank], real_dtype(x.dtype), x.runtime)
    y = change(x, draws, *operands, **dict(options))
    if p is None:
        return y
    chosen = draws.draw_settings(_is_changed, p)
    unchanged = resize_time(x.fill_padding(), y.size)
    if y.data.ndim > x.data.ndim:  # The change has added an axis of microphones.
        unchanged = unchanged[..., None, :]
    data = x.xp.where(with_rank(chosen, y.data.ndim), y.data, unchanged)
    # `where` would refuse lengths that are not sharded as `chosen` is.
    return y.with_data(data, x.lengths + with_rank(chosen, x.clip_rank) * (y.lengths - x.lengths))


def _is_changed(draws: Draws, p: float) -> Array:
    return draws.uniform(2**16, (0, 1)) < p


def decibels_to_gain(decibels: Array) -> Array:
    """The factor that changes a level by so much."""
    return namespace(decibels).exp(math.log(10) / 20 * decibels)
