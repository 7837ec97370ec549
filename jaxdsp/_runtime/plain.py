"""When a call needs no compiler, and how its arrays leave JAX and come back.

A *plain call* is made outside any transformation, on concrete arrays that lie on one CPU device.
Its body runs on NumPy, with views of those arrays.
"""

import functools
import os
from collections.abc import Hashable
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.extend.backend import get_default_device
from jax.extend.core import get_opaque_trace_state
from jax.tree_util import tree_unflatten

from jaxdsp._core.dtypes import Array, cast
from jaxdsp._core.recording import call_or_record, to_numpy
from jaxdsp._core.threads import usable_cores
from jaxdsp._runtime import jax_compat
from jaxdsp._runtime.compilation import backend_key, check_cuda_is_usable
from jaxdsp._runtime.fork import forked_after_jax
from jaxdsp._runtime.numpy_runtime import NumpyRuntime

_MOST_THREADS = 256
_NOT_JAX = frozenset({np.ndarray, float, int, bool})
_CONFIG: Any = jax.config

with jax.core.eval_context():
    _NO_TRANSFORMATION = get_opaque_trace_state()


class NumpyViews(NamedTuple):
    """A pytree with NumPy views for its JAX arrays; its leaves; and any committed device."""

    tree: Any
    leaves: list[Any]
    sharding: jax.sharding.Sharding | None

    def to_device(self, result: Any) -> Any:
        """Hands NumPy results to JAX, without a copy, on the device that `jit` would have used."""
        if not isinstance(result, np.ndarray):
            return jax.tree_util.tree_map(lambda y: self.to_device(to_numpy(y)), result)
        if transfers_are_guarded():
            with jax.transfer_guard_host_to_device("allow"):
                return self.to_device(result)
        if self.sharding is None:
            return call_or_record(jax_compat.put_on_default_device, result)
        # This takes half the time of `jax.device_put`.
        return jax.make_array_from_callback(result.shape, self.sharding, lambda _: result)


def transfers_are_guarded() -> bool:
    """Whether `jax.transfer_guard` objects to NumPy arrays that JAX meets."""
    return _CONFIG.jax_transfer_guard_host_to_device not in (None, "allow")


def is_outside_transformations() -> bool:
    """Whether the caller is under no `jit`, `grad`, `vmap` or the like."""
    return get_opaque_trace_state() == _NO_TRANSFORMATION


def _jax_allows_plain_calls() -> bool:
    return (
        is_outside_transformations()
        and backend_key() in (None, b"", b"native", b"cuda")
        and jax.sharding.get_abstract_mesh().empty
        # JAX looks for NaN and infinity only in what its own programs return.
        and not (_CONFIG.jax_debug_nans or _CONFIG.jax_debug_infs)
    )


def settings_of_plain_calls() -> Hashable:
    """JAX's settings that a plain call on NumPy arrays depends on, or None if there can be none."""
    if forked_after_jax() or not _jax_allows_plain_calls() or transfers_are_guarded():
        return None
    return _CONFIG.jax_enable_x64, _CONFIG.jax_default_device, backend_key()


def numpy_views(tree: Any) -> NumpyViews | None:
    """The arguments of a plain call, or None if JAX must make the call. Keys stay as they are."""
    if not _jax_allows_plain_calls():
        return None
    if backend_key() == b"cuda":
        check_cuda_is_usable()
    leaves, structure = jax.tree_util.tree_flatten(tree)
    sharding, replaced = None, False
    for i, array in enumerate(leaves):
        if type(array) in _NOT_JAX or not isinstance(array, jax.Array):
            continue
        if not _is_on_one_cpu(array):
            return None
        if array.committed:
            if sharding not in (None, array.sharding):
                return None
            sharding = array.sharding
        if isinstance(array.dtype, np.dtype):
            leaves[i], replaced = np.asarray(array), True
    if sharding is None and get_default_device().platform != "cpu":
        return None
    return NumpyViews(tree_unflatten(structure, leaves) if replaced else tree, leaves, sharding)


def is_local(array: Any) -> bool:
    """Whether NumPy can read an array where it lies."""
    return not isinstance(array, jax.Array) or _is_on_one_cpu(array)


def is_like_numpy(array: Any) -> bool:
    """Whether a JAX array is of numbers that NumPy can read, and commits a result to no device."""
    return _is_on_one_cpu(array) and not array.committed and isinstance(array.dtype, np.dtype)


def _is_on_one_cpu(array: Any) -> bool:
    return not isinstance(array, jax.core.Tracer) and _is_one_cpu(array.sharding)


@functools.lru_cache
def _is_one_cpu(sharding: Any) -> bool:
    device, *others = sharding.device_set
    return device.platform == "cpu" and not others and type(sharding) is not jax.NamedSharding


def cast_argument(array: Array, dtype: np.dtype) -> Array:
    """`cast` for a caller's array. In a plain call NumPy does it, since JAX would compile."""
    if array.dtype == dtype:
        return array
    with np.errstate(all="ignore"):
        found = numpy_views(array) if isinstance(array, jax.Array) else None
        return found.to_device(cast(found.tree, dtype)) if found else cast(array, dtype)


@functools.cache
def runtime_on_all_cores() -> NumpyRuntime:
    """NumPy with a thread for each core, or as many as XLA is told to use. It starts no JAX."""
    asked = (os.environ.get(name, "") for name in ("PJRT_NPROC", "NPROC"))
    threads = next((int(value) for value in asked if value.isdecimal()), usable_cores())
    return NumpyRuntime(min(max(threads, 1), _MOST_THREADS))


@functools.cache
def runtime_like_xla() -> NumpyRuntime:
    """NumPy with as many threads as XLA gives its pool. Asking XLA would compile a program."""
    return NumpyRuntime(
        min(max(runtime_on_all_cores().threads, jax.local_device_count("cpu")), _MOST_THREADS)
    )
