"""The definition, in plain JAX: a loop over the frames, forwards and then back."""

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._core.slicing import take_time
from jaxdsp._framing.framing import cut_frames


def decode_row(
    observed: Array, length: Array, first: Array, steps: Array, last: Array, *, below: int
) -> list[Array]:
    """The kernel, for one row."""
    layers, _, bins, width = steps.shape
    above = width - 1 - below
    # Way j into bin i comes from bin i + j - above. The axes become: the layer and the bin after
    # the step, the layer before it, and the way.
    origins = jnp.arange(bins) + jnp.arange(width)[:, None] - above
    costs = take_time(steps[..., ::-1].mT, origins).transpose(1, 3, 0, 2)

    def forward(scores: jax.Array, frame: tuple[Array, Array]) -> tuple[jax.Array, Array]:
        t, seen = frame
        rows = jnp.pad(
            scores.reshape(layers, bins), [(0, 0), (above, below)], constant_values=-np.inf
        )
        ways = (cut_frames(rows, width, 1, bins).swapaxes(0, 1) + costs).reshape(layers * bins, -1)
        seen = jnp.pad(seen, (0, layers * bins - len(seen)), "edge")
        best = jnp.where(t > 0, ways.max(-1), first) + seen
        # Scores are kept relative to the highest, so that they stay small. A NaN rules a state out.
        best = jnp.where(best > -np.inf, best, -np.inf)
        best = best - jnp.where(best.max() > -np.inf, best.max(), 0)
        links = ways.argmax(-1).astype(np.min_scalar_type(layers * width))
        return jnp.where(t < length, best, scores), links

    def backward(state: jax.Array, frame: tuple[Array, Array]) -> tuple[jax.Array, Array]:
        t, links = frame
        layer, way = jnp.divmod(links[state].astype(np.int32), width)
        before = layer * bins + (state % bins + way - above).clip(0, bins - 1)
        return jnp.where(t < length, before, state), state

    times = jnp.arange(len(observed))
    scores, links = jax.lax.scan(forward, jnp.zeros_like(first), (times, observed))
    ends = scores + last
    states = jax.lax.scan(backward, ends.argmax().astype(np.int32), (times, links), reverse=True)[1]
    return [jnp.where(times < length, jnp.where(ends.max() > -np.inf, states, -1), 0)]
