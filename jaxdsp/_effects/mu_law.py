"""Mu-law companding."""

import math

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core import checks
from jaxdsp._core.track import Signal, Track

_MOST_LEVELS = 2**20


def mu_compress(x: Signal, *, mu: int = 255, quantize: bool = True) -> Signal:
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
    return _compress(Track.of(x, rank=0), *_checked(mu, quantize))


def mu_expand(x: Signal, *, mu: int = 255, quantize: bool = True) -> Signal:
    """The inverse of `mu_compress`, whose arguments it takes, with librosa's values.

    Example:
        >>> dsp.mu_expand(jnp.array([-128, 0])).round(4)
        Array([-1.,  0.], dtype=float32)
    """
    return _expand(Track.of(x, rank=0), *_checked(mu, quantize))


def _checked(mu: int, quantize: bool) -> tuple[int, bool]:
    return checks.integer("mu", mu, 1, _MOST_LEVELS), checks.flag("quantize", quantize)


@jax.jit(static_argnums=(1, 2))
def _compress(x: Track, mu: int, quantize: bool) -> Signal:
    # Unlike sign(x) and abs(x), this has the curve's true slope at zero.
    sign = jnp.where(x.filled() < 0, -1, 1).astype(x.dtype)
    y = sign * jnp.log1p(mu * sign * x.filled()) / math.log1p(mu)
    if quantize:
        codes = jnp.where(x.filled() <= -1, 0, jnp.clip(jnp.ceil((y + 1) * (mu / 2)), 1, mu))
        y = codes.astype(np.int32) - (mu + 1) // 2
    return x.with_data(y).signal()


@jax.jit(static_argnums=(1, 2))
def _expand(x: Track, mu: int, quantize: bool) -> Signal:
    sign = jnp.where(x.filled() < 0, -1, 1).astype(x.dtype)
    nepers = math.log1p(mu) * (2 / (1 + mu) if quantize else 1)
    return x.with_data(sign * jnp.expm1(nepers * sign * x.filled()) / mu).signal()
