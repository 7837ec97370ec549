"""What a body may ask of the runtime that it runs on."""

import abc
import dataclasses
import math
from collections.abc import Callable, Mapping, Sequence
from types import ModuleType
from typing import Any, ClassVar, TypeVar

import numpy as np

from jaxdsp._core.dtypes import Array

T = TypeVar("T")
# A block of fewer steps than this would not repay the calls that it takes.
FEWEST_BLOCK_STEPS = 64
# Work on more values than this, which is some minutes of audio, is cut into `_BLOCK_COUNT` blocks.
_LONG_WORK, _BLOCK_COUNT = 2**24, 32


def block_size_if_long(rows: float, steps: int, width: int) -> int:
    """All of the steps, or a block of them if the work is long enough that its memory matters."""
    if rows * steps * width <= _LONG_WORK:
        return steps
    return max(math.ceil(steps / _BLOCK_COUNT), FEWEST_BLOCK_STEPS)


@dataclasses.dataclass(frozen=True)
class Runtime(abc.ABC):
    """The few things that tracing a JAX program and computing on NumPy do differently.

    A body finds its runtime in its `Track`. It uses these methods, and never asks which it has.

    Attributes:
        xp: The array namespace, `jax.numpy` or NumPy.
        rounds_results: Whether the call computes in double precision and gives single.
    """

    xp: ClassVar[ModuleType]
    rounds_results: bool = dataclasses.field(default=False, kw_only=True)

    @abc.abstractmethod
    def call(self, operation: Any, operands: Sequence[Any], params: Mapping[str, Any]) -> Any:
        """Computes an `Operation` in the form that suits this runtime."""

    @abc.abstractmethod
    def asarray(self, array: Array) -> Array:
        """An array or a NumPy scalar, as one of this runtime's arrays."""

    @abc.abstractmethod
    def working_dtype(self, dtype: np.dtype) -> np.dtype:
        """The type in which a signal of this type is computed."""

    @abc.abstractmethod
    def checked_key(self, key: object) -> Any:
        """A caller's source of random numbers, if it is of the kind that this runtime takes."""

    @abc.abstractmethod
    def stop_gradient(self, arrays: T) -> T:
        """The same values, as constants to differentiation."""

    @abc.abstractmethod
    def bounds(self, counts: Array, capacity: int) -> tuple[int, int]:
        """Two ints between which all `counts` lie, given that they are from 0 to `capacity`.

        They are as tight as the runtime can know, so a body can skip work on padding.
        """

    @abc.abstractmethod
    def for_each(self, indices: range, step: Callable[[T, Any], T], state: T) -> T:
        """Applies `state = step(state, i)` for each index, which may be traced."""

    @abc.abstractmethod
    def until_settled(self, step: Callable[[T], tuple[T, Any]], state: T, most: int) -> T:
        """Applies `state, changed = step(state)` while `changed`, and `most` times at most."""

    @abc.abstractmethod
    def block_size(self, rows: int, steps: int, width: int, many_passes: bool) -> int:
        """How many of the steps of each row to take at once, if each step needs `width` values.

        `many_passes` says that the work reads each block often, and so gains from the cache.
        """

    @abc.abstractmethod
    def enlarge(self, array: Array, shape: tuple[int, ...]) -> Array:
        """A larger array that starts with `array`. Its other values are for `write` to set."""

    @abc.abstractmethod
    def write(self, target: Any, part: Any, first: Any, axis: int) -> Array:
        """`target`, with `part` from index `first` of an axis on. This may modify `target`."""
