"""Runs the CUDA kernels' source on the CPU, as xla_ffi/tests/stand_in builds it."""

import contextlib
import ctypes
import functools
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import filelock
import jax

from jaxdsp._primitive import Kernel
from jaxdsp._runtime import library

_ROOT = Path(__file__).parents[1]


@functools.cache
def handlers() -> ctypes.CDLL:
    """Builds the library if it is out of date, against this JAX's headers, and loads it."""
    build = _ROOT / "build" / "stand-in"
    source, python = _ROOT / "xla_ffi/tests/stand_in", f"-DPython_EXECUTABLE={sys.executable}"
    with filelock.FileLock(build / "lock"):
        for arguments in (["-S", source, "-B", build, python], ["--build", build, "-j", "4"]):
            subprocess.run(["cmake", *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)
    return ctypes.CDLL(str(build / "libjaxdsp_stand_in.so"))


@functools.cache
def _target(kind: str, kernel: str) -> str:
    return library.register(handlers(), f"jaxdsp_{kind}_{kernel}", "cpu")


@contextlib.contextmanager
def cuda_kernels(only_count: bool = False) -> Iterator[None]:
    """Gives programs that are lowered meanwhile the CUDA kernels, and no other C++.

    Where JAX has no GPU, the stand-in runs them. With `only_count` it skips the blocks, and counts
    the launches and their bytes.
    """
    target = functools.partial(_target, "counted" if only_count else "cuda")
    on_card = jax.default_backend() == "gpu"
    with (
        mock.patch.object(
            Kernel, "native_implementation", lambda kernel, _: kernel.natives.get("cuda")
        ),
        mock.patch.object(library, "cuda_target", library.cuda_target if on_card else target),
    ):
        yield


def take_counts() -> tuple[int, int]:
    """The launches and the bytes that have been counted since the last call."""
    launches, moved = handlers().jaxdsp_take_launches, handlers().jaxdsp_take_bytes
    launches.restype = moved.restype = ctypes.c_int64
    return launches(), moved()
