"""The likeliest path through pitches that are each voiced or unvoiced (Viterbi, 1967)."""

import dataclasses
import functools
import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._core.framing import cut_frames
from jaxdsp._core.runtime import Runtime
from jaxdsp._kernels.kernel import Kernel, Native, Results, for_each_row
from jaxdsp._kernels.library import NativeCall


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


def likeliest(
    voiced: Array, unvoiced: Array, lengths: Array, how: Transitions, runtime: Runtime
) -> Array:
    """Each frame's bin, or `bins` more if it is unvoiced.

    `voiced` is probabilities, `(..., frames, bins)`, and `unvoiced` the finite log probability of
    each unvoiced state, `(..., frames)`.
    """
    return _KERNEL(voiced, unvoiced, lengths, runtime=runtime, how=how)[0]


@functools.lru_cache(maxsize=16)
def _tables(how: Transitions, bins: int, dtype: np.dtype) -> tuple[np.ndarray, np.ndarray, float]:
    """The `moves`, `leaving` and `least` of viterbi.cc."""
    reach = min(how.width // 2, bins - 1)
    triangle = 1 - abs(np.arange(-reach, reach + 1)) / ((how.width + 1) / 2)
    totals = np.convolve(np.ones(bins), triangle)[reach : reach + bins]
    with np.errstate(divide="ignore"):
        moves = np.log(np.outer([1 - how.switch, how.switch], triangle))
    # A limit that would keep some pitch from ever changing its voicing is no shortcut.
    rarest = min(how.switch, 1 - how.switch) / totals.max()
    least = math.log(how.least) if 0 < how.least < rarest else -math.inf
    return moves.astype(dtype), -np.log(totals).astype(dtype), least


def _results(voiced: Any, *_: Any, how: Transitions) -> Results:
    return [(voiced.shape[-2:-1], np.dtype(np.int32))]


def _decoded(voiced: Array, unvoiced: Array, length: Array, *, how: Transitions) -> list[Array]:
    frames, bins = voiced.shape
    moves, leaving, least = _tables(how, bins, voiced.dtype)
    width, reach = moves.shape[1], moves.shape[1] // 2

    def sources(values: Array) -> Array:
        """`(..., bins, width)`: for each bin, the values of those that can reach it."""
        edges = [(0, 0)] * (values.ndim - 1) + [(reach, reach)]
        return cut_frames(jnp.pad(values, edges, constant_values=-np.inf), width, 1, bins)

    # By the voicing after a step, the voicing before it, the bin after it and the bin before it.
    costs = sources(leaving) + moves[[[0, 1], [1, 0]]][:, :, None, :]
    costs = jnp.where(costs >= least, costs, -np.inf)

    def forward(scores: jax.Array, frame: tuple[Array, ...]) -> tuple[jax.Array, Array]:
        t, heard, unheard = frame
        ways = (sources(scores) + costs).swapaxes(1, 2).reshape(2, bins, 2 * width)
        best = jnp.where(t > 0, ways.max(-1), 0)
        best = best - best[1].max() + jnp.stack([jnp.log(heard), jnp.full_like(heard, unheard)])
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


def _native(voiced: Any, *_: Any, how: Transitions) -> NativeCall:
    moves, leaving, least = _tables(how, voiced.shape[-1], voiced.dtype)
    return NativeCall("viterbi", {"least": least}, [moves, leaving])


_RANKS = 2, 1, 0
_KERNEL = Kernel(
    "viterbi",
    _RANKS,
    _results,
    {"portable": for_each_row(_decoded, _RANKS), "cpu": Native(_native)},
)
