"""The kernel, its shapes and its derivative rules."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._ops.median import cpu, reference
from jaxdsp._ops.median.reference import MOST_UNROLLED, WindowAxes, window_offsets
from jaxdsp._primitive import Kernel, Native, Results
from jaxdsp._runtime import Runtime


def running_median(x: Array, window: WindowAxes, runtime: Runtime) -> Array:
    """y[n] is the median of x[n + offset] over the window; the upper one of an even number."""
    return _KERNEL(x, runtime=runtime, window=window)[0]


def _results(x: Any, *, window: WindowAxes) -> Results:
    return [((x.shape[-1] - sum((size - 1) * stride for size, stride in window),), x.dtype)]


def _tangents(
    operands: Sequence[Array],
    tangents: Sequence[Array],
    results: Sequence[Array],
    *,
    window: WindowAxes,
) -> list[Array]:
    # The median follows whichever neighbour it equals.
    (x,), (y,), offsets = operands, results, window_offsets(window)

    def try_offset(found: jax.Array, offset: Array) -> tuple[jax.Array, None]:
        neighbours = jax.lax.dynamic_slice_in_dim(x, offset, y.shape[-1], -1)
        return jnp.where(neighbours == y, offset, found), None

    start = jnp.zeros_like(y, np.int32)
    found, _ = jax.lax.scan(try_offset, start, offsets, unroll=len(offsets) <= MOST_UNROLLED)
    places = found + jnp.arange(y.shape[-1], dtype=np.int32)
    return [jnp.take_along_axis(tangents[0], places, -1, mode="clip")]


_KERNEL = Kernel("median", (1,), _results, reference.median_of_windows, cpu=Native(cpu.plan))
_KERNEL.def_tangents(_tangents)
