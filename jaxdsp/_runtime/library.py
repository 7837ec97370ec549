"""Finds and loads the native kernels: the build that suits this processor, and the CUDA ones."""

import ctypes
import functools
import importlib.util
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax

from jaxdsp._core import checks

_ISAS = ("baseline", "avx2", "avx512")


def _path(name: str, pattern: str = "libjaxdsp_{}.so") -> Path:
    # An editable install keeps the libraries in site-packages, apart from the sources.
    folders = [Path(__file__).parent, *(Path(root, "jaxdsp", "_runtime") for root in sys.path)]
    paths = [folder / pattern.format(name) for folder in folders]
    return next((path for path in paths if path.exists()), paths[0])


def _open(name: str) -> ctypes.CDLL:
    try:
        return ctypes.CDLL(str(_path(name)))
    except OSError as error:
        raise RuntimeError(
            f"jaxdsp's native library could not be loaded ({error}). Reinstall jaxdsp, or set "
            "JAXDSP_BACKEND=portable to run the slower plain-JAX path on the CPU."
        ) from error


@functools.cache
def isa() -> str:
    """The best instruction set that the processor has and JAXDSP_ISA allows."""
    cap = checks.choice("JAXDSP_ISA", os.environ.get("JAXDSP_ISA") or _ISAS[-1], _ISAS)
    return _ISAS[min(_ISAS.index(cap), _open("isa").jaxdsp_isa_level())]


@functools.cache
def load() -> ctypes.CDLL:
    """The kernels' shared object."""
    return _open(isa())


@functools.cache
def binding() -> tuple[Callable[..., Any], int | None]:
    """The function that hands NumPy's arrays to a kernel, and its first argument."""
    entry = ctypes.cast(load().jaxdsp_run, ctypes.c_void_p).value
    spec: Any = importlib.util.spec_from_file_location("_binding", _path("_binding", "{}.abi3.so"))
    return importlib.util.module_from_spec(spec).run, entry


def cuda_version() -> str | None:
    """The toolkit that built the CUDA kernels, or None if this installation has none."""
    if not _path("cuda").exists():
        return None
    major, rest = divmod(_load_cuda().jaxdsp_cuda_version(), 1000)
    return f"{major}.{rest // 10}"


@functools.cache
def _load_cuda() -> ctypes.CDLL:
    try:
        return ctypes.CDLL(str(_path("cuda")))
    except OSError as error:
        raise RuntimeError(
            f"jaxdsp's CUDA kernels could not be loaded ({error}). Reinstall jaxdsp from source "
            "with JAXDSP_CUDA=ON, or unset JAXDSP_BACKEND to run plain JAX on the GPU."
        ) from error


@functools.cache
def ffi_target(kernel: str) -> str:
    """Registers one of the CPU's kernels with XLA, and returns its name there."""
    return register(load(), f"jaxdsp_{kernel}", "cpu")


@functools.cache
def cuda_target(kernel: str) -> str:
    """Registers one of the CUDA kernels with XLA, and returns its name there."""
    return register(_load_cuda(), f"jaxdsp_cuda_{kernel}", "CUDA")


def register(handlers: ctypes.CDLL, name: str, platform: str) -> str:
    """Gives XLA a library's handler under its own name, and returns that."""
    jax.ffi.register_ffi_target(name, jax.ffi.pycapsule(getattr(handlers, name)), platform)
    jax.ffi.register_ffi_target_as_batch_partitionable(name)
    return name
