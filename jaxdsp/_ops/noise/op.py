"""The operation."""

import math
from typing import Any, TypeAlias

import jax
import numpy as np

from jaxdsp._boundary import compile_body
from jaxdsp._core.dtypes import Array, real_dtype
from jaxdsp._ops.noise import cpu, reference
from jaxdsp._ops.threefry.op import bits_of_rows, is_counting
from jaxdsp._runtime import Operation, Runtime

Key: TypeAlias = jax.Array | np.random.Generator
# Drawing this much noise takes about as long as a call does.
_FEWEST_VALUES = 2**14


def drawn_count(key: Array, count: int, least: int = 1) -> int:
    """How many values a plain call draws for `count`: 2^k or 3 * 2^k, so that few sizes compile."""
    if not is_counting(key):
        return count
    power = 1 << (max(count, least) - 1).bit_length()
    return 3 * power // 4 if 3 * power // 4 >= max(count, least) else power


def noise_like(key: Key, x: Array, runtime: Runtime, number: int | None = None) -> Array:
    """Standard normal noise from a stream of `key`. A longer row only appends to its own."""
    if not isinstance(key, np.random.Generator):
        rows, size = math.prod(x.shape[:-1]), x.shape[-1]
        noise = _NORMAL(key, runtime=runtime, number=number, rows=rows, size=size, dtype=x.dtype)
        return noise.reshape(x.shape)
    if x.dtype.kind == "c":
        return key.standard_normal((*x.shape, 2), real_dtype(x.dtype)).view(x.dtype)[..., 0]
    return key.standard_normal(x.shape, x.dtype)


def _draw_on_numpy(key: Array, *, runtime: Runtime, rows: int, size: int, **params: Any) -> Array:
    """One program serves all sizes of the usual draw. Others compile at a rounded-up size."""
    if params["dtype"] == np.float32 and is_counting(key):
        return cpu.normal_from_bits(bits_of_rows(key, params["number"], rows, size, runtime))
    more = drawn_count(key, rows)
    longer = drawn_count(key, size, _FEWEST_VALUES // max(more, 1))
    return np.asarray(_compiled(key, rows=more, size=longer, **params))[:rows, :size]


_compiled = compile_body(reference.normal_rows)
_NORMAL = Operation(on_jax=reference.normal_rows, on_numpy=_draw_on_numpy)
