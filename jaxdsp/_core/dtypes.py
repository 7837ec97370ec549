"""What counts as an array, and the type rule."""

import functools
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any, ParamSpec, TypeAlias, TypeVar

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.recording import Recorded, recorded_whole

Array: TypeAlias = jax.Array | np.ndarray
_Numbers: TypeAlias = Array | np.generic | complex | Sequence[complex] | list[Any] | tuple[Any, ...]
# What a caller may pass for an array. `Sequence[Any]` would let a file's name through.
ArrayLike: TypeAlias = _Numbers | Sequence[_Numbers]
# A number of steps, or an array of them.
Count = TypeVar("Count", int, Array)
P = ParamSpec("P")
T = TypeVar("T")
_NUMPY_OR_NUMBER = frozenset({np.ndarray, np.int32, int, float})


def as_array(name: str, value: Any) -> Array:
    """Returns `value` as an array of numbers, NumPy's unless it already belongs to JAX.

    The masked values of a `numpy.ma` array become NaN.
    """
    masked = False
    if type(value) not in _NUMPY_OR_NUMBER:
        if isinstance(value, jax.Array | Recorded):
            return value  # type: ignore[return-value]
        listed = isinstance(value, list | tuple)
        if listed and is_traced(value):
            return jnp.asarray(value)
        masked = any(isinstance(v, np.ma.MaskedArray) for v in (value if listed else [value]))
    try:
        array = np.ma.asarray(value) if masked else np.asarray(value)
    except ValueError:
        raise ValueError(
            f"{name} must be rectangular, got a ragged {type(value).__name__}; "
            "for clips of different lengths use pad_to_bucket or bucketed"
        ) from None
    if array.dtype.kind not in "biufc" and not jnp.issubdtype(array.dtype, jnp.number):
        raise TypeError(f"{name} must be an array of numbers, got {value!r:.80}")
    if not masked:
        return array
    if not np.ma.is_masked(array):
        return np.asarray(array)
    return np.ma.filled(array.astype(np.promote_types(array.dtype, np.float32)), np.nan)


def working_dtype(dtype: np.dtype, keep_double: bool = False) -> np.dtype:
    """The type rule: double precision stays if asked or if x64 is on; all else becomes single."""
    double = dtype.char in "dgDG" and (
        keep_double or jax.dtypes.canonicalize_dtype(np.float64) == np.float64
    )
    if dtype.kind == "c":
        return np.dtype(np.complex128 if double else np.complex64)
    return np.dtype(np.float64 if double else np.float32)


def complex_dtype(dtype: np.dtype) -> np.dtype:
    """The complex type of the same precision."""
    return np.promote_types(dtype, np.complex64)


@functools.cache
def real_dtype(dtype: np.dtype) -> np.dtype:
    """The real type of the same precision."""
    return np.finfo(dtype).dtype


def cast(array: Array, dtype: np.dtype) -> Array:
    """Converts `array`, at no cost if it has that type. Without x64, a JAX array stays single."""
    if array.dtype == dtype:
        return array
    is_numpy = isinstance(array, np.ndarray | np.generic)
    return array.astype(dtype if is_numpy else jax.dtypes.canonicalize_dtype(dtype))


def dtype_of_same_kind(array: Array, precision: np.dtype) -> np.dtype:
    """The type of that precision which is complex if `array` is, and otherwise real."""
    return complex_dtype(precision) if is_complex(array) else real_dtype(precision)


def in_precision_of(array: Array, dtype: np.dtype) -> Array:
    """`array` in the precision of `dtype`. A real array stays real, and a complex one complex."""
    return cast(array, dtype_of_same_kind(array, dtype))


def to_double(array: Array) -> Array:
    """`array` in double precision."""
    return in_precision_of(array, np.dtype(np.float64))


def is_complex(*values: Any) -> bool:
    """Whether any of these arrays or `Track`s is complex. None is skipped."""
    return any(value is not None and value.dtype.kind == "c" for value in values)


def is_traced(*values: Any) -> bool:
    """Whether any of the values holds a tracer."""
    if _NUMPY_OR_NUMBER.issuperset(map(type, values)):
        return False
    return any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree_util.tree_leaves(values))


def namespace(*values: Any) -> ModuleType:
    """NumPy, which keeps double precision, unless one of the values belongs to JAX."""
    if _NUMPY_OR_NUMBER.issuperset(map(type, values)):
        return np
    leaves = jax.tree_util.tree_leaves(values)
    return jnp if any(isinstance(leaf, jax.Array) for leaf in leaves) else np


@recorded_whole
def complex_of(real: Array, imag: Array) -> Array:
    """A complex array from its two parts, which have one shape and type."""
    if namespace(real, imag) is jnp:
        return jax.lax.complex(real, imag)
    z = np.empty(real.shape, complex_dtype(real.dtype))
    z.real, z.imag = real, imag
    return z


def _is_standard(config: Any) -> bool:
    modes = config.jax_numpy_rank_promotion, config.jax_numpy_dtype_promotion
    return modes == ("allow", "standard")


def standard_promotion(fn: Callable[P, T]) -> Callable[P, T]:
    """Has JAX broadcast and promote as NumPy does, on this thread, while `fn` is traced.

    Our code also runs on NumPy and relies on its rules, even if the caller has set strict modes.
    """

    @functools.wraps(fn)
    def promoting(*args: P.args, **kwargs: P.kwargs) -> T:
        if _is_standard(jax.config):
            return fn(*args, **kwargs)
        with jax.numpy_rank_promotion("allow"), jax.numpy_dtype_promotion("standard"):
            return fn(*args, **kwargs)

    return promoting
