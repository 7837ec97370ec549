"""Argument checks. Each error names the argument, its value and what is allowed."""

import functools
import inspect
import math
import numbers
import sys
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import jax
import numpy as np

from jaxdsp._core.dtypes import Array, as_array, cast, working_dtype
from jaxdsp._core.shapes import nominal_size

P = ParamSpec("P")
T = TypeVar("T")

# Lengths are int32, with a margin for padding. This is over eleven hours at 48 kHz.
MAX_SAMPLES = 2_000_000_000
MAX_RESULT_VALUES = 2**36

_PLAIN = {type(None), bool, int, float, str, np.dtypes.Float32DType, np.dtypes.Float64DType}
_PACKAGE = str(Path(__file__).parents[1] / "_")[:-1]
_warnings = 0


def _as_python_scalar(value: Any) -> Any:
    if isinstance(value, np.ndarray | jax.Array) and not isinstance(value, jax.core.Tracer):
        return value.item() if value.ndim == 0 else value
    return value


def _describe(value: Any) -> str:
    if isinstance(value, jax.core.Tracer):
        return "a traced value; close over it or mark it static in jax.jit"
    return repr(value)


def integer(name: str, value: Any, least: int = 1, most: int = MAX_SAMPLES) -> int:
    """Returns `value` as an int in [least, most]. A whole float such as 16e3 is accepted."""
    if type(value) is not int:
        value = _as_python_scalar(value)
        if isinstance(value, bool) or not isinstance(value, numbers.Real):
            raise TypeError(f"{name} must be an integer, got {_describe(value)}")
        if not float(value).is_integer():
            raise ValueError(f"{name} must be an integer, got {value}")
    if not least <= value <= most:
        raise ValueError(f"{name} must be from {least} to {most}, got {value}")
    return int(value)


def number(name: str, value: Any, least: float = -math.inf, most: float = math.inf) -> float:
    """Returns `value` as a finite float in [least, most]."""
    if type(value) not in (int, float):
        value = _as_python_scalar(value)
        if isinstance(value, bool) or not isinstance(value, numbers.Real):
            raise TypeError(f"{name} must be a number, got {_describe(value)}")
    if not math.isfinite(value):
        raise ValueError(f"{name} must be finite, got {value}")
    if not least <= value <= most:
        allowed = f"at least {least}" if most == math.inf else f"from {least} to {most}"
        raise ValueError(f"{name} must be {allowed}, got {value}")
    return float(value)


def positive(name: str, value: Any) -> float:
    """Returns `value` as a finite float above zero."""
    checked = number(name, value)
    if checked <= 0:
        raise ValueError(f"{name} must be above 0, got {value}")
    return checked


def rate(name: str, value: Any) -> Any:
    """Returns `value` as a number above zero, which is an int if it is whole."""
    checked = number(name, positive(name, value), 0, MAX_SAMPLES)
    return int(checked) if checked.is_integer() else checked


def exponent(name: str, value: Any) -> float:
    """Returns `value` as a float above zero, which may be infinite."""
    return math.inf if value == math.inf else positive(name, value)


def interval(
    name: str, value: Any, least: float = -math.inf, most: float = math.inf
) -> tuple[float, float]:
    """Returns `(low, high)` within [least, most]. One number stands for both ends."""
    ends = value if isinstance(value, tuple | list) else (value, value)
    checked = [number(name, end, least, most) for end in ends]
    if len(checked) != 2 or checked[0] > checked[1]:
        raise ValueError(f"{name} must be one number or (low, high), got {value!r}")
    return checked[0], checked[1]


def flag(name: str, value: Any, others: str = "") -> bool:
    """Returns `value` as a bool, refusing truthy strangers such as "false"."""
    if isinstance(value, int | np.bool_) and value in (0, 1):
        return bool(value)
    raise TypeError(f"{name} must be True or False{others}, got {_describe(value)}")


def shard(value: Any) -> tuple[int, int]:
    """An index and a count."""
    if not isinstance(value, tuple | list) or len(value) != 2:
        raise TypeError(f"shard must be (index, count), got {value!r}")
    count = integer("the count in shard", value[1], 1, 2**20)
    return integer("the index in shard", value[0], 0, count - 1), count


def choice(name: str, value: T, allowed: Any) -> T:
    """Returns `value` if it is one of `allowed`, a collection or a `Literal`."""
    allowed = getattr(allowed, "__args__", allowed)
    if (value is None or isinstance(value, str | int)) and value in allowed:
        return value
    raise ValueError(f"{name} must be one of {', '.join(map(repr, allowed))}, got {value!r}")


def coefficients(name: str, value: Any, complex_ok: bool = False) -> Array:
    """Returns coefficients: a copy as finite NumPy doubles if concrete, or an inexact tracer."""
    if type(value) is float and math.isfinite(value):
        return np.array(value)
    array = as_array(name, value)
    if array.dtype.kind == "c" and not complex_ok:
        raise TypeError(f"{name} must be real, got dtype {array.dtype}")
    if isinstance(array, jax.core.Tracer):
        return cast(array, working_dtype(array.dtype))
    array = np.array(array, np.complex128 if array.dtype.kind == "c" else np.float64)
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite, got {array[~np.isfinite(array)][0]}")
    return array


def bounded(name: str, value: Any, above: float, below: float = np.inf) -> Array:
    """Returns coefficients that, where concrete, lie strictly between two bounds."""
    array = coefficients(name, value)
    if isinstance(array, np.ndarray) and (outside := (array <= above) | (array >= below)).any():
        allowed = f"above {above:g}" + (f" and below {below:g}" if below < np.inf else "")
        raise ValueError(f"{name} must be {allowed}, got {array[outside][0]:g}")
    return array


def within(name: str, value: Any, least: float, most: float = np.inf) -> Array:
    """Returns coefficients that, where concrete, lie in [least, most]."""
    array = coefficients(name, value)
    if isinstance(array, np.ndarray) and array.size:
        for extreme in (array.min(), array.max()) if array.size > 1 else [array.item()]:
            number(name, extreme, least, most)
    return array


def broadcast(**shapes: tuple[int, ...]) -> tuple[int, ...]:
    """Returns the broadcast of the named arguments' leading axes."""
    if not any(shapes.values()):
        return ()
    try:
        return jax.lax.broadcast_shapes(*shapes.values())
    except (TypeError, ValueError):
        listed = " and ".join(f"{name} {shape}" for name, shape in shapes.items())
        raise ValueError(f"the leading axes of {listed} must broadcast together") from None


def fits(name: str, shape: tuple[int, ...], target: tuple[int, ...]) -> None:
    """Raises unless an argument's shape broadcasts to `target`."""
    sizes = zip(shape[::-1], target[::-1], strict=False)
    if len(shape) > len(target) or any(size not in (1, full) for size, full in sizes):
        raise ValueError(f"{name} must broadcast to shape {target}, got {shape}")


def result_shape(shape: tuple[int, ...]) -> tuple[int, ...]:
    """Returns `shape` unless an array of it would be absurdly large."""
    if nominal_size(shape) > MAX_RESULT_VALUES:
        raise ValueError(f"a result may hold {MAX_RESULT_VALUES} values at most, got {shape}")
    return shape


@functools.cache
def defaults(public: Callable[..., object]) -> Mapping[str, Any]:
    """The default of each optional argument. A public function's signature is their one home."""
    listed = inspect.signature(public).parameters.values()
    return {p.name: p.default for p in listed if p.default is not p.empty}


def options(public: Callable[..., object], given: Mapping[str, Any]) -> dict[str, Any]:
    """Completes the keyword-only arguments that one function takes on behalf of another."""
    allowed = inspect.unwrap(public).__kwdefaults__ or {}
    if unknown := given.keys() - allowed.keys():
        raise TypeError(f"there is no argument {min(unknown)!r}; others are {', '.join(allowed)}")
    return {**allowed, **given}


def cached(build: Callable[P, T]) -> Callable[P, T]:
    """Remembers what is built from plain numbers and names; arrays and functions may change."""
    remembered: Callable[..., T] = functools.lru_cache(maxsize=256, typed=True)(build)

    @functools.wraps(build)
    def get(*args: P.args, **kwargs: P.kwargs) -> T:
        plain = _PLAIN.issuperset(map(type, (*args, *kwargs.values()) if kwargs else args))
        return (remembered if plain else build)(*args, **kwargs)

    return get


def warnings_given() -> int:
    """How often `warn` has been called."""
    return _warnings


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warns at the first caller outside jaxdsp."""
    global _warnings
    _warnings += 1
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)
