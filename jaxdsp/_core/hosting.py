"""Runs public functions on NumPy: as their namesakes in `jaxdsp.host`, or for NumPy arguments."""

import functools
import inspect
from collections.abc import Callable
from types import ModuleType
from typing import Any, TypeVar, cast

import jax
import numpy as np

from jaxdsp._core import checks, plain
from jaxdsp._core.boundary import Placed
from jaxdsp._core.compilation import backend
from jaxdsp._core.runtime import Runtime

# With a `ParamSpec`, checkers would forget the default of a function's `SignalKind`.
F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")

_PLAIN_TYPES = frozenset({np.ndarray, float, int, bool, str, type(None)})
_THREADS = inspect.Parameter("threads", inspect.Parameter.KEYWORD_ONLY, default=1, annotation=int)
# A function's runtime is that of its first argument that has one of these names and is not None.
_SIGNALS = frozenset(
    {"x", "X", "C", "S", "S_db", "data", "Zxx", "estimate", "frames", "in1", "onset_envelope"}
    | {"u", "volume", "z"}
)
# Their `x` and `frames` are a few numbers, which they treat as design does.
_OF_DESIGN = frozenset({"frames_to_time", "lfiltic"})
# These are about compiling, which the host never does.
_OF_JAX = frozenset({"batches", "bucketed", "build_info", "count_compilations", "pad_to_bucket"})


def namesakes(namespace: dict[str, Any], *modules: ModuleType) -> list[str]:
    """Puts the modules' functions into the namespace of a module of `host`, and lists them."""
    found = {
        name: _hosted(fn, namespace["__name__"])
        for module in modules
        for name, fn in vars(module).items()
        if name in module.__all__ and inspect.isfunction(fn) and name not in _OF_JAX
    }
    namespace.update(found)
    return sorted(found)


def hosted_class(cls: type, module: str) -> type:
    """A subclass whose own public methods are on the host."""
    methods = {
        name: _hosted(fn, module) for name, fn in vars(cls).items() if not name.startswith("_")
    }
    return type(
        cls.__name__,
        (cls,),
        {**methods, "__module__": module, "__doc__": "On NumPy arrays; see `jaxdsp.host`."},
    )


def answers_in_kind(fn: F) -> F:
    """Makes `fn` give NumPy arrays in full precision, unless one of its arguments is JAX's."""
    signals = _signal_parameters(fn)

    @functools.wraps(fn)
    def in_kind(*args: Any, **kwargs: Any) -> Any:
        if any(map(_chooses_a_runtime, (*args, *kwargs.values()))):
            return fn(*args, **kwargs)
        if backend() != "portable":
            return _call_placed(fn, signals, plain.on_all_cores(), args, kwargs)
        with jax.core.eval_context(), jax.enable_x64():
            return jax.tree.map(np.array, fn(*args, **kwargs))

    return cast(F, in_kind)


def _chooses_a_runtime(argument: Any) -> bool:
    """Whether it holds an array of JAX's, or has been placed by `jaxdsp.host`."""
    if type(argument) in _PLAIN_TYPES:
        return False
    if isinstance(argument, Placed | jax.Array):
        return True
    return any(isinstance(leaf, jax.Array) for leaf in jax.tree.leaves(argument))


def _signal_parameters(fn: Callable[..., Any]) -> list[tuple[int, str]]:
    """The position and the name of each parameter that may be the signal."""
    names = inspect.signature(fn).parameters
    return [(i, name) for i, name in enumerate(names) if name in _SIGNALS]


def _call_placed(
    fn: Callable[..., T],
    signals: list[tuple[int, str]],
    runtime: Runtime,
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> T:
    """Calls `fn` with its signal placed in a runtime."""
    for place, name in signals:
        if place < len(args) and args[place] is not None:
            return fn(*args[:place], Placed(args[place], runtime), *args[place + 1 :], **kwargs)
        if kwargs.get(name) is not None:
            return fn(*args, **kwargs | {name: Placed(kwargs[name], runtime)})
    return fn(*args, **kwargs)


def _hosted(fn: Callable[..., Any], module: str) -> Callable[..., Any]:
    """`fn` with its signal placed on the host, and with an argument for the number of threads."""
    signature, signals = inspect.signature(fn), _signal_parameters(fn)
    if not signals or fn.__name__ in _OF_DESIGN:
        return fn  # Design is in NumPy already, unless an argument is traced.

    @functools.wraps(fn)
    def on_host(*args: Any, threads: int = 1, **kwargs: Any) -> Any:
        runtime = Runtime(checks.integer("threads", threads, 1, 1024))
        return _call_placed(fn, signals, runtime, args, kwargs)

    parameters = sorted([*signature.parameters.values(), _THREADS], key=lambda p: p.kind)
    on_host.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    on_host.__module__ = module  # So that it pickles by that name.
    summary = (fn.__doc__ or "").partition("Example:")[0]
    on_host.__doc__ = f"On NumPy arrays; see `jaxdsp.host`. {summary}"
    return on_host
