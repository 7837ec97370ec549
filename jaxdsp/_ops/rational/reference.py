"""The definition, from two other operations."""

from typing import Any

from jaxdsp._core.dtypes import Array, to_double
from jaxdsp._core.slicing import resize_time
from jaxdsp._ops.allpole.op import allpole
from jaxdsp._ops.correlate.op import convolve
from jaxdsp._runtime import JAX, Runtime


def definition(
    x: Array,
    b: Array,
    a: Array,
    head: Array,
    *remainders: Array,
    needed: Any = None,
    runtime: Runtime = JAX,
) -> list[Array]:
    """The zeros and then the poles, in the operands' own precision."""
    b, a = (b + remainders[0], a + remainders[1]) if remainders else (b, a)
    drive = convolve(x, b, 0, x.shape[-1], runtime) + resize_time(head, x.shape[-1])
    return [allpole(drive, a[..., 1:, None], needed=needed, runtime=runtime)]


def filter_in_double(*operands: Array, runtime: Runtime = JAX) -> list[Array]:
    """The kernel."""
    dtype = operands[0].dtype
    return [definition(*map(to_double, operands), needed=dtype, runtime=runtime)[0].astype(dtype)]
