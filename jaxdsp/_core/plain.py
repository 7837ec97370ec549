"""When a call needs no compiler, and how its arrays leave JAX and come back.

A *plain* call is made on the CPU's native path, outside any transformation, on concrete arrays
that lie on one device. It runs as `jaxdsp.host` does.
"""

import ctypes
import functools
import math
import os
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.extend.backend import get_default_device
from jax.extend.core import find_top_trace
from jax.extend.core.primitives import device_put_p
from jax.tree_util import tree_unflatten

from jaxdsp._core import checks
from jaxdsp._core.compilation import backend_key, check_cuda_is_usable
from jaxdsp._core.dtypes import Array, as_array, cast
from jaxdsp._core.runtime import Runtime
from jaxdsp._core.threads import usable_cores

# JAX uses a host array in place only if it starts on such a boundary. A small one it may copy.
_ALIGNMENT, _SMALL = 64, 2**14
_MOST_THREADS = 256
_NOT_JAX = frozenset({np.ndarray, float, int, bool})
_CONFIG: Any = jax.config

with jax.core.eval_context():
    _NO_TRANSFORMATION = find_top_trace(())


class Viewed(NamedTuple):
    """A pytree with NumPy views for its JAX arrays, and the device that any is committed to."""

    tree: Any
    leaves: list[Any]
    sharding: jax.sharding.Sharding | None

    def placed(self, result: Any) -> Any:
        """Puts NumPy arrays, which nothing else may hold, where a program would have left them."""
        if type(result) is not np.ndarray:
            return jax.tree_util.tree_map(lambda y: self.placed(np.asarray(y)), result)
        if transfers_are_guarded():
            with jax.transfer_guard_host_to_device("allow"):
                return self.placed(result)
        # Either takes half the time of `jax.device_put`, which is more than a short kernel does.
        if self.sharding is None:
            return device_put_p.impl(result, **_default_placement())[0]
        return jax.make_array_from_callback(result.shape, self.sharding, lambda _: result)


def transfers_are_guarded() -> bool:
    """Whether `jax.transfer_guard` objects to NumPy arrays that JAX meets."""
    return _CONFIG.jax_transfer_guard_host_to_device not in (None, "allow")


@functools.cache
def _default_placement() -> dict[str, Any]:
    return jax.make_jaxpr(jax.device_put)(np.zeros((), np.float32)).eqns[-1].params


def is_outside_transformations() -> bool:
    """Whether the caller is under no `jit`, `grad`, `vmap` or the like."""
    return find_top_trace(()) is _NO_TRANSFORMATION


def is_being_compiled() -> bool:
    """Whether the caller is under `jit`, `scan` or the like, where even constants are traced."""
    with jax.transfer_guard_host_to_device("allow"):
        return isinstance(jax.lax.neg(np.int32(0)), jax.core.Tracer)


def viewed(tree: Any) -> Viewed | None:
    """The arguments of a plain call, or None if JAX must make the call. Keys stay as they are."""
    if (
        not is_outside_transformations()
        or (backend := backend_key()) not in (None, b"", b"native", b"cuda")
        or not jax.sharding.get_abstract_mesh().empty
        # These checks are made by JAX, on what its programs return.
        or _CONFIG.jax_debug_nans
        or _CONFIG.jax_debug_infs
    ):
        return None
    if backend == b"cuda":
        check_cuda_is_usable()
    leaves, structure = jax.tree_util.tree_flatten(tree)
    places = [
        i for i, v in enumerate(leaves) if type(v) not in _NOT_JAX and isinstance(v, jax.Array)
    ]
    sharding = None
    for i in places:
        if not _is_on_one_cpu(array := leaves[i]):
            return None
        if array.committed:
            if sharding not in (None, array.sharding):
                return None
            sharding = array.sharding
    if sharding is None and get_default_device().platform != "cpu":
        return None
    for i in places:
        leaves[i] = np.asarray(leaves[i]) if isinstance(leaves[i].dtype, np.dtype) else leaves[i]
    return Viewed(tree_unflatten(structure, leaves) if places else tree, leaves, sharding)


def is_local(array: Any) -> bool:
    """Whether NumPy can read an array where it lies."""
    return not isinstance(array, jax.Array) or _is_on_one_cpu(array)


def _is_on_one_cpu(array: Any) -> bool:
    if isinstance(array, jax.core.Tracer):
        return False
    device, *others = (sharding := array.sharding).device_set
    return device.platform == "cpu" and not others and type(sharding) is not jax.NamedSharding


def converted(array: Array, dtype: np.dtype) -> Array:
    """`cast` for a caller's array, which JAX would compile for."""
    if array.dtype == dtype:
        return array
    with np.errstate(all="ignore"):
        found = viewed(array) if isinstance(array, jax.Array) else None
        return found.placed(cast(found.tree, dtype)) if found else cast(array, dtype)


@functools.cache
def on_all_cores() -> Runtime:
    """The host with a thread for each core, or as many as XLA is told to use. It starts no JAX."""
    asked = (os.environ.get(name, "") for name in ("PJRT_NPROC", "NPROC"))
    threads = next((int(value) for value in asked if value.isdecimal()), usable_cores())
    return Runtime(min(max(threads, 1), _MOST_THREADS))


@functools.cache
def runtime() -> Runtime:
    """The host with as many threads as XLA gives its pool. Asking XLA would compile a program."""
    return Runtime(min(max(on_all_cores().threads, jax.local_device_count("cpu")), _MOST_THREADS))


def aligned_empty(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """An uninitialised array that JAX can take without a copy."""
    if (size := math.prod(shape) * dtype.itemsize) < _SMALL:
        return np.empty(shape, dtype)
    if size > checks.MAX_RESULT_VALUES:
        checks.result_shape(shape)
    memory = np.empty(size + _ALIGNMENT, np.uint8)
    return np.ndarray(shape, dtype, memory, -address(memory) % _ALIGNMENT)


def copied(array: Array, dtype: np.dtype | None = None) -> np.ndarray:
    """A contiguous copy that JAX can take in turn."""
    copy = aligned_empty(array.shape, array.dtype if dtype is None else dtype)
    copy[...] = array
    return copy


def detached(tree: Any) -> Any:
    """A pytree with copies of its NumPy arrays, for JAX.

    A program reads those in place after the call has returned, when the caller may refill them.
    """
    if isinstance(tree, np.ndarray):
        return copied(as_array("each array", tree))
    return jax.tree.map(lambda v: detached(v) if isinstance(v, np.ndarray) else v, tree)


def address(array: np.ndarray) -> int:
    """Where a contiguous array starts. The first way is thrice as quick, where it is allowed."""
    if array.flags.writeable and array.size:
        return ctypes.addressof(ctypes.c_char.from_buffer(array))  # type: ignore[arg-type]
    return array.ctypes.data
