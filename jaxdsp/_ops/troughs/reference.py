"""The definition, in plain JAX."""

import dataclasses
import functools

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array, namespace
from jaxdsp._core.lazy import scipy
from jaxdsp._core.safe_math import parabola_vertex
from jaxdsp._core.slicing import shift_time


@dataclasses.dataclass(frozen=True)
class Candidates:
    """How troughs become probabilities of pitches.

    Attributes:
        bins: The number of pitches.
        thresholds: The number of thresholds.
        beta: The parameters of their distribution.
        shortest: The first lag, in samples.
        top: log2 of the first bin's period.
        octave: Bins in an octave.
        q: The ratio of each trough's probability to that of the one before.
        fallback: The probability of the deepest trough, where none is below the threshold.
    """

    bins: int
    thresholds: int
    beta: tuple[float, float]
    shortest: int
    top: float
    octave: int
    q: float
    fallback: float


def is_trough(d: Array) -> Array:
    """Where the last axis has a local minimum, its ends included."""
    lags, before, after = np.arange(d.shape[-1]), shift_time(d, 1), shift_time(d, -1)
    later = (d < before) & ((d <= after) | (lags == lags[-1]))
    return namespace(d).where(lags == 0, d < after, later)


@functools.lru_cache(maxsize=16)
def threshold_masses(count: int, beta: tuple[float, float], dtype: np.dtype) -> np.ndarray:
    """The probability of each threshold, under a beta distribution."""
    below = scipy.special.betainc(*beta, np.linspace(0, 1, count + 1))
    return np.diff(below).astype(dtype)


def weigh_troughs(d: Array, *, model: Candidates) -> list[Array]:
    """The kernel."""
    trough, lags, decay = is_trough(d), np.arange(d.shape[-1]), float(np.log(model.q))
    levels = jnp.where(trough, jnp.floor(d * model.thresholds), np.inf)
    deepest = trough & (lags == jnp.where(trough, d, np.inf).argmin(-1, keepdims=True))

    def add(sums: jax.Array, threshold: tuple[Array, Array]) -> tuple[jax.Array, None]:
        below = levels <= threshold[0]
        ranks = below.cumsum(-1, d.dtype)
        shares = jnp.exp(decay * (ranks - 1)) * (1 - model.q) / -jnp.expm1(decay * ranks[..., -1:])
        shares = jnp.where(below, shares, model.fallback * deepest.astype(d.dtype))
        return sums + threshold[1] * shares, None

    steps = (
        np.arange(model.thresholds, dtype=d.dtype),
        threshold_masses(model.thresholds, model.beta, d.dtype),
    )
    sums, _ = jax.lax.scan(add, jnp.zeros_like(d), steps)
    shifts = jnp.where(
        (lags > 0) & (lags < lags[-1]), parabola_vertex(shift_time(d, 1), d, shift_time(d, -1)), 0
    )
    bins = model.octave * (model.top - jnp.log2((model.shortest + lags).astype(d.dtype) + shifts))
    bins = jnp.where(sums > 0, jnp.floor(bins + 0.5).clip(0, model.bins).astype(np.int32), -1)
    # Bins fall as lags rise, so a trough shares its bin if a later one's is as high.
    later = shift_time(jax.lax.cummax(bins + 1, d.ndim - 1, reverse=True), -1) - 1
    place = jnp.vectorize(
        lambda at, values: jnp.zeros(model.bins, d.dtype).at[at].set(values, mode="drop"),
        signature="(n),(n)->(m)",
    )
    return [place(jnp.where(bins > later, bins, model.bins), sums)]
