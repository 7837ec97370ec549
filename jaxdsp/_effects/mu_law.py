"""Mu-law companding: the continuous curve of ITU-T G.711."""

import math

import jax.numpy as jnp
import numpy as np

from jaxdsp._core import checks
from jaxdsp._core.boundary import as_track, run
from jaxdsp._core.dtypes import ArrayLike
from jaxdsp._core.padded import Kind
from jaxdsp._core.track import Track

_MOST_LEVELS = 2**20


def mu_compress(x: Kind | ArrayLike, *, mu: int = 255, quantize: bool = True) -> Kind:
    """Computes `sign(x) log(1 + mu |x|) / log(1 + mu)`, with librosa's values.

    Args:
        x: Any shape, at full scale 1.
        mu: One less than the number of codes.
        quantize: Whether to give int32 codes, from -128 to 127 for the default `mu`. Values past
            full scale get the last code.

    Returns:
        The shape of `x`.

    Example:
        >>> dsp.mu_compress(jnp.array([-1.0, 0.0, 0.1, 1.0]))
        Array([-128,    0,   75,  127], dtype=int32)
    """
    track, mu = as_track(x, rank=0), checks.integer("mu", mu, 1, _MOST_LEVELS)
    return run(_compress, track, mu, math.log1p(mu), quantize=checks.flag("quantize", quantize))


def mu_expand(x: Kind | ArrayLike, *, mu: int = 255, quantize: bool = True) -> Kind:
    """The inverse of `mu_compress`, whose arguments it takes, with librosa's values.

    Example:
        >>> dsp.mu_expand(jnp.array([-128, 0])).round(4)
        Array([-1.,  0.], dtype=float32)
    """
    track, mu = as_track(x, rank=0), checks.integer("mu", mu, 1, _MOST_LEVELS)
    nepers = math.log1p(mu) * (2 / (1 + mu) if checks.flag("quantize", quantize) else 1)
    return run(_expand, track, mu, nepers)


def _compress(x: Track, mu: int, nepers: float, *, quantize: bool) -> Track:
    # Unlike sign(x) and abs(x), this has the curve's true slope at zero.
    sign = jnp.where(x.filled() < 0, -1, 1).astype(x.dtype)
    y = sign * jnp.log1p(mu * sign * x.filled()) / nepers
    if quantize:
        codes = jnp.where(x.filled() <= -1, 0, jnp.clip(jnp.ceil((y + 1) * (mu / 2)), 1, mu))
        y = codes.astype(np.int32) - (mu + 1) // 2
    return x.with_data(y)


def _expand(x: Track, mu: int, nepers: float) -> Track:
    sign = jnp.where(x.filled() < 0, -1, 1).astype(x.dtype)
    return x.with_data(sign * jnp.expm1(nepers * sign * x.filled()) / mu)
