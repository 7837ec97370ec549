"""Records what a function does to its arguments, as steps for the elementwise kernel."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from jaxdsp._core.dtypes import complex_dtype, complex_of

# In the order of `Operation` in operation.h. From "add" on, they are NumPy's names.
_OPERATIONS = (
    *("input", "constant", "output", "add", "subtract", "multiply", "divide", "maximum"),
    *("minimum", "less", "less_equal", "equal", "not_equal", "where", "negative", "absolute"),
    *("floor", "sqrt", "exp", "expm1", "log", "log1p", "power", "tan"),
)
_DERIVED: dict[str, Callable[..., Any]] = {
    "abs": np.absolute,
    "bitwise_and": np.multiply,
    "bitwise_or": np.maximum,
    "ceil": lambda a: -np.floor(-a),
    "clip": lambda a, least, most: np.minimum(np.maximum(a, least), most),
    "greater": lambda a, b: np.less(b, a),
    "greater_equal": lambda a, b: np.less_equal(b, a),
    "invert": lambda a: 1 - a,
    "log2": lambda a: np.log(a) * (1 / np.log(2)),
    "log10": lambda a: np.log(a) * (1 / np.log(10)),
    "remainder": lambda a, b: a - np.floor(a / b) * b,
}
_POWERS: dict[float, Callable[..., Any]] = {0.5: np.sqrt, 1: lambda a: a, 2: lambda a: a * a}


class Formula(NamedTuple):
    """A formula as the C++ reads it. Its constants follow the arguments that are plain numbers."""

    steps: np.ndarray
    constants: list[float]
    results: list[np.dtype]
    single: bool  # Whether the function returns one value, and not a tuple.


@dataclasses.dataclass
class _Record:
    dtype: np.dtype
    numbers: int
    constants: list[float] = dataclasses.field(default_factory=list)
    # Each distinct step, and its position. Its arguments are positions too.
    steps: dict[tuple[Any, ...], int] = dataclasses.field(default_factory=dict)

    def step(self, *step: Any) -> "_Real":
        return _Real(self, self.steps.setdefault(step, len(self.steps)))

    def position(self, value: Any) -> int:
        if isinstance(value, _Real):
            return value.position
        if value not in self.constants:
            self.constants.append(float(value))
        return self.step("constant", self.numbers + self.constants.index(value), 0).position


class _Real(NDArrayOperatorsMixin):
    """Stands for an array in NumPy's elementwise functions. Booleans are stored as 1 and 0."""

    def __init__(self, record: _Record, position: int) -> None:
        self.record, self.position, self.dtype = record, position, record.dtype

    def astype(self, _: np.dtype) -> "_Real":
        return self

    def __array_ufunc__(self, ufunc: np.ufunc, _: str, *arguments: Any, **__: Any) -> Any:
        return self._record_call(ufunc.__name__, arguments)

    def __array_function__(self, fn: Any, _: Any, arguments: Sequence[Any], __: Any) -> Any:
        return self._record_call(fn.__name__, arguments)

    def _record_call(self, name: str, arguments: Sequence[Any]) -> Any:
        if name in _DERIVED:
            return _DERIVED[name](*arguments)
        if name == "power" and isinstance(arguments[1], int | float) and arguments[1] in _POWERS:
            return _POWERS[arguments[1]](arguments[0])
        if name not in _OPERATIONS:
            allowed = ", ".join(sorted([*_OPERATIONS[_OPERATIONS.index("add") :], *_DERIVED]))
            raise NotImplementedError(f"an Elementwise formula cannot use {name}; it has {allowed}")
        return self.record.step(name, *map(self.record.position, arguments))


class _Complex:
    """Stands for a complex array, which may only be subtracted, or scaled by a real one."""

    __array_ufunc__ = None

    def __init__(self, real: _Real, imag: _Real) -> None:
        self.real, self.imag, self.dtype = real, imag, complex_dtype(real.dtype)

    def __sub__(self, other: "_Complex") -> "_Complex":
        return _Complex(self.real - other.real, self.imag - other.imag)

    def __mul__(self, factor: _Real | float) -> "_Complex":
        return _Complex(self.real * factor, self.imag * factor)

    __rmul__ = __mul__


def complex_in_formula(real: Any, imag: Any) -> Any:
    """`complex_of` within a formula."""
    return _Complex(real, imag) if isinstance(real, _Real) else complex_of(real, imag)


def record_formula(fn: Callable[..., Any], kinds: str, dtype: np.dtype) -> Formula:
    """Traces `fn`. Each letter is an argument: a complex array "c", a number "n", or else real."""
    record, arguments = _Record(dtype, kinds.count("n")), list[Any]()
    for i, kind in enumerate(kinds):
        numbers = kinds.count("n", 0, i)
        if kind == "n":
            arguments.append(record.step("constant", numbers, 0))
        else:
            parts = [record.step("input", i - numbers, part) for part in range(1 + (kind == "c"))]
            arguments.append(_Complex(*parts) if kind == "c" else parts[0])
    returned = fn(*arguments)
    results = returned if isinstance(returned, tuple) else (returned,)
    parts_of = [(y.real, y.imag) if isinstance(y, _Complex) else (y,) for y in results]
    outputs = [("output", *map(record.position, parts)) for parts in parts_of]
    steps = _with_registers([*record.steps], outputs)
    return Formula(steps, record.constants, [y.dtype for y in results], results is not returned)


def _with_registers(steps: list[tuple[Any, ...]], outputs: list[tuple[Any, ...]]) -> np.ndarray:
    """Gives each value a register until its last use, so that few blocks are in the cache."""
    steps = steps + outputs
    reads = [() if step[0] in ("input", "constant") else step[1:] for step in steps]
    last_use = {source: i for i, sources in enumerate(reads) for source in sources}
    held: dict[int, int] = {}
    table = []
    for i, ((name, *given), sources) in enumerate(zip(steps, reads, strict=True)):
        arguments = [held[source] for source in sources] or given
        held = {value: register for value, register in held.items() if last_use.get(value, 0) > i}
        if name == "output":
            target = i - len(steps) + len(outputs)
        else:
            target = held[i] = min(set(range(len(held) + 1)) - set(held.values()))
        table.append([_OPERATIONS.index(name), target, *(arguments * 3)[:3]])
    return np.array(table, np.int32)
