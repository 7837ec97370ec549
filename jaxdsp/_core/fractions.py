"""Exact products of sample counts and fractions, within int32."""

import numpy as np

from jaxdsp._core.dtypes import Array


def scaled(count: Array, up: Array, down: Array) -> tuple[Array, Array]:
    """`divmod(count * up, down)` for ints or int32 arrays. The terms may reach 2**24."""
    if all(isinstance(value, int) for value in (count, up, down)):
        return divmod(count * up, down)
    periods, rest = count // down, count % down
    # rest * up may overflow, but its distance from a float estimate is small, and so is exact in
    # wrapping arithmetic.
    estimate = (rest.astype(np.float32) * (up / down)).astype(np.int32)
    excess = rest * up - estimate * down
    return periods * up + estimate + excess // down, excess % down


def scaled_up(count: Array, up: Array, down: Array) -> Array:
    """`count * up / down`, rounded up: the length of a resampled signal."""
    whole, remainder = scaled(count, up, down)
    return whole + (remainder > 0)


def scaled_nearest(count: Array, up: Array, down: Array) -> Array:
    """`count * up / down`, rounded as Python rounds."""
    whole, remainder = scaled(count, up, down)
    return whole + (2 * remainder + whole % 2 > down)
