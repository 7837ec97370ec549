"""The operation, for which `jnp.moveaxis` is the definition."""

from typing import Any

import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array, namespace
from jaxdsp._core.recording import to_numpy
from jaxdsp._ops.swap_axes import cpu
from jaxdsp._runtime import NumpyRuntime, Operation, Runtime, plain


def move_axis(array: Array, source: int, destination: int, runtime: Runtime) -> Array:
    """`moveaxis` within a body. NumPy's result is contiguous, ready for a kernel to read."""
    return _OPERATION(array, source % array.ndim, destination % array.ndim, runtime=runtime)


def swap_last_axes(array: Array, runtime: Runtime) -> Array:
    """`move_axis`, for the last two axes."""
    return move_axis(array, -1, -2, runtime)


def move_callers_axis(array: Array, source: int, destination: int, runtime: Runtime) -> Any:
    """`moveaxis` outside a body, without compiling, for axes that are not negative."""
    return array if source == destination else _OUTSIDE(array, source, destination, runtime=runtime)


def _move_jax_argument(array: Array, source: int, destination: int) -> Any:
    if not (views := plain.numpy_views(array)):
        return namespace(array).moveaxis(array, source, destination)
    result = cpu.move_by_copy(views.tree, source, destination, plain.runtime_like_xla())
    return result if isinstance(array, np.ndarray) else views.to_device(result)


def _move_numpy_argument(array: Array, source: int, destination: int, runtime: NumpyRuntime) -> Any:
    if destination < source:  # A result's time goes back to its place as a view, as in scipy.
        return np.moveaxis(to_numpy(array), source, destination)
    return cpu.move_by_copy(array, source, destination, runtime)


_OPERATION = Operation(on_jax=jnp.moveaxis, on_numpy=cpu.move_by_copy)
_OUTSIDE = Operation(on_jax=_move_jax_argument, on_numpy=_move_numpy_argument)
