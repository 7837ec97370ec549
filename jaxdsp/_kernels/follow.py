"""An attack/release follower.

The follower is y[n] = p y[n-1] + (1 - p) x[n], with p = attack where x[n] > y[n-1] and p = release
elsewhere. Once those decisions are made it is a linear recurrence, which carries its derivatives.
"""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.blocks import block_size, scanned, steps_from
from jaxdsp._core.dtypes import Array
from jaxdsp._core.runtime import JAX, Runtime
from jaxdsp._core.slicing import delayed
from jaxdsp._kernels.allpole import allpole
from jaxdsp._kernels.cuda import Cuda
from jaxdsp._kernels.kernel import Kernel, Native, one_signal
from jaxdsp._kernels.pullback import Tangents, jvp_of
from jaxdsp._kernels.scan import Stepping, by_platform, scan


def follow(x: Array, attack: Array, release: Array, start: Array, runtime: Runtime) -> Array:
    """Runs the follower from y[-1] = `start`. That and the poles broadcast with the rows of `x`."""
    return _KERNEL(x, attack, release, start, runtime=runtime)[0]


def _previous(y: Array, start: Array) -> Array:
    return jnp.where(jnp.arange(y.shape[-1]) == 0, start[..., None], delayed(y, 1))


def _follow_decided(x: Array, rising: Array, attack: Array, release: Array, start: Array) -> Array:
    pole = jnp.where(rising, attack[..., None], release[..., None])
    carried = jnp.where(jnp.arange(x.shape[-1]) == 0, pole * start[..., None], 0)
    return allpole((1 - pole) * x + carried, -pole[..., None, :])


def policy_iteration(
    stepping: Stepping, x: Array, attack: Array, release: Array, start: Array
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

    def best(before: Array, rising: Array) -> tuple[Array, Array, Array]:
        pole = jnp.where(rising, fast, slow)
        return x + jnp.where(x > before, fast, slow) * (before - x), pole, (1 - pole) * x

    def improve(carry: tuple[Array, ...]) -> tuple[Array, ...]:
        y, _, rounds = carry
        before = _previous(y, start)
        rising = (x > before) & (rounds > 0)
        y = scan(stepping, best(before, rising), origin[..., :1], compose, apply)
        before = _previous(y, start)
        short = best(before, rising)[0] - y > tolerance * abs(y) + np.finfo(dtype).tiny
        return y, (short & ((x > before) != rising)).any(), rounds + 1

    least = jnp.where(jnp.isfinite(x), x, 0).min(-1, keepdims=True, initial=0)
    bound: tuple[Array, ...] = jnp.minimum(least, origin), jnp.array(True), jnp.array(0)
    y, _, rounds = jax.lax.while_loop(lambda carry: carry[1], improve, bound)
    return (sign * y).astype(dtype), rounds


def _portable(
    stepping: Stepping, x: Array, attack: Array, release: Array, start: Array
) -> list[Array]:
    def block(first: Any, count: int, level: Array) -> tuple[Array, Array]:
        y, _ = policy_iteration(stepping, steps_from(x, first, count), attack, release, level)
        return y, y[..., -1]

    return [
        scanned(JAX, block, start, x.shape[-1], block_size(JAX, x.shape, 4))[0]
        if x.shape[-1]
        else x
    ]


def _tangents(operands: Sequence[Array], tangents: Tangents, results: Sequence[Array]) -> Any:
    rising = operands[0] > _previous(results[0], operands[3])
    return jvp_of(lambda x, *rest: [_follow_decided(x, rising, *rest)])(operands, tangents)


_TABLE = {"cpu": Native.named("follow"), "cuda": Cuda.named("follow"), **by_platform(_portable)}
_KERNEL = Kernel("follow", (1, 0, 0, 0), one_signal, _TABLE, wide=True)
_KERNEL.def_tangents(_tangents)
