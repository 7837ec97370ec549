"""Tells JAX and XLA that a kernel's rows are independent, whichever implementation runs them."""

from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._core.shapes import nominal_size
from jaxdsp._runtime import jax_compat


def vary_alike(*arrays: Array) -> list[Array]:
    """Under `shard_map`, marks all arrays as varying over every mesh axis that any does."""
    varying = [jax.typeof(x).manual_axis_type.varying for x in arrays]
    union = frozenset().union(*varying)
    return [
        x if own == union else jax.lax.pcast(x, tuple(union - own), to="varying")
        for x, own in zip(arrays, varying, strict=True)
    ]


def result_type(operands: Sequence[Any], rank: int, shape: tuple[int, ...], dtype: np.dtype) -> Any:
    """A result's type, to which explicit sharding of the `rank` batch axes carries over."""
    first = max(operands, key=lambda x: any(x.sharding.spec[:rank]))
    spec = jax.P(*first.sharding.spec[:rank], *[None] * (len(shape) - rank))
    sharding = first.sharding.update(spec=spec)
    return first.update(shape=shape, dtype=dtype, weak_type=False, sharding=sharding)


def split_operands(ctx: Any, tables: Sequence[np.ndarray], batch: tuple[int, ...]) -> list[Any]:
    """The operands' types if the compiler, and not `shard_map`, may split the call; else none.

    XLA splits every operand alike, so a shared one needs a copy for each device. Without that it
    would gather a sharded batch onto every device before an opaque call.
    """
    devices = jax_compat.partitioned_devices(ctx)
    if devices == 1 or nominal_size(batch) <= 1:
        return []
    types = []
    for x in (*ctx.avals_in, *(table[(None,) * len(batch)] for table in tables)):
        copies = (max(size, min(full, devices)) for size, full in zip(x.shape, batch, strict=False))
        types.append(jax.core.ShapedArray((*copies, *x.shape[len(batch) :]), x.dtype))
    return types
