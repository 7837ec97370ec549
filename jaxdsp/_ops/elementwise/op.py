"""The operation. A formula is its own definition."""

import functools
from collections.abc import Callable, Hashable
from typing import Any

from jaxdsp._core.dtypes import Array
from jaxdsp._core.safe_math import magnitude, magnitude_power
from jaxdsp._ops.elementwise import cpu
from jaxdsp._runtime import Operation, Runtime


class Elementwise(Operation):
    """A function of arrays that broadcast together and of numbers, with static keyword options.

    The first argument is an array that sets the precision. The function takes its namespace from
    that, may use the operations in `formula.py`, and returns one array or a tuple.
    """

    def __init__(self, fn: Callable[..., Any]) -> None:
        super().__init__(on_jax=fn, on_numpy=functools.partial(cpu.evaluate, fn, False))
        # NumPy's form gives sums over blocks, which are added up as JAX's whole rows are.
        self._terms = Operation(on_jax=fn, on_numpy=functools.partial(cpu.evaluate, fn, True))

    def sums(self, *operands: Array | float, runtime: Runtime, **options: Hashable) -> Any:
        """Sums each result over its last axis, which is kept."""
        results = runtime.call(self._terms, operands, options)
        if isinstance(results, tuple):
            return tuple(y.sum(-1, keepdims=True) for y in results)
        return results.sum(-1, keepdims=True)


@Elementwise
def apply_weights(values: Array, weights: Array) -> Array:
    """Real or complex values, times real weights."""
    return values * weights


@Elementwise
def subtract_scaled(x: Array, share: float, other: Array) -> Array:
    """Subtracts a share of another signal."""
    return x - share * other


fused_magnitude = Elementwise(magnitude)
fused_magnitude_power = Elementwise(magnitude_power)
