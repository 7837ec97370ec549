"""Resampling by a ratio that is not known until run time.

A filter made for each row's ratio removes what would alias, and doubles the rate. That leaves so
much room above the signal that a short, fixed interpolator can read it at any position.
"""

import functools
import math

import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._core.fractions import scaled
from jaxdsp._kernels.correlate import correlate
from jaxdsp._resampling.kaiser import QUALITIES, Quality

_LOWPASS = QUALITIES["medium"]
_READER, _DEGREE = Quality(6, 1.0, 9.6), 8


@functools.cache
def _reader_polynomials() -> np.ndarray:
    """Each tap's weight as a polynomial in the position's fraction less a half: `(taps, terms)`."""
    nodes = np.cos(np.pi * (np.arange(32) + 0.5) / 32) / 2
    lags = np.arange(1 - _READER.half_width, 1 + _READER.half_width)
    return np.polyfit(nodes, _READER(nodes[:, None] + 0.5 - lags), _DEGREE).T


def read_at_speed(x: Array, steps: Array, unit: int, fastest: float, size: int) -> Array:
    """Gives `size` samples, `steps / unit` apart, of rows that are zero beyond their ends.

    `steps` is int32 with one axis for each leading axis of `x`, and at most `fastest * unit`.
    """
    reach, margin = math.ceil(_LOWPASS.half_width * max(fastest, 1)), _READER.half_width // 2
    widening = jnp.maximum(steps.astype(x.dtype) / unit, 1)[..., None, None]
    times = (np.arange(-reach, reach + 1) - np.array([[0], [0.5]])).astype(x.dtype)
    room = x.shape[-1] + 2 * margin
    halves = correlate(x[..., None, :], _LOWPASS(times / widening) / widening, reach + margin, room)
    doubled = halves.swapaxes(-1, -2).reshape(*x.shape[:-1], 2 * room)

    whole, remainder = scaled(jnp.arange(size, dtype=np.int32), steps[..., None], unit // 2)
    u = remainder.astype(x.dtype) / (unit // 2) - 0.5
    terms = [
        functools.reduce(lambda total, c: total * u + c, polynomial.tolist())
        * jnp.take_along_axis(doubled, whole + (tap + 1), -1, mode="clip")
        for tap, polynomial in enumerate(_reader_polynomials())
    ]
    return sum(terms[1:], terms[0])
