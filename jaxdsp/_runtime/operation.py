"""A step that each runtime computes in its own way."""

from collections.abc import Callable
from typing import Any

from jaxdsp._runtime.interface import Runtime
from jaxdsp._runtime.jax_runtime import JAX


class Operation:
    """Pairs the two forms of a step, so that a body can call it without knowing its runtime.

    Both take the same arguments, and `on_numpy` takes the `runtime` too, for its threads.
    """

    def __init__(self, on_jax: Callable[..., Any], on_numpy: Callable[..., Any]) -> None:
        self.on_jax, self.on_numpy = on_jax, on_numpy

    def __call__(self, *operands: Any, runtime: Runtime = JAX, **params: Any) -> Any:
        """Computes the form that suits the runtime."""
        return runtime.call(self, operands, params)
