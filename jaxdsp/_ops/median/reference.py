"""The definition, in plain JAX."""

import functools
from collections.abc import Iterator

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._core.shapes import nominal_size

# The size and the stride of each axis of a window, from the slowest to the fastest.
WindowAxes = tuple[tuple[int, int], ...]
# A longer network takes too long to compile, and in C++ is slower than sliding along a row.
MOST_UNROLLED = 127
_SORTED_AT_ONCE = 2**22


def median_of_windows(x: Array, *, window: WindowAxes) -> list[Array]:
    """The kernel."""
    offsets = window_offsets(window)
    size, count = len(offsets), x.shape[-1] - int(offsets[-1])
    if size > MOST_UNROLLED:

        def middle(n: Array) -> Array:
            near = jnp.sort(x[..., n + offsets])
            return jnp.where(jnp.isnan(near[..., -1]), np.nan, near[..., size // 2])

        together = max(_SORTED_AT_ONCE // (size * nominal_size(x.shape[:-1])), 1)
        return [jnp.moveaxis(jax.lax.map(middle, jnp.arange(count), batch_size=together), 0, -1)]
    wires = [x[..., k : k + count] for k in offsets]
    for i, j in median_network(size):
        wires[i], wires[j] = jax.lax.min(wires[i], wires[j]), jax.lax.max(wires[i], wires[j])
    return [wires[size // 2]]


def window_offsets(window: WindowAxes) -> np.ndarray:
    """How far each of a window's values lies from its first."""
    steps = (stride * np.arange(size) for size, stride in window)
    return functools.reduce(np.add.outer, steps, np.zeros(1)).astype(np.int32).reshape(-1)


@functools.cache
def median_network(size: int) -> np.ndarray:
    """The comparisons that the middle output depends on."""
    needed, kept = {size // 2}, []
    for pair in reversed(list(_merge_exchange(size))):
        if needed.intersection(pair):
            needed.update(pair)
            kept.append(pair)
    return np.array(kept[::-1] or [(0, 0)], np.int32)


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
