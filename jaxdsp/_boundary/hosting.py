"""Makes the functions of `jaxdsp.host` from their namesakes."""

import functools
import inspect
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

from jaxdsp._boundary.entry import Entry
from jaxdsp._core import checks
from jaxdsp._runtime import NumpyRuntime

_THREADS = inspect.Parameter("threads", inspect.Parameter.KEYWORD_ONLY, default=1, annotation=int)
_runtime_with = functools.cache(NumpyRuntime)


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
    """A subclass in which the public methods that jaxdsp defines run on NumPy."""
    methods = {
        name: _host_function(fn, module)
        for name, fn in inspect.getmembers(cls, inspect.isfunction)
        if fn.__module__ == cls.__module__ and (name == "__call__" or not name.startswith("_"))
    }
    return type(
        cls.__name__,
        (cls,),
        {**methods, "__module__": module, "__doc__": "On NumPy arrays; see `jaxdsp.host`."},
    )


def _host_function(fn: Callable[..., Any], module: str) -> Callable[..., Any]:
    """`fn` as a function that runs on NumPy, with an argument for the number of threads."""
    # `inspect.unwrap` passes over the function's own entry, which is for JAX's callers.
    entry = Entry(inspect.unwrap(fn))
    if not entry.signals:
        return fn  # It designs a filter or converts units, which is done in NumPy anyway.

    @functools.wraps(fn)
    def on_host(*args: Any, threads: int = 1, **kwargs: Any) -> Any:
        runtime = _runtime_with(checks.integer("threads", threads, 1, 1024))
        return entry.call(runtime, runtime.threads, args, kwargs)

    signature = entry.signature
    parameters = sorted([*signature.parameters.values(), _THREADS], key=lambda p: p.kind)
    on_host.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    on_host.__module__ = module  # So that it pickles by that name.
    on_host.__doc__ = host_docstring(fn)
    return on_host


def host_docstring(fn: Callable[..., Any]) -> str:
    """A function's docstring for its namesake, without the example."""
    return "On NumPy arrays; see `jaxdsp.host`. " + (fn.__doc__ or "").partition("Example:")[0]
