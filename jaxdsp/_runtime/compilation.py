"""The one use of `jax.jit`, and the choice of a backend that it compiles for."""

import ctypes
import functools
import os
from collections.abc import Callable, Sequence
from typing import Any, Generic, ParamSpec, TypeVar

import jax
from jax.extend.backend import backends

from jaxdsp._core import checks
from jaxdsp._runtime.fork import check_not_forked

P = ParamSpec("P")
T = TypeVar("T")

# Every call reads the variable, and `os.environ.get` would add a fifth to the shortest ones.
_getenv = ctypes.PyDLL(None).getenv
_getenv.restype = ctypes.c_char_p
backend_key: Callable[[], bytes | None] = functools.partial(_getenv, b"JAXDSP_BACKEND")


def backend() -> str:
    """The kernels that programs may call: the CPU's, those and the CUDA ones, or none."""
    value = os.fsdecode(backend_key() or "native")
    return checks.choice("JAXDSP_BACKEND", value, ("native", "cuda", "portable"))


def has_nvidia_gpu() -> bool:
    """Whether JAX has found one. This starts its backends."""
    return "cuda" in backends()


def check_cuda_is_usable() -> None:
    """Keeps JAXDSP_BACKEND=cuda from running on the CPU unnoticed, where JAX has found no card."""
    if backend() == "cuda" and not has_nvidia_gpu():
        raise RuntimeError(
            "JAXDSP_BACKEND is 'cuda', but JAX has found no NVIDIA GPU. Install jax[cuda13] "
            "beside NVIDIA's driver, or unset JAXDSP_BACKEND."
        )


def fresh_jit(fn: Callable[P, T], static: Sequence[str]) -> Callable[P, T]:
    """`jax.jit` with no programs yet. JAX keys its caches by the function, so this makes one."""
    fresh = functools.wraps(fn, updated=())(lambda *args, **kwargs: fn(*args, **kwargs))
    return jax.jit(fresh, static_argnames=static)


class Compiled(Generic[P, T]):
    """`jax.jit` behind the fork guard, with programs of its own for each backend."""

    def __init__(self, fn: Callable[P, T], static: Sequence[str] = ()) -> None:
        self._arguments = fn, static
        self._jitted = functools.cache(lambda _: fresh_jit(fn, static))

    def __call__(self, /, *args: P.args, **kwargs: P.kwargs) -> T:
        check_not_forked()
        return self._jitted(backend_key())(*args, **kwargs)

    def lower(self, /, *args: P.args, **kwargs: P.kwargs) -> jax.stages.Lowered:
        """The program for a call. Compiling it, on any thread, spares that call the wait."""
        check_not_forked()
        jitted: Any = self._jitted(backend_key())
        return jitted.lower(*args, **kwargs)

    def __reduce__(self) -> tuple[Any, ...]:
        # Loaders pickle functions for their workers, which compile for themselves.
        return Compiled, self._arguments
