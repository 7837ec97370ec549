"""The kernel, its shapes and its derivative rules."""

from collections.abc import Sequence
from typing import Any

from jaxdsp._boundary import Track
from jaxdsp._boundary.parts import on_real_and_imag
from jaxdsp._core.dtypes import Array
from jaxdsp._ops.resample import cpu, cuda, reference
from jaxdsp._ops.resample.polyphase import Polyphase
from jaxdsp._primitive import Cuda, Kernel, Native, one_signal


def resample(
    x: Track, filter_: Polyphase, size: int, counts: Array, start: Array | None = None
) -> Track:
    """Gives `size` outputs a row, of which each clip's `counts` are valid.

    The first lies `start` ticks after the first input. `start` is int32, and only a smooth
    response may have one.
    """
    others = x.row_lengths, x.per_row(counts), *([] if start is None else [start])
    params = {"filter_": filter_, "size": size}
    y = on_real_and_imag(
        lambda part: _KERNEL(part, *others, runtime=x.runtime, **params)[0], x.data
    )
    return x.with_data(y, counts, zeroed=True)


def _transpose(
    cotangents: Sequence[Array],
    x: Any,
    lengths: Array,
    counts: Array,
    *start: Array,
    filter_: Polyphase,
    size: int,
) -> list[Array]:
    operands = *cotangents, counts, lengths, *(-s for s in start)
    return _KERNEL(*operands, filter_=filter_.adjoint(), size=x.shape[-1])


_KERNEL = Kernel(
    "resample",
    (1, 0, 0, 0),
    one_signal,
    reference.polyphase_filter,
    cpu=Native(cpu.plan),
    cuda=Cuda(cuda.plan),
)
_KERNEL.def_linear()
_KERNEL.def_transpose(_transpose)
