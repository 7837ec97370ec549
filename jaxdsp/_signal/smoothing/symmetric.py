"""A recursion run forwards and then backwards, on a signal that is mirrored at both ends.

The mirror image sets each pass's first outputs, as sums over the samples near that end (Unser,
Aldroubi and Eden, 1993).
"""

import math
from typing import Any

import numpy as np

from jaxdsp._boundary import SignalKind, Track, answers_in_kind, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import (
    Array,
    ArrayLike,
    in_precision_of,
    is_traced,
    namespace,
    standard_promotion,
)
from jaxdsp._core.slicing import resize_time, take_time
from jaxdsp._ops.allpole.op import allpole
from jaxdsp._signal.arguments import with_time_last


@answers_in_kind
@standard_promotion
def symiirorder1(
    signal: SignalKind | ArrayLike, c0: ArrayLike, z1: ArrayLike, precision: float = -1.0
) -> SignalKind:
    """Filters by `c0 / ((1 - z1 / z) (1 - z1 z))`, with the signal mirrored at its ends.

    Args:
        signal: Shape `(..., samples)`, long enough for the response to fall to `precision`.
        c0: The gain. Like `z1` it may be traced.
        z1: The pole, within the unit circle.
        precision: The mirror image is summed until its weights are below this. By default that is
            1e-6 in single precision and 1e-11 in double.

    Returns:
        The shape of `signal`.

    See Also:
        `symiirorder2` has two poles, and `filtfilt` takes any filter.

    References:
        M. Unser, A. Aldroubi and M. Eden, "B-spline signal processing", 1993.

    Example:
        >>> dsp.signal.symiirorder1(jnp.ones(50), 0.25, 0.5)[::24].round(4)
        Array([1., 1., 1.], dtype=float32)
    """
    x = with_time_last(signal, -1, name="signal").track
    gain = checked_number("c0", c0, complex_ok=True)
    pole = checked_number("z1", z1, complex_ok=True)
    radius = namespace(pole).abs(pole)
    if not is_traced(pole) and radius >= 1:
        raise ValueError(f"z1 must be within the unit circle, got {z1}")
    weights = _cut(pole ** (1 + decay_steps(x, radius)), _least_weight(precision, x), x)
    return run_first_order(x, gain, pole, weights)


@answers_in_kind
@standard_promotion
def symiirorder2(
    input: SignalKind | ArrayLike, r: ArrayLike, omega: ArrayLike, precision: float = -1.0
) -> SignalKind:
    """Filters both ways by the poles `r exp(±i omega)`, with a gain of 1 at 0 Hz and mirrored ends.

    Args:
        input: Real, shape `(..., samples)`, long enough for the response to fall to `precision`.
        r: The poles' radius, from 0 and below 1. Like `omega` it may be traced.
        omega: Their angle, in radians.
        precision: As in scipy, each sum over the mirror image stops at its first weight below this,
            which may be at a zero crossing. By default the sums are whole.

    Returns:
        The shape of `input`.

    See Also:
        `symiirorder1` has one pole, and `sosfiltfilt` takes any filter.

    References:
        M. Unser, A. Aldroubi and M. Eden, "B-spline signal processing", 1993.

    Example:
        >>> dsp.signal.symiirorder2(jnp.ones(50), 0.5, np.pi / 3)[::24].round(4)
        Array([1., 1., 1.], dtype=float32)
    """
    x = with_time_last(input, -1, name="input", complex_ok=False).track
    radius = checked_number("r", checks.within("r", r, 0, math.nextafter(1, 0)))
    poles, least = PolePair(radius, checked_number("omega", omega)), _least_weight(precision, x)
    forward, backward = poles.mirror_weights(k := decay_steps(x, radius))
    if 0 < precision <= 1:
        forward, backward = _cut(forward, least, x), _cut(backward, least**0.5, x)
    else:
        _check_outlasts(poles.gain * radius ** (k + 1), least**0.5, x)
    return run_second_order(x, poles, forward, backward, poles.causal(np.array([[0, -1], [1, 0]])))


class PolePair:
    """The filter gain / (1 - 2 r cos(omega) / z + r² / z²), whose gain at 0 Hz is 1."""

    def __init__(self, r: Array, omega: Array) -> None:
        self.r, self.omega, self.xp = r, omega, namespace(r, omega)
        self.feedback = self.xp.stack([-2 * r * self.xp.cos(omega), r * r])
        self.gain = 1 + self.feedback.sum()

    def causal(self, k: Array) -> Array:
        """Its impulse response, at steps from -1 on."""
        return self.gain * self.r ** self.xp.abs(k) * self._sine_ratio(k + 1)

    def two_sided(self, k: Array) -> Array:
        """The impulse response of both passes together."""
        xp, k, square = self.xp, self.xp.abs(k), self.r**2
        scale = self.gain**2 / (1 - 2 * square * xp.cos(2 * self.omega) + square**2)
        waves = (1 + square) / (1 - square) * xp.cos(self.omega * k)
        return scale * self.r**k * (waves + xp.cos(self.omega) * self._sine_ratio(k))

    def mirror_weights(self, k: Array) -> tuple[Array, Array]:
        """What the sample `k` from an end adds to each pass's first two outputs, as `(2, len(k))`.

        Forwards that is by way of its image alone, and backwards together with its image.
        """
        n = np.arange(2)[:, None]
        return self.causal(k + 1 + n), self.two_sided(k - n) + self.two_sided(k + 1 + n)

    def _sine_ratio(self, k: Array) -> Array:
        """sin(k omega) / sin(omega), or its limit where the two poles meet."""
        xp, omega = self.xp, self.omega
        meet = abs(xp.sin(omega)) < 1e-6
        limit = k * xp.cos(omega * (k - 1))
        return xp.where(meet, limit, xp.sin(omega * k) / xp.where(meet, 1, xp.sin(omega)))


def checked_number(name: str, value: ArrayLike, complex_ok: bool = False) -> Array:
    """One coefficient, which may be traced."""
    if (number := checks.coefficients(name, value, complex_ok)).ndim:
        raise ValueError(f"{name} must be one number, got shape {number.shape}")
    return number


def decay_steps(x: Track, radius: Array) -> np.ndarray:
    """The steps of the signal, as far as a response with such a pole can be told from zero."""
    reach = x.size if is_traced(radius) else 4 + math.ceil(-60 / math.log(max(radius, 1e-30)))
    return np.arange(min(reach, x.size), dtype=np.int32)


def _least_weight(precision: float, x: Track) -> float:
    if 0 < checks.number("precision", precision) <= 1:
        return precision
    return 1e-6 if x.dtype.char in "fF" else 1e-11


def _check_outlasts(weights: Array, least: float, x: Track) -> None:
    """Raises unless the weights fall to `least` within the signal, where that can be seen."""
    if is_traced(weights) or x.is_padded or x.size == 0:
        return
    if not (np.abs(weights[..., : x.size - 1]) <= least).any(-1).all():
        raise ValueError(
            f"the signal must outlast the filter's response, got {x.size} samples; raise "
            "precision, or move the poles inwards"
        )


def _cut(weights: Array, least: float, x: Track) -> Array:
    """The weights up to the first that is no more than `least`."""
    _check_outlasts(weights, least, x)
    small = namespace(weights).abs(weights) <= least
    return namespace(weights).where(small.cumsum(-1) > small, 0, weights)


def run_first_order(x: Track, gain: Array, pole: Array, weights: Array) -> Any:
    """Filters both ways by one pole. The mirror image adds to the first output by `weights`."""
    return run(_first_order, x, *(in_precision_of(v, x.dtype) for v in (gain, pole, weights)))


def run_second_order(x: Track, poles: PolePair, forward: Array, backward: Array, own: Array) -> Any:
    """Filters both ways by two poles, from their `mirror_weights`.

    `own`, `(2, 2)`, is what the first two samples themselves add to the first two outputs.
    """
    head = forward + resize_time(own, forward.shape[-1])
    arrays = poles.gain, poles.feedback, head, backward
    return run(_second_order, x, *(in_precision_of(v, x.dtype) for v in arrays))


def _first_order(x: Track, gain: Array, pole: Array, weights: Array) -> Track:
    data, feedback = x.fill_padding(), -pole[None]
    first = data[..., :1] + (data[..., : len(weights)] * weights).sum(-1, keepdims=True)
    y = x.with_data(_recur(x.with_data(data), feedback, first)).reverse()
    last = gain / (1 - pole) * y.data[..., :1]
    return x.with_data(_recur(y.with_data(gain * y.data), feedback, last)).reverse()


def _second_order(x: Track, gain: Array, feedback: Array, head: Array, tail: Array) -> Track:
    data, steps = x.fill_padding(), np.arange(head.shape[-1], dtype=np.int32)
    first = (data[..., None, : len(steps)] * head).sum(-1)
    last = (take_time(data, x.row_lengths[..., None] - 1 - steps)[..., None, :] * tail).sum(-1)
    y = x.with_data(_recur(x.with_data(gain * data), feedback, first)).reverse()
    return x.with_data(_recur(y.with_data(gain * y.data), feedback, last)).reverse()


def _recur(x: Track, feedback: Array, first: Array) -> Array:
    """y[n] = x[n] - sum_k feedback[k] y[n - 1 - k], but that the first one or two are given."""
    start = [first[..., :1], first[..., 1:] + feedback[0] * first[..., :1]][: len(feedback)]
    drive = x.xp.concatenate([*start, x.data[..., len(feedback) :]], -1)[..., : x.size]
    return allpole(drive, feedback[:, None], runtime=x.runtime)
