"""An attack/release follower, and the compressor built on it."""

import math

import numpy as np

from jaxdsp._boundary import Kind, Track, as_track, check_time_is_last, replayable, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, cast, namespace
from jaxdsp._core.safe_math import maximum_or_nan
from jaxdsp._ops.elementwise.op import Elementwise
from jaxdsp._ops.follow.op import follow
from jaxdsp._runtime.transfers import embed_constants_if_guarded

_DB_PER_NEPER = 20 / math.log(10)
_LEAST = {"attack": 0, "release": 0, "ratio": 1, "knee": 0, "ceiling": -200}


@replayable
def envelope(
    x: Kind | ArrayLike, sample_rate: float, *, attack: ArrayLike = 0.005, release: ArrayLike = 0.05
) -> Kind:
    """Follows `abs(x)` from zero, with one time constant upwards and another downwards.

    Args:
        x: Shape `(..., samples)`.
        sample_rate: In Hz.
        attack: Seconds to cover 63% of a rise; 0 is at once. Like `release`, it may be traced and
            may be an array that broadcasts with the leading axes of `x`.
        release: Seconds to cover 63% of a fall.

    Returns:
        Shape `(..., samples)`.

    See Also:
        `compressor` is built on it, and `rms` measures frames.

    References:
        D. Giannoulis, M. Massberg and J. D. Reiss, "Digital dynamic range compressor design: a
        tutorial and analysis", 2012.

    Example:
        >>> dsp.envelope(jnp.array([-1.0, 0.0]), 1, attack=0, release=1 / np.log(2))
        Array([1. , 0.5], dtype=float32)
    """
    track, rate = as_track(x), checks.positive("sample_rate", sample_rate)
    check_time_is_last(track)
    return run(_envelope, track, rate, checked_settings(track, attack=attack, release=release))


@replayable
def compressor(
    x: Kind | ArrayLike,
    sample_rate: float,
    *,
    threshold: ArrayLike = -20.0,
    ratio: ArrayLike = 4.0,
    attack: ArrayLike = 0.005,
    release: ArrayLike = 0.05,
    knee: ArrayLike = 6.0,
    makeup: ArrayLike = 0.0,
) -> Kind:
    """A feed-forward compressor, whose gain reduction in dB is smoothed by `envelope`.

    Every setting may be traced, and may be an array that broadcasts with the leading axes of `x`.
    Channels are compressed separately.

    Args:
        x: Shape `(..., samples)`, at full scale 1.
        sample_rate: In Hz.
        threshold: The level, in dB of full scale, above which it compresses.
        ratio: Decibels in for each decibel out above the threshold; at least 1.
        attack: Seconds for the reduction to set in.
        release: Seconds for it to fade.
        knee: The width in dB over which the ratio sets in.
        makeup: Gain in dB added afterwards.

    Returns:
        Shape `(..., samples)`.

    See Also:
        `stream.compressor` takes chunks, and `normalize_loudness` applies one gain to a clip.

    References:
        D. Giannoulis, M. Massberg and J. D. Reiss, "Digital dynamic range compressor design: a
        tutorial and analysis", 2012.

    Example:
        >>> y = dsp.compressor(jnp.ones(4000), 16000, threshold=-40.0, ratio=2.0)
        >>> round(float(y[-1]), 3)
        0.1
    """
    track, rate = as_track(x, full_scale=True), checks.positive("sample_rate", sample_rate)
    check_time_is_last(track)
    curve = {"threshold": threshold, "ratio": ratio, "knee": knee, "makeup": makeup}
    settings = checked_settings(track, attack=attack, release=release, **curve)
    return run(_compressor, track, rate, settings)


@embed_constants_if_guarded
def checked_settings(x: Track, **settings: ArrayLike) -> list[Array]:
    """A traced setting is raised to its least value."""
    checked = {}
    for name, value in settings.items():
        array = checks.within(name, value, least := _LEAST.get(name, -np.inf))
        checked[name] = cast(namespace(array).where(array < least, least, array), x.dtype)
    checks.broadcast(**{name: array.shape for name, array in checked.items()}, x=x.data.shape[:-1])
    return list(checked.values())


def pole_for(x: Track, seconds: Array, rate: float) -> Array:
    """The pole of a follower with that time constant."""
    # Below a hundredth of a sample the pole is zero to any precision that matters.
    return x.xp.exp(-1 / x.xp.maximum(seconds * rate, 0.01))


def _smooth(x: Track, level: Array, rate: float, times: list[Array], start: Array) -> Array:
    attack, release = (pole_for(x, seconds, rate) for seconds in times)
    return follow(level, attack, release, start, x.runtime)


def _envelope(x: Track, rate: float, times: list[Array]) -> Track:
    return x.broadcast_with(
        _smooth(x, x.xp.abs(x.fill_padding()), rate, times, np.zeros((), x.dtype))
    )


def _compressor(x: Track, rate: float, settings: list[Array]) -> Track:
    return compress(x, rate, settings, np.zeros((), x.dtype))[0]


def compress(x: Track, rate: float, settings: list[Array], start: Array) -> tuple[Track, Array]:
    """The soft knee of Giannoulis, Massberg and Reiss (2012), and their branching detector.

    It also returns the reduction in dB at each sample, which was `start` before the first.
    """
    data, (*curve, makeup) = x.fill_padding(), (setting[..., None] for setting in settings[2:])
    reduction = _smooth(
        x, _static_reduction(data, *curve, runtime=x.runtime), rate, settings[:2], start
    )
    return x.broadcast_with(_apply_reduction(data, reduction, makeup, runtime=x.runtime)), reduction


@Elementwise
def _static_reduction(x: Array, threshold: Array, ratio: Array, knee: Array) -> Array:
    xp = namespace(x)
    knee = xp.maximum(knee, 1e-6)
    over = _DB_PER_NEPER * xp.log(maximum_or_nan(xp.abs(x), 1e-10)) - threshold
    bend = xp.clip(over + knee / 2, 0, knee)
    return (1 - 1 / ratio) * (bend**2 / (2 * knee) + maximum_or_nan(over - knee / 2, 0))


@Elementwise
def _apply_reduction(x: Array, reduction: Array, makeup: Array) -> Array:
    return x * namespace(x).exp((makeup - reduction) / _DB_PER_NEPER)
