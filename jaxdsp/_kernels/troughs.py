"""YIN's troughs, and the probability that pYIN gives each pitch. troughs.cc has the formula."""

import dataclasses
import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array, namespace
from jaxdsp._core.fork import imported
from jaxdsp._core.runtime import Runtime
from jaxdsp._core.safe_math import vertex
from jaxdsp._core.slicing import delayed
from jaxdsp._kernels.kernel import Kernel, Native, Results
from jaxdsp._kernels.library import NativeCall


@dataclasses.dataclass(frozen=True)
class Candidates:
    """How troughs become probabilities of pitches.

    Attributes:
        bins: The number of pitches.
        thresholds: How many there are.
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
    lags, before, after = np.arange(d.shape[-1]), delayed(d, 1), delayed(d, -1)
    later = (d < before) & ((d <= after) | (lags == lags[-1]))
    return namespace(d).where(lags == 0, d < after, later)


def pitch_probabilities(d: Array, how: Candidates, runtime: Runtime) -> Array:
    """From the normalised differences `(..., lags)` to `(..., bins)`. It has no derivative."""
    return _KERNEL(runtime.stop_gradient(d), runtime=runtime, how=how)[0]


@functools.lru_cache(maxsize=16)
def _masses(count: int, beta: tuple[float, float], dtype: np.dtype) -> np.ndarray:
    below = imported("scipy.special").betainc(*beta, np.linspace(0, 1, count + 1))
    return np.diff(below).astype(dtype)


def _results(d: Any, *, how: Candidates) -> Results:
    return [((how.bins,), d.dtype)]


def _portable(d: Array, *, how: Candidates) -> list[Array]:
    trough, lags, decay = is_trough(d), np.arange(d.shape[-1]), float(np.log(how.q))
    levels = jnp.where(trough, jnp.floor(d * how.thresholds), np.inf)
    deepest = trough & (lags == jnp.where(trough, d, np.inf).argmin(-1, keepdims=True))

    def add(sums: jax.Array, threshold: tuple[Array, Array]) -> tuple[jax.Array, None]:
        below = levels <= threshold[0]
        ranks = below.cumsum(-1, d.dtype)
        shares = jnp.exp(decay * (ranks - 1)) * (1 - how.q) / -jnp.expm1(decay * ranks[..., -1:])
        shares = jnp.where(below, shares, how.fallback * deepest.astype(d.dtype))
        return sums + threshold[1] * shares, None

    steps = np.arange(how.thresholds, dtype=d.dtype), _masses(how.thresholds, how.beta, d.dtype)
    sums, _ = jax.lax.scan(add, jnp.zeros_like(d), steps)
    shifts = jnp.where((lags > 0) & (lags < lags[-1]), vertex(delayed(d, 1), d, delayed(d, -1)), 0)
    bins = how.octave * (how.top - jnp.log2((how.shortest + lags).astype(d.dtype) + shifts))
    bins = jnp.where(sums > 0, jnp.floor(bins + 0.5).clip(0, how.bins).astype(np.int32), -1)
    # Bins fall as lags rise, so a trough shares its bin if a later one's is as high.
    later = delayed(jax.lax.cummax(bins + 1, d.ndim - 1, reverse=True), -1) - 1
    place = jnp.vectorize(
        lambda at, values: jnp.zeros(how.bins, d.dtype).at[at].set(values, mode="drop"),
        signature="(n),(n)->(m)",
    )
    return [place(jnp.where(bins > later, bins, how.bins), sums)]


def _native(d: Any, *, how: Candidates) -> NativeCall:
    options = {name: getattr(how, name) for name in ("shortest", "top", "octave", "q", "fallback")}
    return NativeCall("troughs", options, [_masses(how.thresholds, how.beta, d.dtype)])


_KERNEL = Kernel("troughs", (1,), _results, {"portable": _portable, "cpu": Native(_native)})
