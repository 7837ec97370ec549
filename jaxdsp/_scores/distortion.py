"""Signal-to-distortion ratios."""

import jax

from jaxdsp._boundary import Signal, Track, check_time_is_last, refuse_any, replayable, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, namespace
from jaxdsp._core.safe_math import inverse_level
from jaxdsp._ops.elementwise.op import Elementwise
from jaxdsp._ops.projection.op import projection_ratio
from jaxdsp._scores.pairs import checked_pair, if_long_enough, with_common_lengths

_LONGEST_FILTER = 2**14


@replayable
def sdr(estimate: Signal, target: Signal, *, filter_length: int = 512) -> jax.Array:
    """BSS Eval's signal-to-distortion ratio in dB, which forgives any short filter.

    The signal is the part of the estimate that filtering the target can give, and the distortion is
    the rest. The values are fast_bss_eval's in float64, within ±120 dB.

    Args:
        estimate: Shape `(..., samples)`.
        target: The same shape.
        filter_length: The filter's taps. A clip must have more samples than that.

    Returns:
        Shape `(...)`.

    See Also:
        `si_sdr` forgives only a gain. `jaxdsp.losses.permutation_invariant` matches sources first.

    References:
        E. Vincent, R. Gribonval and C. Févotte, "Performance measurement in blind audio source
        separation", 2006.

    Example:
        >>> target, noise = jax.random.normal(jax.random.key(0), (2, 64000))
        >>> estimate = dsp.lfilter([0, 0.8, 0.6], 1, target) + noise / 10
        >>> round(float(dsp.metrics.sdr(estimate, target)))
        20
    """
    x, y = checked_pair(estimate, target, precise=True)
    taps = checks.integer("filter_length", filter_length, 1, _LONGEST_FILTER)
    check_time_is_last(x, taps)
    score, short, lengths = run(_sdr, x, y, taps=taps)
    message = f"a clip must have more samples than filter_length={taps} to be scored, got "
    refuse_any(short, message + "{}{place}", lengths)
    return score


def _sdr(x: Track, y: Track, *, taps: int) -> tuple[Array, ...]:
    x, y = with_common_lengths(x, y)
    ours, wanted = (v.fill_padding() * v.safe_scale() for v in (x, y))
    # Rows that are shorter than the filter have no score, and must not cost what it would.
    score = projection_ratio(ours, wanted, min(taps, x.size + 1), x.runtime)
    return if_long_enough(score, x.row_lengths, taps + 1, x)


@replayable
def si_sdr(
    estimate: Signal, target: Signal, *, zero_mean: bool = True, eps: float = 1e-8
) -> jax.Array:
    """The scale-invariant signal-to-distortion ratio in dB.

    Args:
        estimate: Shape `(..., samples)`, with two samples or more.
        target: The same shape.
        zero_mean: Whether to subtract each signal's mean first.
        eps: Keeps silence and a perfect estimate finite. It is relative to each signal's level, so
            the result is the same at any scale.

    Returns:
        Shape `(...)`.

    See Also:
        `jaxdsp.losses.si_sdr` is its negative, and `sdr` forgives a filter too.

    References:
        J. Le Roux and others, "SDR: half-baked or well done?", 2019.

    Example:
        >>> estimate, target = jnp.array([10.0, 1.0]), jnp.array([3.0, 0.0])
        >>> round(float(dsp.metrics.si_sdr(estimate, target, zero_mean=False)))
        20
    """
    x, y = checked_pair(estimate, target)
    zero_mean, eps = checks.flag("zero_mean", zero_mean), checks.positive("eps", eps)
    check_time_is_last(x)
    score, short, lengths = run(_si_sdr, x, y, eps, zero_mean=zero_mean)
    refuse_any(short, "a clip must have 2 samples or more to be scored, got {}{place}", lengths)
    return score


def _si_sdr(x: Track, y: Track, eps: float, *, zero_mean: bool) -> tuple[Array, ...]:
    x, y = with_common_lengths(x, y)
    return if_long_enough(scale_invariant_ratio(x, y, eps, zero_mean), x.row_lengths, 2, x)


def scale_invariant_ratio(x: Track, y: Track, eps: float, zero_mean: bool) -> Array:
    """SI-SDR in dB, of signals with common lengths. They are scaled to a mean magnitude of 1."""
    xp, runtime, pair = x.xp, x.runtime, (x.fill_padding(), y.fill_padding())
    count = xp.maximum(x.row_lengths[..., None], 1).astype(x.dtype)
    averages = xp.stack(_values_and_magnitudes.sums(*pair, runtime=runtime)) / count
    means, sizes = averages[:2] * zero_mean, runtime.stop_gradient(averages[2:])
    x_gain, y_gain = inverse_level(sizes)
    if x.is_padded:  # Padding that holds the mean comes to zero.
        pair = xp.where(x.mask, pair[0], means[0]), xp.where(x.mask, pair[1], means[1])
    cross, energy = _projection.sums(*pair, *means, y_gain, runtime=runtime)
    scale = cross * x_gain / (energy + eps)
    distortion = _distortion.sums(*pair, *means, x_gain, y_gain * scale, runtime=runtime)
    ratio = (scale**2 * energy / (distortion + eps))[..., 0]
    return 10 * xp.log10(ratio + eps)


@Elementwise
def _values_and_magnitudes(x: Array, y: Array) -> tuple[Array, ...]:
    return x, y, namespace(x).abs(x), namespace(x).abs(y)


@Elementwise
def _projection(
    x: Array, y: Array, x_mean: Array, y_mean: Array, y_gain: Array
) -> tuple[Array, Array]:
    wanted = (y - y_mean) * y_gain
    return (x - x_mean) * wanted, wanted**2


@Elementwise
def _distortion(
    x: Array, y: Array, x_mean: Array, y_mean: Array, x_gain: Array, y_gain: Array
) -> Array:
    return ((x - x_mean) * x_gain - (y - y_mean) * y_gain) ** 2
