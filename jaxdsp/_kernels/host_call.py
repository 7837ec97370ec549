"""Calls a native kernel on NumPy arrays. ctypes releases the GIL for the call."""

import ctypes
from collections.abc import Sequence

import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._kernels import library
from jaxdsp._kernels.library import NativeCall

# In the order of `Type` in call.h.
_TYPES = {
    np.dtype(t): i for i, t in enumerate(("int32", "float32", "float64", "complex64", "complex128"))
}


class _Array(ctypes.Structure):
    _fields_ = (
        ("type", ctypes.c_int),
        ("data", ctypes.c_void_p),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("rank", ctypes.c_int),
    )


def fill(
    results: Sequence[np.ndarray], call: NativeCall, operands: Sequence[Array], threads: int
) -> None:
    """Makes the call, which writes into `results`."""
    name, options, tables = call
    arrays = [*(_laid_out(np.asarray(x)) for x in (*operands, *tables)), *results]
    described = [
        _Array(_TYPES[x.dtype], x.ctypes.data, (ctypes.c_int64 * x.ndim)(*x.shape), x.ndim)
        for x in arrays
    ]
    error = ctypes.create_string_buffer(256)
    status = library.load().jaxdsp_run(
        name.encode(),
        (_Array * len(arrays))(*described),
        len(operands) + len(tables),
        len(results),
        (ctypes.c_char_p * len(options))(*(option.encode() for option in options)),
        (ctypes.c_double * len(options))(*options.values()),
        len(options),
        threads,
        error,
        len(error),
    )
    if status:
        raise (MemoryError if status == 2 else RuntimeError)(f"jaxdsp: {error.value.decode()}")


def _laid_out(x: np.ndarray) -> np.ndarray:
    """As `numpy.require` would, which takes a microsecond for each array."""
    return x if x.flags.c_contiguous and x.flags.aligned else x.copy()
