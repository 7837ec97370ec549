"""The kernel, its shapes and its derivative rules."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._ops.state_space import reference
from jaxdsp._ops.state_space.reference import section_matrices, to_analog
from jaxdsp._primitive import Kernel, Results


def traced_matrices(rows: Array, digital: bool, dtype: np.dtype) -> list[Array]:
    """`section_matrices` of traced rows, from float64: rounded to `dtype`, and the remainders."""
    return _KERNEL(rows, digital=digital, dtype=dtype)


def _results(rows: Any, *, digital: bool, dtype: np.dtype) -> Results:
    return [((rows.shape[-2], 3, 3), dtype)] * 2


def _tangents(
    operands: Sequence[Array],
    tangents: Sequence[Array],
    results: Sequence[Array],
    *,
    digital: bool,
    dtype: np.dtype,
) -> list[Array]:
    def convert(rows: Array) -> Array:
        analog = to_analog(rows) if digital else rows
        return section_matrices(analog, results[0][..., 1, 1]).astype(dtype)

    return [jax.jvp(convert, operands, tuple(tangents))[1], jnp.zeros_like(results[1])]


# It has no C++. It is a kernel because only within one may a traced value be float64.
_KERNEL = Kernel("state_space", (2,), _results, reference.rounded_matrices, uses_float64=True)
_KERNEL.def_tangents(_tangents)
