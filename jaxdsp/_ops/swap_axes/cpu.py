"""How NumPy calls the C++."""

import math

import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._core.memory import aligned_copy
from jaxdsp._core.recording import to_numpy
from jaxdsp._runtime import NativeCall, NumpyRuntime

# NumPy copies fewer values than this sooner than the C++ can be called.
_FEWEST = 4096


def move_by_copy(x: Array, source: int, destination: int, runtime: NumpyRuntime) -> Array:
    """`np.moveaxis`, as a contiguous array."""
    x = to_numpy(x)
    view, (first, last) = np.moveaxis(x, source, destination), sorted((source, destination))
    if view.flags.c_contiguous:
        return view
    if last < x.ndim - 1 or x.size < _FEWEST or x.itemsize not in (4, 8):
        return aligned_copy(view)
    split = first + 1 if source < destination else last
    batch, rows, columns = (
        math.prod(s) for s in (x.shape[:first], x.shape[first:split], x.shape[split:])
    )
    words = x.reshape(batch, rows, columns).view(f"f{x.itemsize}")
    wanted = (batch, columns, rows), words.dtype
    (y,) = runtime.run_native(NativeCall("swap_axes", {}), [words], [wanted])
    return y.view(x.dtype).reshape(view.shape)
