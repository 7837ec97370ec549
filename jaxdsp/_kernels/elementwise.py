"""Elementwise formulas that take one pass in either runtime.

XLA fuses them by itself. NumPy would make a pass for each operation, on one thread, so the host
hands them to a native kernel.
"""

import functools
import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from jaxdsp._core.dtypes import Array, cast, real_dtype
from jaxdsp._core.runtime import Runtime
from jaxdsp._kernels.formula import Formula, recorded
from jaxdsp._kernels.host_call import call_on_host
from jaxdsp._kernels.library import NativeCall

_BLOCK = 512  # As in elementwise.cc.


class Elementwise:
    """A function of arrays that broadcast together and of numbers, with static keyword options.

    The first argument is an array that sets the precision. The function takes its namespace from
    that, may use the operations in `formula.py`, and returns one array or a tuple.
    """

    def __init__(self, fn: Callable[..., Any]) -> None:
        self._fn = fn

    def __call__(self, runtime: Runtime, *operands: Array | float, **options: Hashable) -> Any:
        """Evaluates the function."""
        if runtime.threads:
            return self._on_host(runtime.threads, operands, options, summed=False)
        return self._fn(*operands, **options)

    def sums(self, runtime: Runtime, *operands: Array | float, **options: Hashable) -> Any:
        """Sums each result over its last axis, which is kept."""
        if runtime.threads:
            results = self._on_host(runtime.threads, operands, options, summed=True)
        else:
            results = self._fn(*operands, **options)
        if isinstance(results, tuple):
            return tuple(y.sum(-1, keepdims=True) for y in results)
        return results.sum(-1, keepdims=True)

    def _on_host(
        self, threads: int, operands: Sequence[Any], options: dict[str, Hashable], summed: bool
    ) -> Any:
        dtype, kinds, arrays, numbers = real_dtype(operands[0].dtype), "", list[Any](), []
        for x in operands:
            kind = "n" if arrays and getattr(x, "ndim", 0) == 0 else x.dtype.kind
            kinds += kind
            if kind == "n":
                numbers.append(x)
            else:
                arrays.append(x if kind == "c" else cast(np.asarray(x), dtype))
        formula = _formula(self._fn, kinds, dtype, **options)
        shape = arrays[0].shape if len(arrays) == 1 else np.broadcast(*arrays).shape
        arrays, (*batch, size) = _merged(arrays, shape, summed)
        tables = np.array(numbers + formula.constants, dtype), formula.steps
        call = NativeCall("elementwise", {"size": size, "summed": summed}, tables)
        core = -(-size // _BLOCK) if summed else size
        results = call_on_host(
            call, arrays, [((*batch, core), t) for t in formula.results], threads
        )
        results = results if summed else [y.reshape(shape) for y in results]
        return results[0] if formula.single else tuple(results)


@Elementwise
def weighted(values: Array, weights: Array) -> Array:
    """Real or complex values, times real weights."""
    return values * weights


@Elementwise
def less_share(x: Array, share: float, other: Array) -> Array:
    """Subtracts a share of another signal."""
    return x - share * other


@functools.lru_cache(maxsize=256, typed=True)
def _formula(fn: Callable[..., Any], kinds: str, dtype: np.dtype, **options: Hashable) -> Formula:
    return recorded(functools.partial(fn, **options), kinds, dtype)


def _merged(
    arrays: list[np.ndarray], shape: tuple[int, ...], summed: bool
) -> tuple[list[np.ndarray], tuple[int, ...]]:
    """Joins as many last axes as every array has in full or not at all, since rows cost time."""
    rank, shapes = len(shape), []
    if not summed and all(x.shape == shape and 0 not in x.strides for x in arrays):
        return [x.reshape(-1) for x in arrays], (math.prod(shape),)
    for i, x in enumerate(arrays):
        if 0 in x.strides and x.size:
            arrays[i] = x = x[tuple(slice(None if stride else 1) for stride in x.strides)]
        shapes.append((1,) * (rank - x.ndim) + x.shape)
    first = rank - 1 if summed else 0
    while not all(s[first:] == shape[first:] or math.prod(s[first:]) == 1 for s in shapes):
        first += 1
    flat = [
        x.reshape(*s[:first], math.prod(s[first:])) for x, s in zip(arrays, shapes, strict=True)
    ]
    return flat, (*shape[:first], math.prod(shape[first:]))
