"""When a call needs no compiler, and how its arrays leave JAX and come back.

A *plain* call is made on the CPU's native path, outside any transformation, on concrete arrays
that lie on one device. It runs as `jaxdsp.host` does.
"""

import functools
import math
import os
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.extend.backend import get_default_device
from jax.extend.core import find_top_trace

from jaxdsp._core.compilation import backend_key
from jaxdsp._core.dtypes import Array, cast
from jaxdsp._core.runtime import Runtime

# JAX uses a host array in place only if it starts on such a boundary. A small one it may copy.
_ALIGNMENT, _SMALL = 64, 2**14
_MOST_THREADS = 256
_NOT_JAX = frozenset({np.ndarray, float, int, bool})

with jax.core.eval_context():
    _NO_TRANSFORMATION = find_top_trace(())


class Viewed(NamedTuple):
    """A pytree with NumPy views for its JAX arrays, and the device that any is committed to."""

    tree: Any
    sharding: jax.sharding.Sharding | None

    def placed(self, result: Any) -> Any:
        """Puts NumPy arrays, which nothing else may hold, where a program would have left them."""
        with jax.transfer_guard_host_to_device("allow"):
            return jax.device_put(result, self.sharding)


def viewed(tree: Any) -> Viewed | None:
    """The arguments of a plain call, or None if JAX must make the call. Keys stay as they are."""
    if (
        find_top_trace(()) is not _NO_TRANSFORMATION
        or backend_key() not in (None, b"", b"native")
        or not jax.sharding.get_abstract_mesh().empty
        # These checks are made by JAX, on what its programs return.
        or jax.config.jax_debug_nans  # type: ignore[attr-defined]
        or jax.config.jax_debug_infs  # type: ignore[attr-defined]
    ):
        return None
    leaves, structure = jax.tree_util.tree_flatten(tree)
    places, sharding = [i for i, leaf in enumerate(leaves) if _belongs_to_jax(leaf)], None
    for i in places:
        if not is_local(leaves[i]):
            return None
        if leaves[i].committed:
            if sharding not in (None, leaves[i].sharding):
                return None
            sharding = leaves[i].sharding
    if sharding is None and get_default_device().platform != "cpu":
        return None
    for i in places:
        leaves[i] = np.asarray(leaves[i]) if isinstance(leaves[i].dtype, np.dtype) else leaves[i]
    return Viewed(structure.unflatten(leaves) if places else tree, sharding)


def _belongs_to_jax(leaf: object) -> bool:
    return type(leaf) not in _NOT_JAX and isinstance(leaf, jax.Array)


def is_local(array: Any) -> bool:
    """Whether NumPy can read an array where it lies."""
    if not _belongs_to_jax(array):
        return True
    return not isinstance(array, jax.core.Tracer) and _is_one_cpu(array.sharding)


@functools.lru_cache(maxsize=256)
def _is_one_cpu(sharding: jax.sharding.Sharding) -> bool:
    platforms = [device.platform for device in sharding.device_set]
    return platforms == ["cpu"] and not isinstance(sharding, jax.sharding.NamedSharding)


def converted(array: Array, dtype: np.dtype) -> Array:
    """`cast` for a caller's array, which JAX would compile for."""
    if array.dtype == dtype:
        return array
    with np.errstate(all="ignore"):
        found = viewed(array) if _belongs_to_jax(array) else None
        return found.placed(cast(found.tree, dtype)) if found else cast(array, dtype)


@functools.cache
def runtime() -> Runtime:
    """The host with as many threads as XLA gives its pool. Asking XLA would compile a program."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    asked = (os.environ.get(name, "") for name in ("PJRT_NPROC", "NPROC"))
    threads = next((int(value) for value in asked if value.isdecimal()), cores or 1)
    return Runtime(min(max(threads, jax.local_device_count("cpu")), _MOST_THREADS))


def aligned_empty(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """An uninitialised array that JAX can take without a copy."""
    if (size := math.prod(shape) * dtype.itemsize) < _SMALL:
        return np.empty(shape, dtype)
    memory = np.empty(size + _ALIGNMENT, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % _ALIGNMENT)
