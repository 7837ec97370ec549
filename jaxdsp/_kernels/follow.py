"""An attack/release follower.

The follower is y[n] = p y[n-1] + (1 - p) x[n], with p = attack where x[n] > y[n-1] and p = release
elsewhere. Once those decisions are known it is a linear recurrence, which carries its derivatives.
"""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._core.track import delayed
from jaxdsp._kernels.allpole import allpole
from jaxdsp._kernels.kernel import Kernel, NativeCall, Results
from jaxdsp._kernels.pullback import Tangents, jvp_of


def follow(x: Array, attack: Array, release: Array) -> Array:
    """Runs the follower from zero. The poles' shapes broadcast with the leading axes of `x`."""
    return _KERNEL(x, attack, release)[0]


def _follow_decided(x: Array, rising: Array, attack: Array, release: Array) -> Array:
    pole = jnp.where(rising, attack[..., None], release[..., None])
    return allpole((1 - pole) * x, -pole[..., None, :])


def policy_iteration(x: Array, attack: Array, release: Array) -> tuple[Array, Array]:
    """Alternates a parallel scan with deciding anew, until the decisions hold.

    Each round settles at least the first wrong decision, so it always ends, and it typically
    settles most of them. Returns the decisions and the number of rounds.
    """

    def improve(carry: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        rising, _, rounds = carry
        before = delayed(_follow_decided(x, rising, attack, release), 1)
        # A decision within rounding of a tie makes no difference, so it is left as it is.
        clear = abs(x - before) > 16 * np.finfo(x.dtype).eps * before
        wrong = clear & ((x > before) != rising)
        return rising ^ wrong, wrong.any(), rounds + 1

    shape = np.broadcast_shapes(x.shape, (*attack.shape, 1), (*release.shape, 1))
    start = jnp.zeros(shape, bool), jnp.array(True), jnp.array(0)
    rising, _, rounds = jax.lax.while_loop(lambda carry: carry[1], improve, start)
    return rising, rounds


def _results(x: Any, *_: Any) -> Results:
    return [(x.shape[-1:], x.dtype)]


def _portable(x: Array, attack: Array, release: Array) -> list[Array]:
    return [_follow_decided(x, policy_iteration(x, attack, release)[0], attack, release)]


def _tangents(operands: Sequence[Array], tangents: Tangents, results: Sequence[Array]) -> Any:
    rising = operands[0] > delayed(results[0], 1)
    return jvp_of(lambda x, *poles: [_follow_decided(x, rising, *poles)])(operands, tangents)


_KERNEL = Kernel("follow", (1, 0, 0), _results, _portable, lambda *_: NativeCall("follow", {}))
_KERNEL.def_tangents(_tangents)
