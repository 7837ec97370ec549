"""A running median, as a fixed network of comparisons."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._core.runtime import Runtime
from jaxdsp._kernels.kernel import Kernel, Native, Results
from jaxdsp._kernels.library import NativeCall


def running_median(x: Array, size: int, stride: int, runtime: Runtime) -> Array:
    """y[n] is the median of x[n + k stride] for k < size; the upper one if `size` is even."""
    return _KERNEL(x, runtime=runtime, size=size, stride=stride)[0]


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


def _results(x: Any, *, size: int, stride: int) -> Results:
    return [((x.shape[-1] - (size - 1) * stride,), x.dtype)]


def _neighbours(x: Array, size: int, stride: int) -> list[Array]:
    count = x.shape[-1] - (size - 1) * stride
    return [x[..., k * stride : k * stride + count] for k in range(size)]


def _portable(x: Array, *, size: int, stride: int) -> list[Array]:
    wires = _neighbours(x, size, stride)
    for i, j in _network(size):
        wires[i], wires[j] = jax.lax.min(wires[i], wires[j]), jax.lax.max(wires[i], wires[j])
    return [wires[size // 2]]


def _native(x: Any, *, size: int, stride: int) -> NativeCall:
    return NativeCall("median", {"size": size, "stride": stride}, [_network(size)])


def _tangents(
    operands: Sequence[Array], tangents: Sequence[Array], results: Sequence[Array], **window: int
) -> list[Array]:
    # The median follows whichever neighbour it equals.
    offsets: Array = np.zeros((), np.int32)
    for k, neighbour in enumerate(_neighbours(operands[0], **window)):
        offsets = jnp.where(neighbour == results[0], k * window["stride"], offsets)
    places = offsets + jnp.arange(results[0].shape[-1], dtype=np.int32)
    return [jnp.take_along_axis(tangents[0], places, -1, mode="clip")]


_KERNEL = Kernel("median", (1,), _results, {"portable": _portable, "cpu": Native(_native)})
_KERNEL.def_tangents(_tangents)
