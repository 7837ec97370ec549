"""The type rule, for signals and for coefficients."""

from types import ModuleType
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.runtime import host_threads

# A NumPy or a JAX array. Code that serves both cannot be typed more tightly.
Array = Any


def as_array(name: str, value: Any) -> Array:
    """Returns `value` as an array of numbers, on the host unless it already belongs to JAX."""
    if isinstance(value, jax.Array) and not host_threads.get():
        return value
    if isinstance(value, list | tuple) and is_traced(value):
        return jnp.asarray(value)
    try:
        array = np.asarray(value)
    except ValueError:
        raise ValueError(
            f"{name} must be rectangular, got a ragged {type(value).__name__}; "
            "for clips of different lengths use pad_to_bucket or bucketed"
        ) from None
    if array.dtype.kind not in "biufc" and not jnp.issubdtype(array.dtype, jnp.number):
        raise TypeError(f"{name} must be an array of numbers, got {value!r:.80}")
    return array


def working_dtype(dtype: np.dtype) -> np.dtype:
    """Double precision stays double on the host, or when JAX allows it; all else becomes single."""
    double = dtype.char in "dgDG" and (
        host_threads.get() or jax.dtypes.canonicalize_dtype(np.float64) == np.float64
    )
    if dtype.kind == "c":
        return np.dtype(np.complex128 if double else np.complex64)
    return np.dtype(np.float64 if double else np.float32)


def complex_dtype(dtype: np.dtype) -> np.dtype:
    """The complex type of the same precision."""
    return np.promote_types(dtype, np.complex64)


def real_dtype(dtype: np.dtype) -> np.dtype:
    """The real type of the same precision."""
    return np.finfo(dtype).dtype


def cast(array: Array, dtype: np.dtype) -> Array:
    """Converts `array`, at no cost if it has that type."""
    return array if array.dtype == dtype else array.astype(dtype)


def is_traced(*values: Any) -> bool:
    """Whether any of the values holds a tracer."""
    return any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(values))


def namespace(*values: Any) -> ModuleType:
    """NumPy if all the values are known, so that they keep double precision; else jax.numpy."""
    return jnp if is_traced(*values) else np


def coefficients(name: str, value: Any) -> Array:
    """Returns real coefficients: finite NumPy float64 if known, and a float tracer if not."""
    array = as_array(name, value)
    if array.dtype.kind == "c":
        raise TypeError(f"{name} must be real, got dtype {array.dtype}")
    if isinstance(array, jax.core.Tracer):
        return cast(array, working_dtype(array.dtype))
    array = np.asarray(array, np.float64)
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite, got {array[~np.isfinite(array)][0]}")
    return array


def bounded(name: str, value: Any, above: float, below: float = np.inf) -> Array:
    """Returns coefficients that, where known, lie strictly between two bounds."""
    array = coefficients(name, value)
    if isinstance(array, np.ndarray) and (outside := (array <= above) | (array >= below)).any():
        allowed = f"above {above:g}" + (f" and below {below:g}" if below < np.inf else "")
        raise ValueError(f"{name} must be {allowed}, got {array[outside][0]:g}")
    return array
