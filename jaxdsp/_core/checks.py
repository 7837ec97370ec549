"""Argument checks. Each error names the argument, its value and what is allowed."""

import functools
import math
import numbers
import sys
import warnings
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, TypeVar

import jax
import numpy as np

T = TypeVar("T")

# Lengths are int32, with room left for padding. This is over eleven hours at 48 kHz.
MAX_SAMPLES = 2_000_000_000
MAX_RESULT_VALUES = 2**36

_PACKAGE = str(Path(__file__).parents[1] / "_")[:-1]


def _scalar(value: Any) -> Any:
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
        value = _scalar(value)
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
        value = _scalar(value)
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


def interval(
    name: str, value: Any, least: float = -math.inf, most: float = math.inf
) -> tuple[float, float]:
    """Returns `(low, high)` within [least, most]. One number stands for both ends."""
    ends = value if isinstance(value, tuple | list) else (value, value)
    checked = [number(name, end, least, most) for end in ends]
    if len(checked) != 2 or checked[0] > checked[1]:
        raise ValueError(f"{name} must be one number or (low, high), got {value!r}")
    return checked[0], checked[1]


def flag(name: str, value: Any) -> bool:
    """Returns `value` as a bool, refusing truthy strangers such as "false"."""
    if isinstance(value, int | np.bool_) and value in (0, 1):
        return bool(value)
    raise TypeError(f"{name} must be True or False, got {_describe(value)}")


def choice(name: str, value: T, allowed: Collection[Any]) -> T:
    """Returns `value` if it is one of `allowed`."""
    if (value is None or isinstance(value, str | int)) and value in allowed:
        return value
    raise ValueError(f"{name} must be one of {', '.join(map(repr, allowed))}, got {value!r}")


def broadcast(**shapes: tuple[int, ...]) -> tuple[int, ...]:
    """Returns the broadcast of the named arguments' leading axes."""
    try:
        return np.broadcast_shapes(*shapes.values())
    except ValueError:
        listed = " and ".join(f"{name} {shape}" for name, shape in shapes.items())
        raise ValueError(f"the leading axes of {listed} must broadcast together") from None


def result_shape(shape: tuple[int, ...]) -> tuple[int, ...]:
    """Returns `shape` unless an array of it would be absurdly large."""
    if math.prod(shape) > MAX_RESULT_VALUES:
        raise ValueError(f"a result may hold {MAX_RESULT_VALUES} values at most, got {shape}")
    return shape


def cached(build: Callable[..., T]) -> Callable[..., T]:
    """Caches a function that checks its own arguments, and lets it explain unhashable ones."""
    remembered = functools.lru_cache(maxsize=64, typed=True)(build)

    @functools.wraps(build)
    def get(*args: Any, **kwargs: Any) -> T:
        try:
            hash((args, *kwargs.values()))
        except TypeError:
            return build(*args, **kwargs)
        return remembered(*args, **kwargs)

    return get


def warn(message: str) -> None:
    """Warns at the first caller outside jaxdsp."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, stacklevel=level)
