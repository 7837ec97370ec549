"""An attack/release follower.

The follower is y[n] = p y[n-1] + (1 - p) x[n], with p = attack where x[n] > y[n-1] and p = release
elsewhere. Once those decisions are made it is a linear recurrence, which carries its derivatives.
"""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._core.runtime import Runtime
from jaxdsp._core.slicing import delayed
from jaxdsp._kernels.allpole import allpole
from jaxdsp._kernels.kernel import Kernel, Native, one_signal
from jaxdsp._kernels.pullback import Tangents, jvp_of
from jaxdsp._kernels.scan import Stepping, by_platform, scan


def follow(x: Array, attack: Array, release: Array, runtime: Runtime) -> Array:
    """Runs the follower from zero. The poles' shapes broadcast with the leading axes of `x`."""
    return _KERNEL(x, attack, release, runtime=runtime)[0]


def _follow_decided(x: Array, rising: Array, attack: Array, release: Array) -> Array:
    pole = jnp.where(rising, attack[..., None], release[..., None])
    return allpole((1 - pole) * x, -pole[..., None, :])


def policy_iteration(
    stepping: Stepping, x: Array, attack: Array, release: Array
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
    x = sign * x.astype(np.float64)
    # An error in one step lasts for 1 / (1 - slow) of them.
    tolerance = np.finfo(dtype).eps * (1 - slow) + 16 * np.finfo(np.float64).eps

    def apply(step: tuple[Array, ...], y: Array) -> Array:
        return jnp.maximum(step[0], step[1] * y + step[2])

    def compose(early: tuple[Array, ...], late: tuple[Array, ...]) -> tuple[Array, ...]:
        return apply(late, early[0]), late[1] * early[1], late[1] * early[2] + late[2]

    def best(before: Array, rising: Array) -> tuple[Array, Array, Array]:
        pole = jnp.where(rising, fast, slow)
        return x + jnp.where(x > before, fast, slow) * (before - x), pole, (1 - pole) * x

    def improve(carry: tuple[Array, ...]) -> tuple[Array, ...]:
        y, _, rounds = carry
        before = delayed(y, 1)
        rising = (x > before) & (rounds > 0)
        y = scan(stepping, best(before, rising), jnp.zeros_like(x[..., :1]), compose, apply)
        before = delayed(y, 1)
        short = best(before, rising)[0] - y > tolerance * abs(y) + np.finfo(dtype).tiny
        return y, (short & ((x > before) != rising)).any(), rounds + 1

    least = jnp.where(jnp.isfinite(x), x, 0).min(-1, keepdims=True, initial=0)
    start: tuple[Array, ...] = jnp.broadcast_to(least, x.shape), jnp.array(True), jnp.array(0)
    y, _, rounds = jax.lax.while_loop(lambda carry: carry[1], improve, start)
    return (sign * y).astype(dtype), rounds


def _portable(stepping: Stepping, x: Array, attack: Array, release: Array) -> list[Array]:
    return [policy_iteration(stepping, x, attack, release)[0]]


def _tangents(operands: Sequence[Array], tangents: Tangents, results: Sequence[Array]) -> Any:
    rising = operands[0] > delayed(results[0], 1)
    return jvp_of(lambda x, *poles: [_follow_decided(x, rising, *poles)])(operands, tangents)


_TABLE = {"cpu": Native.named("follow"), **by_platform(_portable)}
_KERNEL = Kernel("follow", (1, 0, 0), one_signal, _TABLE, wide=True)
_KERNEL.def_tangents(_tangents)
