"""Moves an axis of a caller's array without compiling, and faster than NumPy copies a view."""

import math
from typing import Any

import jax.numpy as jnp
import numpy as np

from jaxdsp._core import plain
from jaxdsp._core.dtypes import Array, namespace
from jaxdsp._core.runtime import Runtime
from jaxdsp._kernels.host_call import call_on_host
from jaxdsp._kernels.library import NativeCall

_FEWEST = 4096


def moved(array: Array, source: int, destination: int, runtime: Runtime) -> Any:
    """`moveaxis`, for axes that are not negative. On the host, time moves back as a view."""
    if source == destination:
        return array
    if runtime.threads:
        array = np.asarray(array)
        view = np.moveaxis(array, source, destination)
        return view if destination < source else _contiguous(array, source, destination, runtime)
    if not (found := plain.viewed(array)):
        return namespace(array).moveaxis(array, source, destination)
    result = _contiguous(found.tree, source, destination, plain.runtime())
    return result if isinstance(array, np.ndarray) else found.placed(result)


def relaid(array: Array, source: int, destination: int, runtime: Runtime) -> Array:
    """`moveaxis` within a body, for a result that a kernel will read."""
    if not runtime.threads:
        return jnp.moveaxis(array, source, destination)
    return _contiguous(np.asarray(array), source % array.ndim, destination % array.ndim, runtime)


def swapped(array: Array, runtime: Runtime) -> Array:
    """`relaid`, for the last two axes."""
    return relaid(array, -1, -2, runtime)


def _contiguous(x: np.ndarray, source: int, destination: int, runtime: Runtime) -> np.ndarray:
    view, (first, last) = np.moveaxis(x, source, destination), sorted((source, destination))
    if view.flags.c_contiguous:
        return view
    if last < x.ndim - 1 or x.size < _FEWEST or x.itemsize not in (4, 8):
        return plain.copied(view)
    split = first + 1 if source < destination else last
    batch, rows, columns = (
        math.prod(s) for s in (x.shape[:first], x.shape[first:split], x.shape[split:])
    )
    words = np.ascontiguousarray(x).reshape(batch, rows, columns).view(f"f{x.itemsize}")
    wanted = (batch, columns, rows), words.dtype
    (y,) = call_on_host(NativeCall("swap_axes", {}), [words], [wanted], runtime.threads)
    return np.asarray(y).view(x.dtype).reshape(view.shape)
