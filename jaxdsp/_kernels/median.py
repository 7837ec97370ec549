"""A running median: a fixed network of comparisons, where the window is small enough."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._core.runtime import Runtime
from jaxdsp._core.shapes import nominal_size
from jaxdsp._kernels.kernel import Kernel, Native, Results
from jaxdsp._kernels.library import NativeCall

# The size and the stride of each axis of a window, from the slowest to the fastest.
Axes = tuple[tuple[int, int], ...]

_MOST_WIRES = 1024
# A longer network takes too long to compile, and natively is slower than sliding along a row.
_MOST_UNROLLED = 127
_SORTED_AT_ONCE = 2**22


def running_median(x: Array, window: Axes, runtime: Runtime) -> Array:
    """y[n] is the median of x[n + offset] over the window; the upper one of an even number."""
    return _KERNEL(x, runtime=runtime, window=window)[0]


def _offsets(window: Axes) -> np.ndarray:
    steps = (stride * np.arange(size) for size, stride in window)
    return functools.reduce(np.add.outer, steps, np.zeros(1)).astype(np.int32).reshape(-1)


def _merge_exchange(size: int) -> Iterator[tuple[int, int]]:
    """Batcher's sorting network: Algorithm 5.2.2M of Knuth, in his notation."""
    top = 1 << (size - 1).bit_length() >> 1
    p = top
    while p:
        q, r, d = top, 0, p
        while d:
            yield from ((i, i + d) for i in range(size - d) if i & p == r)
            q, r, d = q // 2, p, q - p
        p //= 2


@functools.cache
def _network(size: int) -> np.ndarray:
    """The comparisons that the middle output depends on."""
    needed, kept = {size // 2}, []
    for pair in reversed(list(_merge_exchange(size))):
        if needed.intersection(pair):
            needed.update(pair)
            kept.append(pair)
    return np.array(kept[::-1] or [(0, 0)], np.int32)


def _results(x: Any, *, window: Axes) -> Results:
    return [((x.shape[-1] - sum((size - 1) * stride for size, stride in window),), x.dtype)]


def _portable(x: Array, *, window: Axes) -> list[Array]:
    offsets = _offsets(window)
    size, count = len(offsets), x.shape[-1] - int(offsets[-1])
    if size > _MOST_UNROLLED:

        def middle(n: Array) -> Array:
            near = jnp.sort(x[..., n + offsets])
            return jnp.where(jnp.isnan(near[..., -1]), np.nan, near[..., size // 2])

        together = max(_SORTED_AT_ONCE // (size * nominal_size(x.shape[:-1])), 1)
        return [jnp.moveaxis(jax.lax.map(middle, jnp.arange(count), batch_size=together), 0, -1)]
    wires = [x[..., k : k + count] for k in offsets]
    for i, j in _network(size):
        wires[i], wires[j] = jax.lax.min(wires[i], wires[j]), jax.lax.max(wires[i], wires[j])
    return [wires[size // 2]]


def _native(x: Any, *, window: Axes) -> NativeCall:
    size = len(offsets := _offsets(window))
    wired = size <= (_MOST_UNROLLED if offsets[-1] == size - 1 else _MOST_WIRES)
    return NativeCall(
        "median", {}, [offsets, _network(size) if wired else np.zeros((0, 2), np.int32)]
    )


def _tangents(
    operands: Sequence[Array], tangents: Sequence[Array], results: Sequence[Array], *, window: Axes
) -> list[Array]:
    # The median follows whichever neighbour it equals.
    (x,), (y,), offsets = operands, results, _offsets(window)

    def look(found: jax.Array, offset: Array) -> tuple[jax.Array, None]:
        neighbours = jax.lax.dynamic_slice_in_dim(x, offset, y.shape[-1], -1)
        return jnp.where(neighbours == y, offset, found), None

    start = jnp.zeros_like(y, np.int32)
    found, _ = jax.lax.scan(look, start, offsets, unroll=len(offsets) <= _MOST_UNROLLED)
    places = found + jnp.arange(y.shape[-1], dtype=np.int32)
    return [jnp.take_along_axis(tangents[0], places, -1, mode="clip")]


_KERNEL = Kernel("median", (1,), _results, {"portable": _portable, "cpu": Native(_native)})
_KERNEL.def_tangents(_tangents)
