"""The definition, in plain JAX."""

import dataclasses
import functools
import math

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._framing.framing import cut_frames


@dataclasses.dataclass(frozen=True)
class Transitions:
    """The model of a step from one frame to the next.

    Attributes:
        width: The bins spanned by a triangle, which gives the probability of each move.
        switch: The probability that the voicing changes.
        least: A step that is less likely than this is forbidden.
    """

    width: int
    switch: float
    least: float


@functools.lru_cache(maxsize=16)
def transition_tables(
    model: Transitions, bins: int, dtype: np.dtype
) -> tuple[np.ndarray, np.ndarray, float]:
    """Log probabilities: of each move, of the normalising of each bin's moves, and the least."""
    reach = min(model.width // 2, bins - 1)
    triangle = 1 - abs(np.arange(-reach, reach + 1)) / ((model.width + 1) / 2)
    totals = np.convolve(np.ones(bins), triangle)[reach : reach + bins]
    with np.errstate(divide="ignore"):
        moves = np.log(np.outer([1 - model.switch, model.switch], triangle))
    # Unlikely moves are pruned, unless that would keep some pitch from changing its voicing.
    rarest = min(model.switch, 1 - model.switch) / totals.max()
    least = math.log(model.least) if 0 < model.least < rarest else -math.inf
    return moves.astype(dtype), -np.log(totals).astype(dtype), least


def decode_row(voiced: Array, unvoiced: Array, length: Array, *, model: Transitions) -> list[Array]:
    """The kernel, for one row."""
    frames, bins = voiced.shape
    moves, leaving, least = transition_tables(model, bins, voiced.dtype)
    width, reach = moves.shape[1], moves.shape[1] // 2

    def sources(values: Array) -> Array:
        """`(..., bins, width)`: for each bin, the values of those that can reach it."""
        edges = [(0, 0)] * (values.ndim - 1) + [(reach, reach)]
        return cut_frames(jnp.pad(values, edges, constant_values=-np.inf), width, 1, bins)

    # The axes are the voicing after a step and before it, then the bin after it and before it.
    costs = sources(leaving) + moves[[[0, 1], [1, 0]]][:, :, None, :]
    costs = jnp.where(costs >= least, costs, -np.inf)

    def forward(scores: jax.Array, frame: tuple[Array, ...]) -> tuple[jax.Array, Array]:
        t, p_voiced, log_unvoiced = frame
        ways = (sources(scores) + costs).swapaxes(1, 2).reshape(2, bins, 2 * width)
        best = jnp.where(t > 0, ways.max(-1), 0)
        observed = jnp.stack([jnp.log(p_voiced), jnp.full_like(p_voiced, log_unvoiced)])
        best = best - best[1].max() + observed
        links = ways.argmax(-1).astype(np.min_scalar_type(2 * width)).reshape(-1)
        return jnp.where(t < length, best, scores), links

    def backward(state: jax.Array, frame: tuple[Array, Array]) -> tuple[jax.Array, Array]:
        t, links = frame
        layer, offset = jnp.divmod(links[state].astype(np.int32), width)
        before = layer * bins + (state % bins + offset - reach).clip(0, bins - 1)
        return jnp.where(t < length, before, state), jnp.where(t < length, state, 0)

    times, start = jnp.arange(frames), jnp.zeros_like(unvoiced, shape=(2, bins))
    scores, links = jax.lax.scan(forward, start, (times, voiced, unvoiced))
    last = scores.argmax().astype(np.int32)
    return [jax.lax.scan(backward, last, (times, links), reverse=True)[1]]
