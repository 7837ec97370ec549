"""Finds and loads the build of the native kernels that suits this processor."""

import ctypes
import functools
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import jax
import numpy as np

from jaxdsp._core import checks

_ISAS = ("baseline", "avx2", "avx512")


class NativeCall(NamedTuple):
    """A C++ kernel's name, its options, and constant tables to pass after the operands.

    With `in_place`, its first result may take the memory of its first operand.
    """

    name: str
    options: dict[str, float]
    tables: Sequence[np.ndarray] = ()
    in_place: bool = False


def _open(name: str) -> ctypes.CDLL:
    # An editable install keeps the libraries in site-packages, apart from the sources.
    folders = [Path(__file__).parent, *(Path(root, "jaxdsp", "_kernels") for root in sys.path)]
    paths = [folder / f"libjaxdsp_{name}.so" for folder in folders]
    try:
        return ctypes.CDLL(str(next((path for path in paths if path.exists()), paths[0])))
    except OSError as error:
        raise RuntimeError(
            f"jaxdsp's native library could not be loaded ({error}). Reinstall jaxdsp, or set "
            "JAXDSP_BACKEND=portable to run the slower plain-JAX path on the CPU."
        ) from error


@functools.cache
def isa() -> str:
    """The best instruction set that the processor has and JAXDSP_ISA allows."""
    cap = checks.choice("JAXDSP_ISA", os.environ.get("JAXDSP_ISA") or _ISAS[-1], _ISAS)
    return _ISAS[min(_ISAS.index(cap), _open("cpu").jaxdsp_isa_level())]


@functools.cache
def load() -> ctypes.CDLL:
    """The kernels' shared object."""
    return _open(isa())


@functools.cache
def ffi_target(kernel: str) -> str:
    """Registers a kernel with XLA, and returns its name there."""
    name = f"jaxdsp_{kernel}"
    jax.ffi.register_ffi_target(name, jax.ffi.pycapsule(getattr(load(), name)), platform="cpu")
    jax.ffi.register_ffi_target_as_batch_partitionable(name)
    return name
