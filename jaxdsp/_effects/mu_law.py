"""Mu-law companding: the continuous curve of ITU-T G.711."""

import math

import numpy as np

from jaxdsp._boundary import Kind, Track, as_track, replayable, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, namespace
from jaxdsp._ops.elementwise.op import Elementwise

_MOST_LEVELS = 2**20


@replayable
def mu_compress(x: Kind | ArrayLike, *, mu: int = 255, quantize: bool = True) -> Kind:
    """Computes `sign(x) log(1 + mu |x|) / log(1 + mu)`, with librosa's values.

    Args:
        x: Any shape, at full scale 1.
        mu: One less than the number of codes.
        quantize: Whether to give int32 codes, from -128 to 127 for the default `mu`. Values past
            full scale get the last code.

    Returns:
        The shape of `x`.

    See Also:
        `mu_expand` is the inverse.

    References:
        ITU-T G.711, "Pulse code modulation (PCM) of voice frequencies".

    Example:
        >>> dsp.mu_compress(jnp.array([-1.0, 0.0, 0.1, 1.0]))
        Array([-128,    0,   75,  127], dtype=int32)
    """
    track, mu = as_track(x, rank=0, full_scale=True), checks.integer("mu", mu, 1, _MOST_LEVELS)
    return run(_compress, track, mu, math.log1p(mu), quantize=checks.flag("quantize", quantize))


@replayable
def mu_expand(x: Kind | ArrayLike, *, mu: int = 255, quantize: bool = True) -> Kind:
    """The inverse of `mu_compress`, with librosa's values.

    Args:
        x: Codes or compressed values, of any shape.
        mu: One less than the number of codes.
        quantize: Whether `x` holds codes, and not values from -1 to 1.

    Returns:
        The shape of `x`, at full scale 1.

    See Also:
        `mu_compress`.

    References:
        ITU-T G.711, "Pulse code modulation (PCM) of voice frequencies".

    Example:
        >>> dsp.mu_expand(jnp.array([-128, 0])).round(4)
        Array([-1.,  0.], dtype=float32)
    """
    track, mu = as_track(x, rank=0), checks.integer("mu", mu, 1, _MOST_LEVELS)
    nepers = math.log1p(mu) * (2 / (1 + mu) if checks.flag("quantize", quantize) else 1)
    return run(_expand, track, mu, nepers)


def _compress(x: Track, mu: int, nepers: float, *, quantize: bool) -> Track:
    y = _compression_curve(x.fill_padding(), mu, nepers, runtime=x.runtime, quantize=quantize)
    return x.with_data(y.astype(np.int32) - (mu + 1) // 2 if quantize else y)


def _expand(x: Track, mu: int, nepers: float) -> Track:
    return x.with_data(_expansion_curve(x.fill_padding(), mu, nepers, runtime=x.runtime))


def _sign(x: Array) -> Array:
    """Unlike sign(x) and abs(x), this gives the curve its true slope at zero."""
    return namespace(x).where(x < 0, -1, 1).astype(x.dtype)


@Elementwise
def _compression_curve(x: Array, mu: int, nepers: float, *, quantize: bool) -> Array:
    xp, sign = namespace(x), _sign(x)
    y = sign * xp.log1p(mu * sign * x) / nepers
    if not quantize:
        return y
    # A NaN has no code, and the cast to an integer would give each platform its own.
    return xp.where(x > -1, xp.clip(xp.ceil((y + 1) * (mu / 2)), 1, mu), 0)


@Elementwise
def _expansion_curve(x: Array, mu: int, nepers: float) -> Array:
    return _sign(x) * namespace(x).expm1(nepers * _sign(x) * x) / mu
