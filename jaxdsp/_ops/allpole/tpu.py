"""The form for a TPU, which has no complex128: a complex recurrence is solved as a real one."""

from collections.abc import Sequence

import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array, complex_of, is_complex, real_dtype, to_double
from jaxdsp._ops.allpole import reference
from jaxdsp._ops.recurrence.reference import two_states
from jaxdsp._ops.scan import BLOCK


def solve(x: Array, a: Array, needed: np.dtype) -> Array:
    """`reference.solve`, for real or complex coefficients."""
    if not is_complex(a):
        return reference.solve(BLOCK, x, a, needed)
    signal, weights = ([to_double(v.real), to_double(v.imag)] for v in (x, a))
    y = allpole_of_parts(signal, weights, needed)
    return complex_of(*(part.astype(real_dtype(x.dtype)) for part in y))


def allpole_of_parts(x: Sequence[Array], a: Sequence[Array], needed: np.dtype) -> Sequence[Array]:
    """The complex recurrence in real arithmetic. Each array is a real and an imaginary part."""
    *batch, size = jnp.broadcast_shapes(*(v.shape for v in x), (*a[0].shape[:-2], 1))
    real, imag = (jnp.broadcast_to(v, (*v.shape[:-1], size)) for v in a)
    if real.shape[-2] == 1:
        p, q = -real[..., 0, :], -imag[..., 0, :]
        return two_states(BLOCK, x, (p, -q, q, p))

    # With the two parts of each sample in turn, it is a real recurrence of order 2 * order + 1.
    def interleave(first: Array, second: Array, axis: int) -> Array:
        pairs = jnp.stack(jnp.broadcast_arrays(first, second), axis)
        return pairs.reshape(*pairs.shape[: axis - 1], -1, *pairs.shape[pairs.ndim + axis + 1 :])

    zero = jnp.zeros_like(real[..., :1, :])
    of_real = jnp.concatenate([interleave(-imag, real, -2), zero], -2)
    of_imag = jnp.concatenate([zero, interleave(real, imag, -2)], -2)
    y = reference.solve(BLOCK, interleave(x[0], x[1], -1), interleave(of_real, of_imag, -1), needed)
    y = y.reshape(*batch, size, 2)
    return y[..., 0], y[..., 1]
