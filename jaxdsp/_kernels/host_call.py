"""Calls a native kernel on NumPy arrays. ctypes releases the GIL for the call."""

import ctypes
import functools
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._core.plain import address, aligned_empty
from jaxdsp._kernels import library
from jaxdsp._kernels.library import NativeCall

# In the order of `Type` in arguments.h.
_TYPES = {
    np.dtype(t): i for i, t in enumerate(("int32", "float32", "float64", "complex64", "complex128"))
}
_Error = ctypes.c_char * 256


def call_on_host(
    call: NativeCall,
    operands: Sequence[Array],
    wanted: Sequence[tuple[tuple[int, ...], np.dtype]],
    threads: int,
) -> list[Array]:
    """Makes the call, for results of these shapes and types."""
    name, options, tables, _, _ = call
    results = [aligned_empty(shape, dtype) for shape, dtype in wanted]
    arrays, words = [*map(np.asarray, (*operands, *tables)), *results], list[int]()
    for i, x in enumerate(arrays):
        if not ((flags := x.flags).c_contiguous and flags.aligned):
            arrays[i] = x = x.copy()
        words += _TYPES[x.dtype], address(x), x.ndim, *x.shape
    error = _Error()
    status = library.load().jaxdsp_run(
        name.encode(),
        struct.pack(f"{len(words)}q", *words),
        len(arrays) - len(results),
        len(results),
        _names(*options),
        struct.pack(f"{len(options)}d", *options.values()),
        len(options),
        threads,
        error,
        len(error),
    )
    if status:
        raise (MemoryError if status == 2 else RuntimeError)(f"jaxdsp: {error.value.decode()}")
    return [*results]


@functools.cache
def _names(*options: str) -> Any:
    return (ctypes.c_char_p * len(options))(*map(str.encode, options))
