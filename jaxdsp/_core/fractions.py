"""Exact products of sample counts and fractions, within int32."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Count, namespace


def scale_divmod(count: Count, up: Any, down: Any) -> tuple[Count, Count]:
    """`divmod(count * up, down)` for ints or int32 arrays. Terms reach 2**30, or traced 2**24."""
    if isinstance(count, int):
        return divmod(count * up, down)
    if namespace(count, up, down) is np:
        whole, remainder = np.divmod(count.astype(np.int64) * up, down)
        return whole.astype(np.int32), remainder.astype(np.int32)
    if isinstance(up, int) and isinstance(down, int) and max(up, down) > 2**24:
        return _bit_by_bit(count, up, down)
    periods, rest = _divmod(count, down)
    # rest * up may overflow, but its distance from a float estimate is small, and so is exact in
    # wrapping arithmetic.
    estimate = (rest.astype(np.float32) * (up / down)).astype(np.int32)
    correction, remainder = _divmod(rest * up - estimate * down, down)
    return periods * up + estimate + correction, remainder


def _bit_by_bit(count: Any, up: int, down: int) -> tuple[Any, Any]:
    """Sums the answers for the powers of two in a count that is not negative."""
    bits = np.arange(31, dtype=np.int32)
    tables = (v.astype(np.int32) for v in np.divmod(np.int64(up) << bits, down))
    wholes, rests = (jnp.where(count[..., None] >> bits & 1, table, 0) for table in tables)
    estimate = (rests.astype(np.float32).sum(-1) / down).round().astype(np.int32)
    correction, remainder = _divmod(rests.sum(-1, np.int32) - estimate * down, down)
    return wholes.sum(-1, np.int32) + estimate + correction, remainder


def _divmod(top: Any, bottom: Any) -> tuple[Any, Any]:
    """`divmod` by a positive int32. `//` and `%` make three divisions, each compiled apart."""
    top, bottom = jnp.broadcast_arrays(*(jnp.asarray(v, np.int32) for v in (top, bottom)))
    whole = jax.lax.div(top, bottom)
    whole -= top < whole * bottom
    return whole, top - whole * bottom


def whole_quotient(count: Any, divisor: int) -> Any:
    """`count // divisor` for int32 that is not negative. XLA takes three loops to round down."""
    return count // divisor if namespace(count) is np else jax.lax.div(count, np.int32(divisor))


def resampled_length(count: Count, up: Any, down: Any) -> Count:
    """`count * up / down`, rounded up: the length of a resampled signal."""
    whole, remainder = scale_divmod(count, up, down)
    return whole + (remainder > 0)


def nearest_length(count: Count, up: Any, down: Any) -> Count:
    """`count * up / down`, rounded as Python rounds."""
    whole, remainder = scale_divmod(count, up, down)
    return whole + (2 * remainder + whole % 2 > down)
