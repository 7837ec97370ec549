"""NumPy arrays that can pass to JAX and to the C++ without a copy."""

import ctypes
import math
from typing import Any

import jax
import numpy as np

from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, as_array
from jaxdsp._core.recording import recorded_whole

# JAX uses a NumPy array in place only if it starts on such a boundary. It may copy a small one.
_ALIGNMENT, _SMALL_BYTES = 64, 2**14


def aligned_empty(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """An uninitialised array that JAX can take without a copy."""
    if (size := math.prod(shape) * dtype.itemsize) < _SMALL_BYTES:
        return np.empty(shape, dtype)
    if size > checks.MAX_RESULT_VALUES:
        checks.result_shape(shape)
    memory = np.empty(size + _ALIGNMENT, np.uint8)
    return np.ndarray(shape, dtype, memory, -_address(memory) % _ALIGNMENT)


@recorded_whole
def aligned_copy(array: Array, dtype: np.dtype | None = None) -> np.ndarray:
    """A contiguous copy, which JAX can take without copying it again."""
    copy = aligned_empty(array.shape, array.dtype if dtype is None else dtype)
    copy[...] = array
    return copy


def copy_numpy_arrays(tree: Any) -> Any:
    """A pytree with copies of its NumPy arrays, for JAX.

    A compiled program runs asynchronously and reads NumPy arrays in place, so without the copy it
    could see values that the caller wrote after the call had returned.
    """
    if isinstance(tree, np.ndarray):
        return aligned_copy(as_array("each array", tree))
    return jax.tree.map(lambda v: copy_numpy_arrays(v) if isinstance(v, np.ndarray) else v, tree)


def _address(array: np.ndarray) -> int:
    """Where an array starts. `from_buffer` is thrice as quick as `array.ctypes`."""
    return ctypes.addressof(ctypes.c_char.from_buffer(array))  # type: ignore[arg-type]
