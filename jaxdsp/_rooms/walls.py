"""The walls that give a shoebox a reverberation time.

Sabine's formula assumes a diffuse field. Between mirrors, sound that travels along the room meets
few walls and lasts much longer, so the decay is predicted from the images themselves, as by Lehmann
and Johansson (2008). Sound in the direction u meets q = sum_i |u_i| / size_i walls in a metre. If
each takes a factor exp(-loss) of the energy, what is still to arrive after r metres is

    S(s) = mean over u of exp(-s q) / q,   with s = loss r.

The curve's shape depends on the size alone, and the loss only stretches it.
"""

import functools
import math
from typing import Any

import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._runtime import Runtime

_DECIBEL = math.log(10) / 10
# The levels between which T30 fits its line, and the points along it that stand for the curve.
_FITTED_DB, _FITTED_POINTS = (-5, -35), (np.arange(8) + 0.5) / 8
_NEWTON_STEPS = 6


def shortest_rt60(size: Any, speed_of_sound: Any) -> Array:
    """Sabine's time for walls that absorb everything. Below it there is hardly a decay to time."""
    return 12 * math.log(10) / speed_of_sound / (1 / size).sum(-1)


def reflection_for(rt60: Array, size: Array, speed_of_sound: float, runtime: Runtime) -> Array:
    """The share of its amplitude that sound must keep at each wall, `(..., 1)`."""
    xp, (directions, shares) = runtime.xp, _octant(size.dtype)
    q = (directions / size[..., None]).sum(-2)[..., None, :]
    weights = shares / q / (shares / q).sum(-1, keepdims=True)

    def log_energy_and_slope(s: Array) -> tuple[Array, Array]:
        terms = weights * xp.exp(-s[..., None] * q)
        return xp.log(energy := terms.sum(-1)), -(terms * q).sum(-1) / energy

    def newton_step(s: Array, _: Any) -> Array:
        level, slope = log_energy_and_slope(s)
        return s + (_DECIBEL * np.array(_FITTED_DB, size.dtype) - level) / slope

    ends = runtime.for_each(range(_NEWTON_STEPS), newton_step, xp.zeros_like(size[..., :2]))
    span, points = ends[..., 1:] - ends[..., :1], _FITTED_POINTS.astype(size.dtype)
    levels, centred = log_energy_and_slope(ends[..., :1] + span * points)[0], points - 0.5
    slope = (levels * centred).sum(-1, keepdims=True) / (centred**2).sum() / span
    loss = -60 * _DECIBEL / (slope * speed_of_sound * rt60[..., None])
    return xp.exp(-loss / 2)


@functools.cache
def _octant(dtype: np.dtype) -> tuple[np.ndarray, np.ndarray]:
    """Directions `(3, count)` and their solid angles, by Gauss's rule in both angles."""
    nodes, weights = np.polynomial.legendre.leggauss(12)
    polar, azimuth = np.meshgrid(*[(nodes + 1) * np.pi / 4] * 2)
    across = np.sin(polar)
    directions = np.stack([across * np.cos(azimuth), across * np.sin(azimuth), np.cos(polar)])
    shares = np.outer(weights, weights) * across
    return directions.reshape(3, -1).astype(dtype), shares.ravel().astype(dtype)
