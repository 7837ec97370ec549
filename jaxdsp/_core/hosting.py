"""Makes a public function into its namesake in `jaxdsp.host`."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from jaxdsp._core import checks
from jaxdsp._core.boundary import Placed
from jaxdsp._core.runtime import Runtime

_THREADS = inspect.Parameter("threads", inspect.Parameter.KEYWORD_ONLY, default=1, annotation=int)


def hosted(fn: Callable[..., Any]) -> Callable[..., Any]:
    """`fn` with its `x` placed on the host, and with an argument for the number of threads."""
    signature = inspect.signature(fn)
    place = list(signature.parameters).index("x")

    @functools.wraps(fn)
    def on_host(*args: Any, threads: int = 1, **kwargs: Any) -> Any:
        runtime = Runtime(checks.integer("threads", threads, 1, 1024))
        if "x" in kwargs:
            kwargs["x"] = Placed(kwargs["x"], runtime)
        return fn(*(Placed(v, runtime) if i == place else v for i, v in enumerate(args)), **kwargs)

    extended = signature.replace(parameters=[*signature.parameters.values(), _THREADS])
    on_host.__signature__ = extended  # type: ignore[attr-defined]
    on_host.__module__ = "jaxdsp.host"  # So that it pickles by that name.
    summary = (fn.__doc__ or "").partition("Example:")[0]
    on_host.__doc__ = f"On NumPy arrays; see `jaxdsp.host`. {summary}"
    return on_host
