"""Frequency responses. They are NumPy in double precision unless an argument is traced."""

import functools
import numbers
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, is_traced, namespace, standard_promotion
from jaxdsp._core.slicing import split_time
from jaxdsp._design.origins import origin_of
from jaxdsp._design.sections import Sections, as_cascade
from jaxdsp._design.transfer import complex_sections, normalise_coefficients

_MOST_FREQUENCIES = 2**26


@standard_promotion
def freqz(
    b: ArrayLike,
    a: ArrayLike = 1,
    worN: ArrayLike | None = 512,
    whole: bool = False,
    *,
    fs: float = 2 * np.pi,
    include_nyquist: bool = False,
) -> tuple[Array, Array]:
    """The frequency response of `b / a`, as `scipy.signal.freqz` gives it.

    Args:
        b: The numerator, `(..., taps)`.
        a: The denominator, `(..., taps)`.
        worN: A number of evenly spaced frequencies from 0, or the frequencies themselves.
        whole: Whether they span the whole circle instead of stopping at Nyquist.
        fs: The sample rate, which sets the frequencies' unit.
        include_nyquist: Whether the last of a half circle is Nyquist itself.

    Returns:
        The frequencies `(n,)` and the complex response `(..., n)`.

    See Also:
        `freqz_sos` takes sections, `group_delay` gives the delay, and `plot` draws them.

    Example:
        >>> dsp.freqz([1, 1], worN=2)[1]
        array([2.+0.j, 1.-1.j])
    """
    designed, (b, a) = origin_of(b, a), normalise_coefficients(b, a)
    w, angles, period = _frequencies("worN", worN, whole, fs, include_nyquist)
    if designed is not None:
        return w, _response(designed, angles)
    return w, _evaluate(b, angles, period) / _evaluate(a, angles, period)


@standard_promotion
def freqz_sos(
    sos: Sections | ArrayLike,
    worN: ArrayLike | None = 512,
    whole: bool = False,
    *,
    fs: float = 2 * np.pi,
) -> tuple[Array, Array]:
    """The frequency response of second-order sections.

    Args:
        sos: `Sections`, whose response is accurate in float32 too, or shape `(..., sections, 6)`.
        worN: A number of evenly spaced frequencies from 0, or the frequencies themselves.
        whole: Whether they span the whole circle instead of stopping at Nyquist.
        fs: The sample rate, which sets the frequencies' unit.

    Returns:
        The frequencies `(n,)` and the complex response `(..., n)`.

    See Also:
        `freqz` takes a transfer function.

    Example:
        >>> _, h = dsp.freqz_sos(dsp.design.butter(8, 1000, fs=16000), [1000.0], fs=16000)
        >>> (abs(h) ** 2).round(6)
        array([0.5])
    """
    w, angles, period = _frequencies("worN", worN, whole, fs)
    if pairs := complex_sections(sos):
        factors = (_evaluate(b, angles, period) / _evaluate(a, angles, period) for b, a in pairs)
        return w, functools.reduce(operator.mul, factors)
    return w, _response(as_cascade(origin_of(sos) or sos), angles)


def _response(sections: Sections, angles: Array) -> Array:
    above, below = (_quadratic(sections.analog[..., i : i + 3], angles)[0] for i in (0, 3))
    return (above / below).prod(-2)


@standard_promotion
def group_delay(
    system: Sections | Sequence[ArrayLike],
    w: ArrayLike | None = 512,
    whole: bool = False,
    *,
    fs: float = 2 * np.pi,
) -> tuple[Array, Array]:
    """The group delay of a filter, in samples.

    Exactly at a zero on the unit circle, where the phase jumps, that zero's polynomial adds 0.

    Args:
        system: `(b, a)`, or `Sections`.
        w: A number of evenly spaced frequencies from 0, or the frequencies themselves.
        whole: Whether they span the whole circle instead of stopping at Nyquist.
        fs: The sample rate, which sets the frequencies' unit.

    Returns:
        The frequencies `(n,)` and the delays `(..., n)`.

    See Also:
        `freqz` gives the gain and the phase.

    Example:
        >>> dsp.group_delay(([0, 0, 0, 1], 1), 2)[1]
        array([3., 3.])
    """
    w, angles, period = _frequencies("w", w, whole, fs)
    if isinstance(system, tuple | list):
        system = origin_of(*system) or system
    if isinstance(system, Sections):
        analog = as_cascade(system).analog
        halves = (_quadratic(analog[..., i : i + 3], angles) for i in (0, 3))
        above, below = (_divide_or_zero(turn, namespace(z).abs(z) ** 2) for z, turn in halves)
        return w, (below - above).sum(-2)
    if not isinstance(system, tuple | list) or len(system) != 2:
        raise TypeError(f"system must be (b, a) or Sections, got {system!r:.80}")
    delays = [
        _divide_or_zero(
            _evaluate(c * np.arange(c.shape[-1], dtype=c.dtype), angles, period),
            _evaluate(c, angles, period),
        ).real
        for c in normalise_coefficients(*system)
    ]
    return w, delays[0] - delays[1]


def _frequencies(
    name: str, wanted: Any, whole: bool, fs: float, include_nyquist: bool = False
) -> tuple[Array, Array, int | None]:
    """Returns them in the unit of `fs` and in radians, and the DFT length if they are its bins."""
    fs = checks.positive("fs", fs)
    if wanted is None or isinstance(wanted, numbers.Integral):
        count = 512 if wanted is None else checks.integer(name, wanted, 0, _MOST_FREQUENCIES)
        closed = checks.flag("include_nyquist", include_nyquist)
        period = max(count if checks.flag("whole", whole) else 2 * (count - closed), 1)
        turns = np.arange(count) / period
        return fs * turns, 2 * np.pi * turns, period
    w = checks.coefficients(name, wanted)
    if w.ndim > 1:
        raise ValueError(f"{name} must be an integer or have shape (n,), got {w.shape}")
    return w.reshape(-1), w.reshape(-1) * (2 * np.pi / fs), None


def _evaluate(c: Array, angles: Array, period: int | None) -> Array:
    """sum_k c[k] exp(-i k angle)."""
    xp = namespace(c, angles)
    if period is None:
        delay = xp.exp(-1j * _match_traced_dtype(angles, c))
        return xp.polyval(xp.moveaxis(c[..., ::-1], -1, 0)[..., None], delay)
    return xp.fft.fft(split_time(c, period).sum(-2))[..., : len(angles)]


def _quadratic(c: Array, angles: Array) -> tuple[Array, Array]:
    """An analog quadratic at s = i tan(angle / 2), times cos²; and its phase slope times |it|²."""
    xp = namespace(angles)
    sin = _match_traced_dtype(xp.sin(angles / 2), c)
    cos = _match_traced_dtype(xp.cos(angles / 2), c)
    high, middle, low = c[..., :1] * sin**2, c[..., 1:2], c[..., 2:] * cos**2
    return low - high + 1j * middle * (sin * cos), middle * (low + high) / 2


def _match_traced_dtype(values: Array, c: Array) -> Array:
    return values.astype(c.dtype) if is_traced(c) else values


def _divide_or_zero(top: Array, bottom: Array) -> Array:
    xp = namespace(top, bottom)
    return xp.where(bottom == 0, 0, top / xp.where(bottom == 0, 1, bottom))
