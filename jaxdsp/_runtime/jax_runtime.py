"""The runtime that traces a body into a JAX program."""

from collections.abc import Callable, Mapping, Sequence
from types import ModuleType
from typing import Any, ClassVar, TypeVar

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array, working_dtype
from jaxdsp._runtime.interface import Runtime, block_size_if_long

T = TypeVar("T")
# Each round of a loop costs launches, so a batch is cut only if it is as large as this many long
# rows.
_LONG_ROWS = 8


class JaxRuntime(Runtime):
    """Arrays are tracers, loops are compiled once, and kernels are primitives."""

    xp: ClassVar[ModuleType] = jnp

    def call(self, operation: Any, operands: Sequence[Any], params: Mapping[str, Any]) -> Any:
        return operation.on_jax(*operands, **params)

    def asarray(self, array: Array) -> Array:
        return jnp.asarray(array)

    def working_dtype(self, dtype: np.dtype) -> np.dtype:
        return working_dtype(dtype)

    def checked_key(self, key: object) -> jax.Array:
        if isinstance(key, jax.Array):
            typed = jax.dtypes.issubdtype(key.dtype, jax.dtypes.prng_key)
            if key.shape == () if typed else (key.dtype == np.uint32 and key.ndim == 1):
                return key
        raise TypeError(f"key must be one key from jax.random.key, got {key!r}")

    def stop_gradient(self, arrays: T) -> T:
        return jax.lax.stop_gradient(arrays)

    def bounds(self, counts: Array, capacity: int) -> tuple[int, int]:
        return 0, capacity

    def for_each(self, indices: range, step: Callable[[T, Any], T], state: T) -> T:
        each = indices.start + indices.step * jnp.arange(len(indices), dtype=np.int32)
        return jax.lax.scan(lambda state, i: (step(state, i), None), state, each)[0]

    def until_settled(self, step: Callable[[T], tuple[T, Any]], state: T, most: int) -> T:
        # The loop carries the state, whether it changed, and the rounds so far. The first round is
        # outside the loop, so that its results have the sharding that later rounds give.
        return jax.lax.while_loop(
            lambda v: v[1] & (v[2] < most), lambda v: (*step(v[0]), v[2] + 1), (*step(state), 1)
        )[0]

    def block_size(self, rows: int, steps: int, width: int, many_passes: bool) -> int:
        return block_size_if_long(max(rows / _LONG_ROWS, 1), steps, width)

    def enlarge(self, array: Array, shape: tuple[int, ...]) -> Array:
        return jnp.pad(array, [(0, new - old) for new, old in zip(shape, array.shape, strict=True)])

    def write(self, target: Any, part: Any, first: Any, axis: int) -> Array:
        return jax.lax.dynamic_update_slice_in_dim(target, part, first, axis % part.ndim)


JAX = JaxRuntime()
