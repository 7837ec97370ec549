"""Makes public functions into their namesakes in `jaxdsp.host`."""

import functools
import inspect
from collections.abc import Callable
from types import ModuleType
from typing import Any

from jaxdsp._core import checks
from jaxdsp._core.boundary import Placed
from jaxdsp._core.runtime import Runtime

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


def _hosted(fn: Callable[..., Any], module: str) -> Callable[..., Any]:
    """`fn` with its signal placed on the host, and with an argument for the number of threads."""
    signature = inspect.signature(fn)
    signals = [(i, name) for i, name in enumerate(signature.parameters) if name in _SIGNALS]
    if not signals or fn.__name__ in _OF_DESIGN:
        return fn  # Design is in NumPy already, unless an argument is traced.

    @functools.wraps(fn)
    def on_host(*args: Any, threads: int = 1, **kwargs: Any) -> Any:
        runtime = Runtime(checks.integer("threads", threads, 1, 1024))
        for place, name in signals:
            if place < len(args) and args[place] is not None:
                args = (*args[:place], Placed(args[place], runtime), *args[place + 1 :])
                break
            if kwargs.get(name) is not None:
                kwargs[name] = Placed(kwargs[name], runtime)
                break
        return fn(*args, **kwargs)

    parameters = sorted([*signature.parameters.values(), _THREADS], key=lambda p: p.kind)
    on_host.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    on_host.__module__ = module  # So that it pickles by that name.
    summary = (fn.__doc__ or "").partition("Example:")[0]
    on_host.__doc__ = f"On NumPy arrays; see `jaxdsp.host`. {summary}"
    return on_host
