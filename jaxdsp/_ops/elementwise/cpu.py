"""How NumPy calls the C++."""

import functools
import math
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from jaxdsp._core.dtypes import cast, real_dtype
from jaxdsp._core.recording import call_or_record, to_numpy
from jaxdsp._ops.elementwise.formula import Formula, record_formula
from jaxdsp._runtime import NativeCall, NumpyRuntime

_BLOCK = 512  # As in cpu.cc.


def evaluate(
    fn: Callable[..., Any], summed: bool, *operands: Any, runtime: NumpyRuntime, **options: Hashable
) -> Any:
    """The results of a formula, or with `summed` their sums over each block of the last axis."""
    dtype, kinds, arrays, numbers = real_dtype(operands[0].dtype), "", list[Any](), []
    for x in operands:
        kind = "n" if arrays and getattr(x, "ndim", 0) == 0 else x.dtype.kind
        kinds += kind
        if kind == "n":
            numbers.append(x)
        else:
            arrays.append(x if kind == "c" else cast(to_numpy(x), dtype))
    formula = _formula(fn, kinds, dtype, **options)
    shapes = {x.shape for x in arrays}
    shape = arrays[0].shape if len(shapes) == 1 else np.broadcast_shapes(*shapes)
    arrays, (*batch, size) = _merge_axes(arrays, shape, summed)
    tables = call_or_record(_as_table, dtype, *numbers, *formula.constants), formula.steps
    call = NativeCall("elementwise", {"size": size, "summed": summed}, tables)
    core = -(-size // _BLOCK) if summed else size
    results = runtime.run_native(call, arrays, [((*batch, core), t) for t in formula.results])
    results = results if summed else [y.reshape(shape) for y in results]
    return results[0] if formula.single else tuple(results)


def _as_table(dtype: np.dtype, *numbers: Any) -> np.ndarray:
    return np.array(numbers, dtype)


@functools.lru_cache(maxsize=256, typed=True)
def _formula(fn: Callable[..., Any], kinds: str, dtype: np.dtype, **options: Hashable) -> Formula:
    return record_formula(functools.partial(fn, **options), kinds, dtype)


def _merge_axes(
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
