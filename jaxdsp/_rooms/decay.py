"""Measuring a reverberation time."""

import jax
import numpy as np

from jaxdsp._boundary import (
    Signal,
    Track,
    as_track,
    check_time_is_last,
    refuse_any,
    replayable,
    run,
)
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array
from jaxdsp._core.safe_math import safe_divide
from jaxdsp._rooms.high_pass import LOWEST_HEARD, high_pass, high_pass_pole

# The fit starts this far down the curve, and a response must go on for as much past its end.
_MARGIN_DB = 5


@replayable
def rt60(
    h: Signal, sample_rate: float, *, decay_db: float = 30.0, fmin: float = LOWEST_HEARD
) -> jax.Array:
    """The seconds in which a response's energy would fall by 60 dB.

    A line is fitted to the energy that is still to come, from 5 dB below its start, after any
    steady noise has been taken off. A response whose last tenth is less than 5 dB below the end of
    that line is too short or too noisy. That is an error, and gives NaN where it is traced.

    Args:
        h: Shape `(..., samples)`.
        sample_rate: In Hz.
        decay_db: The fall that the line spans: 30 for ISO 3382's T30, and 20 for its T20.
        fmin: The corner in Hz of a high-pass that comes first, or 0 for none.

    Returns:
        Shape `(...)`. It is zero for silence, and for a lone impulse.

    See Also:
        `impulse_response` makes a response with a given time.

    References:
        M. R. Schroeder, "New method of measuring reverberation time", 1965.

    Example:
        >>> h = np.random.default_rng(0).standard_normal(16000) * 0.001 ** (np.arange(16000) / 8000)
        >>> round(float(dsp.room.rt60(h, 16000)), 1)
        0.5
    """
    check_time_is_last(track := as_track(h, "h"))
    rate = checks.positive("sample_rate", sample_rate)
    fall = checks.number("decay_db", decay_db, 5, 90)
    corner = checks.number("fmin", fmin, 0)
    pole = high_pass_pole(corner, rate) if corner else None
    seconds, unfinished, end_db = run(_rt60, track, rate, fall, pole)
    message = (
        f"h must end {fall + 2 * _MARGIN_DB:g} dB below its whole energy for decay_db={fall:g}, "
        "but its last tenth is at {} dB{place}; measure a longer response, or lower decay_db"
    )
    refuse_any(unfinished, message, end_db)
    return seconds


def _rt60(h: Track, rate: float, fall: float, pole: float | None) -> tuple[Array, Array, Array]:
    """The time, whether the response ends too early, and the level of its last tenth."""
    # Time runs backwards here. A high-pass then rings before the decay and cannot lengthen it.
    xp, h = h.xp, h.reverse().with_unit_peak()
    from_end = xp.arange(h.size, dtype=np.int32)
    power = (h if pole is None else high_pass(h, pole)).fill_padding() ** 2
    power = safe_divide(power, power.sum(-1, keepdims=True))

    tenth = xp.maximum(h.row_lengths[..., None] // 10, 1)
    last, before = ((power * (from_end // tenth == n)).sum(-1, keepdims=True) for n in (0, 1))
    # Steady noise is as strong in the last tenth as in the one before, and a decay is under half.
    noise = xp.maximum(2 * last - before, 0) / tenth.astype(h.dtype)
    energy = xp.cumsum(h.with_data(power - noise).fill_padding(), -1)

    top, bottom = (10 ** (-level / 10) for level in (_MARGIN_DB, _MARGIN_DB + fall))
    ended = xp.where((energy < bottom) & h.mask, from_end, -1).max(-1, keepdims=True, initial=-1)
    fitted = (from_end > ended) & (energy <= top) & h.mask
    levels = 10 * xp.log10(xp.where(fitted, energy, 1))
    slope = _slope_of_fit(from_end.astype(h.dtype) / rate, levels, fitted)
    unfinished = (last[..., 0] > bottom * top) | (h.row_lengths == 0)
    seconds = safe_divide(np.array(60, h.dtype), slope)
    seconds = xp.where(unfinished | xp.isnan(last[..., 0]), np.nan, seconds)
    return seconds, unfinished, 10 * xp.log10(h.runtime.stop_gradient(last[..., 0]))


def _slope_of_fit(x: Array, y: Array, chosen: Array) -> Array:
    """The slope of the least-squares line through the chosen points, or zero for fewer than two."""
    weights = chosen.astype(y.dtype)
    count = weights.sum(-1, keepdims=True)
    centred = weights * (x - safe_divide((weights * x).sum(-1, keepdims=True), count))
    return safe_divide((centred * y).sum(-1), (centred**2).sum(-1))
