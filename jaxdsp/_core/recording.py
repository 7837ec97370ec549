"""Records the array operations of one call on NumPy, so that later calls can run only those.

This is to NumPy what tracing is to JAX. A `Recorded` stands in for an argument. It computes as the
array would, and notes each operation on a `Tape`. Whatever does not depend on it, such as checking
options and designing a filter, leaves nothing but constants there.

A `Recorded` never gives its values away. Code that asks for them, to branch on one or to write them
into another array, raises `NotRecordable`. So a finished tape holds for all values of that shape.
"""

import functools
import operator
from collections.abc import Callable, Iterator
from typing import Any, NoReturn, TypeVar, cast

import jax
import numpy as np

F = TypeVar("F", bound=Callable[..., Any])

# A call with more operations than this spends its time in them, and not in planning them.
_MOST_LINES = 1000
# The shapes that these give follow from the shapes that they are given, unlike `np.nonzero`'s.
_FUNCTIONS = frozenset(
    {np.argsort, np.atleast_1d, np.broadcast_to, np.clip, np.concatenate, np.cumsum, np.diff}
    | {np.flip, np.full_like, np.max, np.min, np.moveaxis, np.nan_to_num, np.ones_like, np.pad}
    | {np.round, np.stack, np.sum, np.take_along_axis, np.zeros_like}
)
_METHODS = frozenset(
    {"all", "any", "argmax", "argmin", "astype", "clip", "conj", "copy", "cumsum", "max", "mean"}
    | {"min", "prod", "reshape", "round", "squeeze", "sum", "swapaxes", "take", "transpose", "view"}
)
_PARTS = frozenset({"imag", "mT", "real", "T"})
_LAYOUT = frozenset({"shape", "size", "strides"})
# These look at types and at memory, and not at values.
_QUERIES = frozenset({np.may_share_memory, np.ndim, np.result_type})


class NotRecordable(Exception):
    """A call needs something that would not hold for other values."""


class Tape:
    """The operations so far, as lines of Python. Like a jaxpr, it is straight-line code.

    Attributes:
        lines: The statements. Their variables are `v0`, `v1` and so on.
        constants: The functions and other objects that they name.
    """

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.constants: dict[str, Any] = {}
        self._arguments: list[str] = []
        self._variables, self._refused = 0, False

    def argument(self, array: np.ndarray) -> "Recorded":
        """A stand-in for the next argument."""
        recorded = self._variable(array, True)
        self._arguments.append(recorded.name)
        return recorded

    def refuse(self) -> NoReturn:
        """Ends the recording, even if the code that is being recorded catches the exception."""
        self._refused = True
        raise NotRecordable

    def call(self, fn: Any, args: Any, kwargs: dict[str, Any], fixed_shape: bool = True) -> Any:
        """Calls `fn` on the real arrays and notes that. It must give an array, several or None."""
        found = list(_stand_ins((args, tuple(kwargs.values()))))
        outputs = kwargs.get("out", ())
        outputs = outputs if isinstance(outputs, tuple) else [outputs]
        if len(self.lines) > _MOST_LINES or any(type(y) is not Recorded for y in outputs):
            self.refuse()
        result = fn(*_real(args), **{name: _real(v) for name, v in kwargs.items()})
        listed = [*map(self._source, args), *(f"{k}={self._source(v)}" for k, v in kwargs.items())]
        line = f"{self._constant(fn)}({', '.join(listed)})"
        if result is None:
            self.lines.append(line)
            return None
        fixed, several = fixed_shape and all(v.fixed for v in found), type(result) in (tuple, list)
        results = [self._variable(y, fixed) for y in (result if several else [result])]
        self.lines.append(f"{', '.join(y.name for y in results)}{',' * several} = {line}")
        return type(result)(results) if several else results[0]

    def finish(self, result: Any) -> Callable[..., Any]:
        """The function of the arguments that repeats the operations, and gives such a result."""
        returned = self._source(result, is_result=True)
        if self._refused:
            self.refuse()
        lines = f"def replay({', '.join(self._arguments)}):", *self.lines, f"return {returned}"
        scope = dict(self.constants)
        exec("\n    ".join(lines), scope)
        return scope.pop("replay")

    def _variable(self, value: Any, fixed: bool) -> "Recorded":
        self._variables += 1
        return Recorded(self, f"v{self._variables - 1}", value, fixed)

    def _constant(self, value: Any) -> str:
        self.constants[name := f"c{len(self.constants)}"] = value
        return name

    def _source(self, value: Any, is_result: bool = False) -> str:
        """An expression for a value. The caller may write to a result, so each gets its own."""
        kind, source = type(value), functools.partial(self._source, is_result=is_result)
        if kind is Recorded:
            return value.name
        if kind in (tuple, list) and (is_result or any(True for _ in _stand_ins(value))):
            return ("({})" if kind is tuple else "[{}]").format(
                "".join(f"{source(v)}, " for v in value)
            )
        if not is_result or isinstance(value, np.generic | int | float | str | None):
            return self._constant(value)
        if kind is dict:
            return "{" + ", ".join(f"{source(k)}: {source(v)}" for k, v in value.items()) + "}"
        if kind is np.ndarray:
            return f"{self._constant(value.copy())}.copy()"
        leaves, structure = cast(Any, jax.tree.flatten(value))
        if jax.tree_util.treedef_is_leaf(structure):
            self.refuse()
        return f"{self._constant(structure.unflatten)}({source(leaves)})"


class Recorded:
    """An array that depends on the arguments of a call that is being recorded.

    Attributes:
        name: Its variable on the tape.
        fixed: Whether its shape is the same for all arguments. If not, that is hidden too.
    """

    __slots__ = ("_value", "fixed", "name", "tape")

    def __init__(self, tape: Tape, name: str, value: Any, fixed: bool) -> None:
        self.tape, self.name, self._value, self.fixed = tape, name, value, fixed

    def __del__(self) -> None:
        # A replay frees each temporary where the call did.
        self.tape.lines.append(f"del {self.name}")

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        # `isinstance` takes it for an array. NumPy's own C code does not, and asks `__array__`.
        return type(self._value)

    def __getattr__(self, name: str) -> Any:
        if name in ("dtype", "flags", "itemsize", "ndim") or (self.fixed and name in _LAYOUT):
            return getattr(self._value, name)
        if name in _PARTS:
            return self.tape.call(operator.attrgetter(name), [self], {})
        if name not in _METHODS:
            self.tape.refuse()
        method = getattr(type(self._value), name)
        return lambda *args, **kwargs: self.tape.call(method, (self, *args), kwargs)

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(len(self)))

    def __getitem__(self, index: Any) -> Any:
        # A mask would make the shape depend on values.
        fixed = all(v.dtype != bool for v in _stand_ins(index))
        return self.tape.call(operator.getitem, (self, index), {}, fixed)

    def __setitem__(self, index: Any, value: Any) -> None:
        self.tape.call(operator.setitem, (self, index, value), {})

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: Any, **kwargs: Any) -> Any:
        if method == "at":
            self.tape.refuse()
        return self.tape.call(
            ufunc if method == "__call__" else getattr(ufunc, method), args, kwargs
        )

    def __array_function__(self, fn: Any, _: Any, args: Any, kwargs: Any) -> Any:
        if fn in _QUERIES or (fn is np.shape and self.fixed):
            return fn(*_real(args), **kwargs)
        if fn in _FUNCTIONS or (fn is np.where and len(args) == 3):
            return self.tape.call(fn, args, kwargs)
        self.tape.refuse()

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        self.tape.refuse()

    __bool__ = __complex__ = __float__ = __index__ = __int__ = __array__
    __hash__ = None  # type: ignore[assignment]


def _add_operators() -> None:
    """Gives `Recorded` Python's operators, each recorded as itself: `**` is not `np.power`."""

    def define(name: str, fn: Callable[..., Any], order: int = 1) -> None:
        setattr(Recorded, f"__{name}__", lambda *args: args[0].tape.call(fn, args[::order], {}))

    for name in ["abs", "eq", "ge", "gt", "invert", "le", "lt", "ne", "neg"]:
        define(name, getattr(operator, name))
    arithmetic = "add", "floordiv", "mod", "mul", "pow", "sub", "truediv"
    for name in (*arithmetic, "and", "lshift", "or", "rshift", "xor"):
        define(name, fn := getattr(operator, f"__{name}__"))
        define(f"r{name}", fn, order=-1)
        define(f"i{name}", getattr(operator, f"i{name}"))


_add_operators()


def _stand_ins(value: Any) -> Iterator[Recorded]:
    if type(value) is Recorded:
        yield value
    elif type(value) in (tuple, list):
        for part in value:
            yield from _stand_ins(part)


def _real(value: Any) -> Any:
    if type(value) is Recorded:
        return value._value
    return type(value)(map(_real, value)) if type(value) in (tuple, list) else value


def call_or_record(fn: Callable[..., Any], *args: Any, fixed_shape: bool = True) -> Any:
    """`fn(*args)`. If an argument is being recorded, that is one operation of the recording.

    `fn` must give new arrays, or views of the recorded ones, and write to none.
    """
    if Recorded not in map(type, args):
        return fn(*args)
    return next(_stand_ins(args)).tape.call(fn, args, {}, fixed_shape)


def recorded_whole(fn: F) -> F:
    """Decorates a function of positional arguments, so that `call_or_record` calls it."""
    return cast(F, functools.update_wrapper(functools.partial(call_or_record, fn), fn))


def to_numpy(array: Any) -> np.ndarray:
    """`np.asarray`, for an array or a NumPy scalar that may be being recorded."""
    return array if isinstance(array, np.ndarray) else call_or_record(np.asarray, array)
