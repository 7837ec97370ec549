"""The runtime that computes a body at once, on NumPy arrays and with the C++ kernels."""

import dataclasses
import functools
import math
from collections.abc import Callable, Mapping, Sequence
from types import ModuleType
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, working_dtype
from jaxdsp._core.memory import aligned_empty
from jaxdsp._core.recording import Recorded, call_or_record, to_numpy
from jaxdsp._runtime import library
from jaxdsp._runtime.interface import FEWEST_BLOCK_STEPS, Runtime, block_size_if_long

T = TypeVar("T")
# A block of about this many values stays in the cache.
_CACHED_VALUES = 2**19


class NativeCall(NamedTuple):
    """How to call a C++ kernel.

    Attributes:
        name: The kernel's name in the C++.
        options: The numbers that it reads by name.
        tables: Constant arrays, which follow the operands.
        in_place: Whether its first result may take the memory of its first operand.
        scratch: The core shapes and types of working memory, which XLA provides as further results.
    """

    name: str
    options: dict[str, float]
    tables: Sequence[np.ndarray] = ()
    in_place: bool = False
    scratch: Sequence[tuple[tuple[int, ...], DTypeLike]] = ()


@dataclasses.dataclass(frozen=True)
class NumpyRuntime(Runtime):
    """Arrays are NumPy's, loops are Python's, and kernels run on this many `threads`."""

    threads: int = 1
    xp: ClassVar[ModuleType] = np

    def call(self, operation: Any, operands: Sequence[Any], params: Mapping[str, Any]) -> Any:
        return operation.on_numpy(*operands, runtime=self, **params)

    def asarray(self, array: Array) -> Array:
        return to_numpy(array)

    def working_dtype(self, dtype: np.dtype) -> np.dtype:
        return working_dtype(dtype, keep_double=True)

    def checked_key(self, key: object) -> np.random.Generator:
        if not isinstance(key, np.random.Generator | int | np.integer):
            raise TypeError(f"key must be a seed or a numpy.random.Generator, got {key!r}")
        if not isinstance(key, np.random.Generator) and key < 0:
            raise ValueError(f"key must be from 0 up if it is a seed, got {key}")
        return np.random.default_rng(key)

    def stop_gradient(self, arrays: T) -> T:
        return arrays

    def bounds(self, counts: Array, capacity: int) -> tuple[int, int]:
        if type(counts) is Recorded:
            return 0, capacity
        if counts.size == 1:
            return (counts.item(),) * 2
        return int(counts.min(initial=capacity)), int(counts.max(initial=0))

    def for_each(self, indices: range, step: Callable[[T, Any], T], state: T) -> T:
        return functools.reduce(step, indices, state)

    def until_settled(self, step: Callable[[T], tuple[T, Any]], state: T, most: int) -> T:
        for _ in range(most):
            state, changed = step(state)
            if not changed:
                break
        return state

    def block_size(self, rows: int, steps: int, width: int, many_passes: bool) -> int:
        if many_passes:
            return max(_CACHED_VALUES // max(rows * width, 1), FEWEST_BLOCK_STEPS)
        return block_size_if_long(rows, steps, width)

    def enlarge(self, array: Array, shape: tuple[int, ...]) -> Array:
        larger = aligned_empty(shape, array.dtype)
        larger[tuple(map(slice, array.shape))] = array
        return larger

    def write(self, target: Any, part: Any, first: Any, axis: int) -> Array:
        np.moveaxis(target, axis, 0)[first : first + part.shape[axis]] = np.moveaxis(part, axis, 0)
        return target

    def run_native(
        self,
        call: NativeCall,
        operands: Sequence[Array],
        wanted: Sequence[tuple[tuple[int, ...], np.dtype]],
    ) -> list[Array]:
        """Calls a C++ kernel for results of these shapes and types. Long calls free the GIL."""
        for shape, _ in wanted:
            if math.prod(shape) > checks.MAX_RESULT_VALUES:
                checks.result_shape(shape)
        run, entry = library.binding()
        head = entry, call.name, self.threads, call.options, tuple(wanted)
        return call_or_record(run, *head, *operands, *call.tables)
