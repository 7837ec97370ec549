"""The definition, in plain JAX."""

from typing import Any

import jax.numpy as jnp

from jaxdsp._boundary.padded import valid_steps
from jaxdsp._core.dtypes import Array, complex_of, to_double
from jaxdsp._core.products import matmul
from jaxdsp._core.slicing import pad_time
from jaxdsp._framing.blocks import block_size, map_blocks, slice_time, sum_blocks
from jaxdsp._ops.covariance.reference import by_bins, moments
from jaxdsp._ops.solve.op import Parts, as_real_matrix, solve_hermitian
from jaxdsp._runtime import JAX


def prediction_errors(
    Y: Array, weights: Array, lengths: Array, *, taps: int, delay: int
) -> list[Array]:
    """The kernel. With P for the earlier frames and W for the weights, P W P^H G = P W Y^H."""
    (mics, _, frames), reach = Y.shape[-3:], delay + taps - 1
    Y = pad_time(jnp.where(valid_steps(lengths, Y.shape), Y, 0), reach, 0)
    weights = jnp.where(valid_steps(lengths, weights.shape), weights, 0)
    # The earlier frames are `taps` times the signal, and in double precision.
    size = block_size(JAX, (*Y.shape[:-3], frames), 4 * taps * mics * Y.shape[-2])

    def present_and_past(first: Any, count: int) -> tuple[Parts, Parts]:
        parts = by_bins(slice_time(Y, first, reach + count))
        real, imag = (
            jnp.concatenate([v[..., k : k + count] for k in reversed(range(taps))], -2)
            for v in parts
        )
        return (parts[0][..., reach:], parts[1][..., reach:]), (real, imag)

    def normal_equations(first: Any, count: int) -> tuple[Parts, Parts]:
        present, past = present_and_past(first, count)
        w = to_double(slice_time(weights, first, count))
        return moments(past, past, w), moments(past, present, w)

    G = solve_hermitian(*sum_blocks(JAX, normal_equations, frames, size))
    gains = as_real_matrix(G).swapaxes(-1, -2)  # This is G^H.

    def errors(first: Any, count: int) -> Array:
        present, past = present_and_past(first, count)
        left = jnp.concatenate(present, -2) - matmul(gains, jnp.concatenate(past, -2))
        left = left.astype(weights.dtype).swapaxes(-2, -3)
        return complex_of(left[..., :mics, :, :], left[..., mics:, :, :])

    X = map_blocks(JAX, errors, frames, size)
    return [jnp.where(valid_steps(lengths, X.shape), X, 0)]
