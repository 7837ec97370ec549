"""Runs public functions on NumPy: as the functions of `jaxdsp.host`, or for NumPy arguments."""

import functools
import inspect
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any, TypeVar, cast, get_args

import jax
import numpy as np

from jaxdsp._boundary.calls import OnNumpy
from jaxdsp._boundary.padded import Kind, Padded, SignalKind, UnpaddedSignal
from jaxdsp._core import checks
from jaxdsp._runtime import NumpyRuntime, plain
from jaxdsp._runtime.compilation import backend

# With a `ParamSpec`, checkers would forget the default of a function's `SignalKind`.
F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")

_PLAIN_TYPES = frozenset({np.ndarray, float, int, bool, str, type(None)})
_THREADS = inspect.Parameter("threads", inspect.Parameter.KEYWORD_ONLY, default=1, annotation=int)
# A parameter is a signal if its annotation includes one of these.
_SIGNAL_TYPES = Padded, Kind, SignalKind, UnpaddedSignal


def add_host_functions(
    namespace: dict[str, Any], *modules: ModuleType, skip: Sequence[str] = ()
) -> list[str]:
    """Puts the modules' functions into the namespace of a module of `host`, and lists them."""
    found = {
        name: _host_function(fn, namespace["__name__"])
        for module in modules
        for name, fn in vars(module).items()
        if name in module.__all__ and inspect.isfunction(fn) and name not in skip
    }
    namespace.update(found)
    return sorted(found)


def host_class(cls: type, module: str) -> type:
    """A subclass whose own public methods run on NumPy."""
    methods = {
        name: _host_function(fn, module)
        for name, fn in vars(cls).items()
        if not name.startswith("_")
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
            return _call_on_numpy(fn, signals, plain.runtime_on_all_cores(), args, kwargs)
        with jax.core.eval_context(), jax.enable_x64():
            return jax.tree.map(np.array, fn(*args, **kwargs))

    return cast(F, in_kind)


def _chooses_a_runtime(argument: Any) -> bool:
    """Whether it holds an array of JAX's, or comes from `jaxdsp.host`."""
    if type(argument) in _PLAIN_TYPES:
        return False
    if isinstance(argument, OnNumpy | jax.Array):
        return True
    return any(isinstance(leaf, jax.Array) for leaf in jax.tree.leaves(argument))


def _signal_parameters(fn: Callable[..., Any]) -> list[tuple[int, str]]:
    """The position and the name of each parameter that is annotated as a signal."""
    return [
        (i, parameter.name)
        for i, parameter in enumerate(inspect.signature(fn).parameters.values())
        if any(t in _SIGNAL_TYPES for t in (parameter.annotation, *get_args(parameter.annotation)))
    ]


def _call_on_numpy(
    fn: Callable[..., T],
    signals: list[tuple[int, str]],
    runtime: NumpyRuntime,
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> T:
    """Calls `fn` with the first signal that it is given marked `OnNumpy`."""
    for place, name in signals:
        if place < len(args) and args[place] is not None:
            return fn(*args[:place], OnNumpy(args[place], runtime), *args[place + 1 :], **kwargs)
        if kwargs.get(name) is not None:
            return fn(*args, **kwargs | {name: OnNumpy(kwargs[name], runtime)})
    return fn(*args, **kwargs)


def _host_function(fn: Callable[..., Any], module: str) -> Callable[..., Any]:
    """`fn` as a function that runs on NumPy, with an argument for the number of threads."""
    signature, signals = inspect.signature(fn), _signal_parameters(fn)
    if not signals:
        return fn  # It designs a filter or converts units, which is done in NumPy anyway.

    @functools.wraps(fn)
    def on_host(*args: Any, threads: int = 1, **kwargs: Any) -> Any:
        runtime = NumpyRuntime(checks.integer("threads", threads, 1, 1024))
        return _call_on_numpy(fn, signals, runtime, args, kwargs)

    parameters = sorted([*signature.parameters.values(), _THREADS], key=lambda p: p.kind)
    on_host.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    on_host.__module__ = module  # So that it pickles by that name.
    summary = (fn.__doc__ or "").partition("Example:")[0]
    on_host.__doc__ = f"On NumPy arrays; see `jaxdsp.host`. {summary}"
    return on_host
