"""An attack/release follower, and the compressor built on it."""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, cast, coefficients, is_traced
from jaxdsp._core.track import Signal, Track
from jaxdsp._kernels.follow import follow

_DB_PER_NEPER = 20 / math.log(10)


def envelope(x: Signal, sample_rate: float, *, attack: Any = 0.005, release: Any = 0.05) -> Signal:
    """Follows `abs(x)` from zero, with one time constant upwards and another downwards.

    Args:
        x: Shape `(..., samples)`.
        sample_rate: In Hz.
        attack: Seconds to cover 63% of a rise; 0 is at once. Like `release`, it may be traced and
            may be an array that broadcasts with the leading axes of `x`.
        release: Seconds to cover 63% of a fall.

    Returns:
        Shape `(..., samples)`.

    Example:
        >>> dsp.envelope(jnp.array([-1.0, 0.0]), 1, attack=0, release=1 / np.log(2))
        Array([1. , 0.5], dtype=float32)
    """
    track = Track.of(x)
    times = _checked(track, attack=(attack, 0), release=(release, 0))
    return _envelope(track, checks.positive("sample_rate", sample_rate), *times)


def compressor(
    x: Signal,
    sample_rate: float,
    *,
    threshold: Any = -20.0,
    ratio: Any = 4.0,
    attack: Any = 0.005,
    release: Any = 0.05,
    knee: Any = 6.0,
    makeup: Any = 0.0,
) -> Signal:
    """A feed-forward compressor, whose gain reduction in dB is smoothed by `envelope`.

    Every setting may be traced, and may be an array that broadcasts with the leading axes of `x`.
    Channels are compressed separately.

    Args:
        x: Shape `(..., samples)`.
        sample_rate: In Hz.
        threshold: The level, in dB of full scale, above which it compresses.
        ratio: Decibels in for each decibel out above the threshold; at least 1.
        attack: Seconds for the reduction to set in.
        release: Seconds for it to fade.
        knee: The width in dB over which the ratio sets in.
        makeup: Gain in dB added afterwards.

    Returns:
        Shape `(..., samples)`.

    Example:
        >>> y = dsp.compressor(jnp.ones(4000), 16000, threshold=-40.0, ratio=2.0)
        >>> round(float(y[-1]), 3)
        0.1
    """
    track = Track.of(x)
    settings = _checked(
        track,
        attack=(attack, 0),
        release=(release, 0),
        threshold=(threshold, -np.inf),
        ratio=(ratio, 1),
        knee=(knee, 0),
        makeup=(makeup, -np.inf),
    )
    return _compressor(track, checks.positive("sample_rate", sample_rate), *settings)


def _checked(x: Track, **settings: tuple[Any, float]) -> list[Array]:
    """Each setting comes with its least value, to which a traced one is raised."""
    checked = {}
    for name, (value, least) in settings.items():
        array = coefficients(name, value)
        if is_traced(array):
            array = jnp.where(array < least, least, array)
        elif (array < least).any():
            raise ValueError(f"{name} must be at least {least}, got {array.min():g}")
        checked[name] = cast(array, x.dtype)
    checks.broadcast(**{name: array.shape for name, array in checked.items()}, x=x.data.shape[:-1])
    return list(checked.values())


def _smoothed(level: Array, rate: float, *times: Array) -> Array:
    # Below a hundredth of a sample the pole is zero to any precision that matters.
    attack, release = (jnp.exp(-1 / jnp.maximum(seconds * rate, 0.01)) for seconds in times)
    return follow(level, attack, release)


@jax.jit(static_argnums=1)
def _envelope(x: Track, rate: float, attack: Array, release: Array) -> Signal:
    return x.broadcast_with(_smoothed(abs(x.filled()), rate, attack, release)).zeroed()


@jax.jit(static_argnums=1)
def _compressor(x: Track, rate: float, attack: Array, release: Array, *curve: Array) -> Signal:
    threshold, ratio, knee, makeup = (setting[..., None] for setting in curve)
    data, knee = x.filled(), jnp.maximum(knee, 1e-6)
    over = _DB_PER_NEPER * jnp.log(jnp.maximum(abs(data), 1e-10)) - threshold
    bend = jnp.clip(over + knee / 2, 0, knee)
    reduction = (1 - 1 / ratio) * (bend**2 / (2 * knee) + jnp.maximum(over - knee / 2, 0))
    gain = jnp.exp((makeup - _smoothed(reduction, rate, attack, release)) / _DB_PER_NEPER)
    return x.broadcast_with(data * gain).signal()
