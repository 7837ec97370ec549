"""The kernel, its shapes and its derivative rules."""

from jaxdsp._boundary import Track
from jaxdsp._core.dtypes import Array
from jaxdsp._ops.halves import reference
from jaxdsp._primitive import Kernel, Native, jvp_of, one_signal


def halve(x: Track, ends: Array, taps: Array, before: int, size: int) -> list[Array]:
    """For both rows of `taps`, y[i] = sum_k taps[k] z[2 i + k] for i < size.

    z is the first `before` of `ends`, the valid samples of `x`, the other `ends`, and then zeros.
    """
    return _KERNEL(x.data, x.row_lengths, ends, taps, runtime=x.runtime, before=before, size=size)


_KERNEL = Kernel(
    "halves",
    (1, 0, 1, 2),
    lambda x, *_, size, **__: 2 * list(one_signal(x, size=size)),
    reference.filter_pairs,
    cpu=Native.named("halves", "before"),
)
_KERNEL.def_tangents(jvp_of(reference.filter_pairs))
