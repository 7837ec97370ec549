"""A limiter that sees each peak coming (Hämäläinen, 2002)."""

import dataclasses
import math

import jax
import numpy as np

from jaxdsp._boundary import Kind, Track, as_track, check_time_is_last, replayable, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, cast, namespace
from jaxdsp._core.safe_math import maximum_or_nan, peak_or_nan
from jaxdsp._core.slicing import pad_time
from jaxdsp._effects.dynamics import checked_settings, pole_for
from jaxdsp._ops.correlate.op import correlate
from jaxdsp._ops.elementwise.op import Elementwise
from jaxdsp._ops.follow.op import follow

_FARTHEST = 2**14


@replayable
def limiter(
    x: Kind | ArrayLike,
    sample_rate: float,
    *,
    ceiling: ArrayLike = -1.0,
    lookahead: float = 0.005,
    release: ArrayLike = 0.05,
    channels: bool = False,
) -> Kind:
    """Lowers the gain smoothly ahead of each peak, so that no sample passes the ceiling.

    The result is not delayed, and a signal that stays below the ceiling is unchanged. Peaks between
    samples may still pass it; `true_peak` measures those.

    Args:
        x: Shape `(..., samples)`, at full scale 1.
        sample_rate: In Hz.
        ceiling: In dB of full scale, from -200 up. Like `release`, it may be traced, and may be an
            array that broadcasts with the leading axes of `x`.
        lookahead: Seconds over which the gain falls before a peak; at least one sample.
        release: Seconds for 63% of the reduction in dB to fade.
        channels: Whether the axis before time holds channels, which then share one gain.

    Returns:
        Shape `(..., samples)`.

    See Also:
        `stream.limiter` takes chunks, and `compressor` acts gradually.

    References:
        P. Hämäläinen, "Smoothing of the control signal without clipped output in digital peak
        limiters", 2002.

    Example:
        >>> y = dsp.limiter(jnp.full(99, 0.25).at[90].set(2), 1000, ceiling=-6.0206)
        >>> y[jnp.array([84, 90])].round(4)
        Array([0.25, 0.5 ], dtype=float32)
    """
    linked = checks.flag("channels", channels)
    track = as_track(x, rank=1 + linked, full_scale=True)
    check_time_is_last(track)
    settings = checked_limiter(track, sample_rate, ceiling, lookahead, release, linked)
    return run(_limiter, track, settings)


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Limiter:
    """The ceiling in dB, the release in seconds, and how many samples it looks ahead."""

    ceiling: Array
    release: Array
    rate: float
    ahead: int = jax.tree.static()
    linked: bool = jax.tree.static()


def checked_limiter(
    x: Track,
    sample_rate: float,
    ceiling: ArrayLike,
    lookahead: float,
    release: ArrayLike,
    linked: bool,
) -> Limiter:
    """The settings of `limiter`."""
    rate = checks.positive("sample_rate", sample_rate)
    ahead = max(round(checks.number("lookahead", lookahead, 0, _FARTHEST / rate) * rate), 1)
    level, seconds = checked_settings(x, ceiling=ceiling, release=release)
    return Limiter(level, seconds, rate, ahead, linked)


def limit(x: Track, settings: Limiter, recent: Array) -> tuple[Array, Array]:
    """Limits all but the last `ahead` samples of `x`, which has that many more than are new.

    The reduction that a sample needs is held from when it arrives until it leaves, and then
    released. A mean of the last `ahead + 1` such values is smooth, and still at least what that
    sample needs.

    `recent` is the last `ahead` held reductions. They come back too, followed by the new ones.
    """
    xp, runtime, data, ahead = x.xp, x.runtime, x.data, settings.ahead
    size, decibels = x.size - ahead, cast(settings.ceiling, x.dtype)[..., None]
    # The margin keeps rounding from lifting the ceiling.
    margin = (2 + xp.abs(runtime.stop_gradient(decibels)) / 4) * np.finfo(x.dtype).eps
    top = xp.exp(decibels * (math.log(10) / 20)) * (1 - margin)
    peaks = peak_or_nan(xp.abs(data), (-2,)) if settings.linked else data
    needed = _running_maximum(_excess(peaks, top, runtime=runtime), ahead + 1)

    pole = pole_for(x, cast(settings.release, x.dtype), settings.rate)
    held = follow(needed, np.zeros((), x.dtype), pole, recent[..., -1], runtime)
    held = xp.concatenate([recent + xp.zeros_like(held.sum(-1, keepdims=True)), held], -1)
    bell = np.hanning(ahead + 3)[1:-1]
    reduction = correlate(held, (bell / bell.sum()).astype(x.dtype), 0, size, runtime)
    return _reduce(data[..., :size], reduction, top, runtime=runtime), held


def _limiter(x: Track, settings: Limiter) -> Track:
    ahead = settings.ahead
    longer = x.unpadded_like(pad_time(x.fill_padding(), ahead, ahead))
    return x.broadcast_with(limit(longer, settings, np.zeros(ahead, x.dtype))[0][..., ahead:])


def _running_maximum(values: Array, width: int) -> Array:
    """The maximum of each run of `width` values, from runs that double in length."""
    done = 1
    while step := min(done, width - done):
        values = maximum_or_nan(values[..., step:], values[..., : values.shape[-1] - step])
        done += step
    return values


@Elementwise
def _excess(x: Array, top: Array) -> Array:
    """In nepers."""
    xp = namespace(x)
    return xp.log(maximum_or_nan(xp.abs(x), top) / top)


@Elementwise
def _reduce(x: Array, reduction: Array, top: Array) -> Array:
    """The clipping takes off no more than rounding added."""
    xp = namespace(x)
    y = x * xp.exp(-reduction)
    return xp.where(y > top, top, xp.where(y < -top, -top, y))
