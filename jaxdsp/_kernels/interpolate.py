"""Reads between samples, by taps that are polynomials in the position (Farrow, 1988)."""

import functools
from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
import numpy as np

from jaxdsp._core.blocks import block_size, in_blocks
from jaxdsp._core.dtypes import Array
from jaxdsp._core.fractions import scaled
from jaxdsp._core.products import total
from jaxdsp._core.runtime import JAX, Runtime
from jaxdsp._core.slicing import pad_time, resized
from jaxdsp._kernels.kernel import Kernel, Native, one_signal
from jaxdsp._kernels.library import NativeCall
from jaxdsp._kernels.pullback import jvp_of

_TERMS, _TAPS = 8, 8  # As in interpolate.cc.

Response = Callable[[Array], Array]


def interpolate(
    halves: Array,
    step: Array,
    bits: int,
    size: int,
    response: Response,
    reach: int,
    runtime: Runtime,
) -> Array:
    """y[m] = sum_n response(m step / 2**bits + reach - 1 - n) x[n], with x zero beyond its end.

    Args:
        halves: The even and the odd samples of x, shape `(..., 2, samples)`.
        step: int32, shape `(...)`, from 0 to 2**24.
        bits: At most 24.
        size: The number of outputs.
        response: Hashable and smooth.
        reach: How far the response extends to each side; at most 8.
    """
    params = {"bits": bits, "size": size, "response": response, "reach": reach}
    return _KERNEL(halves, step, runtime=runtime, **params)[0]


@functools.lru_cache(maxsize=4)
def _table(response: Response, reach: int) -> np.ndarray:
    """Shape `(terms, taps)`, highest power first."""
    nodes = np.cos(np.pi * (np.arange(32) + 0.5) / 32) / 2
    weights = response(nodes[:, None] + (reach - 0.5) - np.arange(2 * reach))
    return np.polyfit(nodes, weights, _TERMS - 1)


def _portable(halves: Array, step: Array, *, bits: int, size: int, **filter_: Any) -> list[Array]:
    x = halves.swapaxes(-1, -2).reshape(*halves.shape[:-2], 2 * halves.shape[-1])
    x = pad_time(x, 0, 1)  # Positions past the end are clipped onto this zero.

    def block(offset: Any, count: int) -> Array:
        first, remainder = scaled(
            offset + jnp.arange(count, dtype=np.int32), step[..., None], 2**bits
        )
        u = remainder.astype(x.dtype) / 2**bits - 0.5
        return total(
            functools.reduce(lambda total, c: total * u + c, polynomial)
            * jnp.take_along_axis(x, first + tap, -1, mode="clip")
            for tap, polynomial in enumerate(_table(**filter_).T.tolist())
        )

    return [in_blocks(JAX, block, size, block_size(JAX, (*x.shape[:-1], size), 2))]


def _native(halves: Any, step: Any, *, bits: int, size: int, **filter_: Any) -> NativeCall:
    table = resized(_table(**filter_), 2 * _TAPS).reshape(_TERMS, _TAPS, 2).swapaxes(1, 2)
    return NativeCall("interpolate", {"bits": bits}, [np.ascontiguousarray(table, halves.dtype)])


_KERNEL = Kernel("interpolate", (2, 0), one_signal, {"portable": _portable, "cpu": Native(_native)})
_KERNEL.def_tangents(jvp_of(_portable))
