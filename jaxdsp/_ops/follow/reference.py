"""The definition, in plain JAX."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._core.slicing import shift_time
from jaxdsp._framing.blocks import block_size, scan_blocks, slice_time
from jaxdsp._ops.scan import scan_samples
from jaxdsp._runtime import JAX


def follow_in_blocks(
    scan_block: int, x: Array, attack: Array, release: Array, start: Array
) -> list[Array]:
    """The kernel. A long row is solved a block at a time, to bound its memory."""

    def block(first: Any, count: int, level: Array) -> tuple[Array, Array]:
        y, _ = policy_iteration(scan_block, slice_time(x, first, count), attack, release, level)
        return y, y[..., -1]

    if not x.shape[-1]:
        return [x]
    return [scan_blocks(JAX, block, start, x.shape[-1], block_size(JAX, x.shape, 4))[0]]


def previous_levels(y: Array, start: Array) -> Array:
    """y[n - 1] for each n."""
    return jnp.where(jnp.arange(y.shape[-1]) == 0, start[..., None], shift_time(y, 1))


def policy_iteration(
    scan_block: int, x: Array, attack: Array, release: Array, start: Array
) -> tuple[Array, Array]:
    """Alternates a scan with deciding anew (Howard, 1960). Returns y and the number of rounds.

    With the right sign on x, y[n] is the larger of what the two poles would give, so every round's
    result is a lower bound. The scan also keeps y[n] above what the round before found, and maps
    y -> max(floor, p y + b) compose. That makes the first round exact where either pole is zero.
    Each round settles at least the first wrong decision, so it always ends.
    """
    dtype, sign = x.dtype, jnp.where(attack <= release, 1.0, -1.0)[..., None]
    poles = jnp.minimum(attack, release), jnp.maximum(attack, release)
    fast, slow = (pole[..., None].astype(np.float64) for pole in poles)
    start = sign[..., 0] * start.astype(np.float64)
    x, origin = jnp.broadcast_arrays(sign * x.astype(np.float64), start[..., None])
    # An error in one step lasts for 1 / (1 - slow) of them.
    tolerance = np.finfo(dtype).eps * (1 - slow) + 16 * np.finfo(np.float64).eps

    def apply(step: tuple[Array, ...], y: Array) -> Array:
        return jnp.maximum(step[0], step[1] * y + step[2])

    def compose(early: tuple[Array, ...], late: tuple[Array, ...]) -> tuple[Array, ...]:
        return apply(late, early[0]), late[1] * early[1], late[1] * early[2] + late[2]

    def best_step(before: Array, rising: Array) -> tuple[Array, Array, Array]:
        pole = jnp.where(rising, fast, slow)
        return x + jnp.where(x > before, fast, slow) * (before - x), pole, (1 - pole) * x

    def improve(carry: tuple[Array, ...]) -> tuple[Array, ...]:
        y, _, rounds = carry
        before = previous_levels(y, start)
        rising = (x > before) & (rounds > 0)
        y = scan_samples(best_step(before, rising), origin[..., :1], compose, apply, scan_block)
        before = previous_levels(y, start)
        short = best_step(before, rising)[0] - y > tolerance * abs(y) + np.finfo(dtype).tiny
        return y, (short & ((x > before) != rising)).any(), rounds + 1

    least = jnp.where(jnp.isfinite(x), x, 0).min(-1, keepdims=True, initial=0)
    bound: tuple[Array, ...] = jnp.minimum(least, origin), jnp.array(True), jnp.array(0)
    y, _, rounds = jax.lax.while_loop(lambda carry: carry[1], improve, bound)
    return (sign * y).astype(dtype), rounds
