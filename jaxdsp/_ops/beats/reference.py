"""The definition, in plain JAX."""

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._core.slicing import shift_time


def chain_of_row(
    scores: Array, length: Array, period: Array, tightness: Array, *, longest: int
) -> list[Array]:
    """The kernel, for one row."""
    if not len(scores):
        return [scores.astype(np.int32)]
    # Sums grow with time, and in single precision would soon choose by rounding.
    times, scores = jnp.arange(len(scores), dtype=np.int32), scores.astype(np.float64)
    gaps = jnp.arange(1, min(2 * longest, len(scores)) + 1, dtype=np.int32)
    allowed = (gaps >= jnp.round(period / 2)) & (gaps <= 2 * period)
    costs = jnp.where(allowed, tightness * jnp.log(gaps.astype(np.float64) / period) ** 2, np.inf)

    def forward(recent: jax.Array, score: Array) -> tuple[jax.Array, tuple[jax.Array, ...]]:
        ways = recent - costs
        linked = (best := ways.max()) > -np.inf
        total = jnp.where(linked, best, 0) + score
        gap = jnp.where(linked, gaps[ways.argmax()], 0)
        return jnp.concatenate([total[None], recent[:-1]]), (total, gap)

    def backward(beat: Array, frame: tuple[Array, Array]) -> tuple[Array, Array]:
        t, gap = frame
        return jnp.where(beat == t, t - gap, beat), (beat == t).astype(np.int32)

    sums, steps = jax.lax.scan(forward, jnp.full_like(costs, -np.inf), scores)[1]
    audible = scores >= 0.01 * jnp.where(times < length, scores, -np.inf).max()
    steps = jnp.where(times >= audible.argmax(), steps, 0)
    return [jax.lax.scan(backward, _last_beat(sums, length), (times, steps), reverse=True)[1]]


def _last_beat(sums: Array, length: Array) -> Array:
    """The last local maximum of the sums that reaches half of their median."""
    times = jnp.arange(len(sums), dtype=np.int32)
    falls = (sums >= shift_time(sums, -1)) | (times == length - 1)
    peak = (sums > shift_time(sums, 1)) & falls & (times > 0) & (times < length)
    ranked, count = jnp.sort(jnp.where(peak, sums, np.inf)), peak.sum()
    strong = peak & (sums >= (ranked[(count - 1) // 2] + ranked[count // 2]) / 4)
    return jnp.where(strong.any(), jnp.where(strong, times, 0).max(), length - 1)
