"""The biquads of Robert Bristow-Johnson's Audio EQ Cookbook.

Each is an analog prototype in p = s / tan(w / 2), where w is the frequency in radians per sample.
Arguments may be arrays, which broadcast to leading axes of the result, and may be traced.
"""

from typing import Any

import numpy as np

from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, is_traced, namespace, standard_promotion
from jaxdsp._design.sections import Sections, stack_section
from jaxdsp._runtime.transfers import embed_constants_if_guarded

# A traced frequency is held this far, as a fraction of Nyquist, inside the open range.
_MARGIN = 1e-6


def half_angle(sample_rate: float, frequency: ArrayLike, name: str) -> Array:
    """Half of a checked frequency, in radians per sample."""
    nyquist = checks.positive("sample_rate", sample_rate) / 2
    fraction = checks.bounded(name, frequency, 0, nyquist) / nyquist
    return clamped_half_angle(fraction) if is_traced(fraction) else np.pi / 2 * fraction


def clamped_half_angle(fraction: Array) -> Array:
    """Half the angle of a traced fraction of Nyquist, which is clamped, not checked."""
    return np.pi / 2 * namespace(fraction).clip(fraction, _MARGIN, 1 - _MARGIN)


def bilinear_section(
    half: Array, numerator: tuple[Any, ...], denominator: tuple[Any, ...]
) -> Array:
    """The section, `(..., 1, 6)`, whose prototype has these coefficients of p², p and 1."""
    xp = namespace(half)
    sin, cos = xp.sin(half), xp.cos(half)
    scales = (cos * cos, sin * cos, sin * sin) * 2
    return stack_section(*(c * k for c, k in zip(numerator + denominator, scales, strict=True)))


def checked_terms(
    sample_rate: float, name: str, frequency: ArrayLike, Q: ArrayLike, gain: ArrayLike = 0.0
) -> tuple[Array, Array, Array]:
    """Returns the half angle, the damping 1 / Q, and the square root of the linear gain."""
    half = half_angle(sample_rate, frequency, name)
    Q, gain = checks.bounded("Q", Q, 0), checks.coefficients("gain", gain)
    checks.broadcast(**{name: np.shape(half)}, Q=Q.shape, gain=gain.shape)
    return half, 1 / Q, 10 ** (gain / 40)


@embed_constants_if_guarded
@standard_promotion
def lowpass(sample_rate: float, cutoff_freq: ArrayLike, Q: ArrayLike = 0.707) -> Sections:
    """A second-order low-pass whose gain at `cutoff_freq` is `Q`.

    Args:
        sample_rate: The sample rate in Hz.
        cutoff_freq: In Hz, between 0 and half the sample rate.
        Q: The sharpness, above 0.

    Returns:
        `Sections` of one section. The settings may be traced, and may be arrays, which broadcast to
        its leading axes.

    See Also:
        `jaxdsp.lowpass_biquad` applies it, and `butter` has higher orders.

    References:
        R. Bristow-Johnson, "Audio EQ Cookbook".

    Example:
        >>> section = dsp.design.lowpass(16000, 1000.0)
        >>> abs(dsp.freqz_sos(section, [1000.0], fs=16000)[1]).round(3)
        array([0.707])
    """
    half, k, _ = checked_terms(sample_rate, "cutoff_freq", cutoff_freq, Q)
    return Sections(bilinear_section(half, (0, 0, 1), (1, k, 1)))


@embed_constants_if_guarded
@standard_promotion
def highpass(sample_rate: float, cutoff_freq: ArrayLike, Q: ArrayLike = 0.707) -> Sections:
    """A second-order high-pass whose gain at `cutoff_freq` is `Q`.

    Args:
        sample_rate: The sample rate in Hz.
        cutoff_freq: In Hz, between 0 and half the sample rate.
        Q: The sharpness, above 0.

    Returns:
        `Sections` of one section. The settings may be traced, and may be arrays, which broadcast to
        its leading axes.

    See Also:
        `jaxdsp.highpass_biquad` applies it, and `butter` has higher orders.

    References:
        R. Bristow-Johnson, "Audio EQ Cookbook".

    Example:
        >>> section = dsp.design.highpass(16000, 1000.0)
        >>> abs(dsp.freqz_sos(section, [1000.0], fs=16000)[1]).round(3)
        array([0.707])
    """
    half, k, _ = checked_terms(sample_rate, "cutoff_freq", cutoff_freq, Q)
    return Sections(bilinear_section(half, (1, 0, 0), (1, k, 1)))


@embed_constants_if_guarded
@standard_promotion
def bandpass(
    sample_rate: float,
    central_freq: ArrayLike,
    Q: ArrayLike = 0.707,
    const_skirt_gain: bool = False,
) -> Sections:
    """A second-order band-pass with a peak gain of 1, or of `Q` with `const_skirt_gain`.

    Args:
        sample_rate: The sample rate in Hz.
        central_freq: In Hz, between 0 and half the sample rate.
        Q: The sharpness, above 0.
        const_skirt_gain: Whether the peak gain is `Q`, so that the skirts stay put as `Q` changes.

    Returns:
        `Sections` of one section. The settings may be traced, and may be arrays, which broadcast to
        its leading axes.

    See Also:
        `jaxdsp.bandpass_biquad` applies it.

    References:
        R. Bristow-Johnson, "Audio EQ Cookbook".

    Example:
        >>> section = dsp.design.bandpass(16000, 1000.0)
        >>> abs(dsp.freqz_sos(section, [1000.0], fs=16000)[1]).round(3)
        array([1.])
    """
    half, k, _ = checked_terms(sample_rate, "central_freq", central_freq, Q)
    peak = 1 if checks.flag("const_skirt_gain", const_skirt_gain) else k
    return Sections(bilinear_section(half, (0, peak, 0), (1, k, 1)))


@embed_constants_if_guarded
@standard_promotion
def notch(sample_rate: float, central_freq: ArrayLike, Q: ArrayLike = 0.707) -> Sections:
    """A notch that removes `central_freq`.

    With w for that frequency in radians per sample, its half-power points lie
    `2 * arctan(sin(w) / (2 * Q))` apart. That is `w / Q` only far below Nyquist, and narrower
    elsewhere. `signal.iirnotch` is `w / q` wide at any frequency, and is this filter with
    `Q = sin(w) / (2 * tan(w / (2 * q)))`.

    Args:
        sample_rate: The sample rate in Hz.
        central_freq: In Hz, between 0 and half the sample rate.
        Q: The sharpness, above 0.

    Returns:
        `Sections` of one section. The settings may be traced, and may be arrays, which broadcast to
        its leading axes.

    See Also:
        `jaxdsp.bandreject_biquad` applies it.

    References:
        R. Bristow-Johnson, "Audio EQ Cookbook".

    Example:
        >>> section = dsp.design.notch(16000, 1000.0)
        >>> abs(dsp.freqz_sos(section, [1000.0], fs=16000)[1]).round(3)
        array([0.])
    """
    half, k, _ = checked_terms(sample_rate, "central_freq", central_freq, Q)
    return Sections(bilinear_section(half, (1, 0, 1), (1, k, 1)))


@embed_constants_if_guarded
@standard_promotion
def allpass(sample_rate: float, central_freq: ArrayLike, Q: ArrayLike = 0.707) -> Sections:
    """A second-order all-pass that inverts the phase at `central_freq`.

    Args:
        sample_rate: The sample rate in Hz.
        central_freq: In Hz, between 0 and half the sample rate.
        Q: The sharpness, above 0.

    Returns:
        `Sections` of one section. The settings may be traced, and may be arrays, which broadcast to
        its leading axes.

    See Also:
        `jaxdsp.allpass_biquad` applies it.

    References:
        R. Bristow-Johnson, "Audio EQ Cookbook".

    Example:
        >>> section = dsp.design.allpass(16000, 1000.0)
        >>> abs(dsp.freqz_sos(section, [3000.0], fs=16000)[1]).round(3)
        array([1.])
    """
    half, k, _ = checked_terms(sample_rate, "central_freq", central_freq, Q)
    return Sections(bilinear_section(half, (1, -k, 1), (1, k, 1)))


@embed_constants_if_guarded
@standard_promotion
def peaking(
    sample_rate: float, central_freq: ArrayLike, gain: ArrayLike, Q: ArrayLike = 0.707
) -> Sections:
    """A bell that changes `central_freq` by `gain` dB.

    Args:
        sample_rate: The sample rate in Hz.
        central_freq: In Hz, between 0 and half the sample rate.
        gain: In dB.
        Q: The sharpness, above 0.

    Returns:
        `Sections` of one section. The settings may be traced, and may be arrays, which broadcast to
        its leading axes.

    See Also:
        `jaxdsp.equalizer_biquad` applies it, and `cascade` joins several.

    References:
        R. Bristow-Johnson, "Audio EQ Cookbook".

    Example:
        >>> section = dsp.design.peaking(16000, 1000.0, 20.0)
        >>> abs(dsp.freqz_sos(section, [1000.0], fs=16000)[1]).round(3)
        array([10.])
    """
    half, k, A = checked_terms(sample_rate, "central_freq", central_freq, Q, gain)
    return Sections(bilinear_section(half, (1, k * A, 1), (1, k / A, 1)))


@embed_constants_if_guarded
@standard_promotion
def lowshelf(
    sample_rate: float, central_freq: ArrayLike, gain: ArrayLike, Q: ArrayLike = 0.707
) -> Sections:
    """A shelf that changes 0 Hz by `gain` dB, and `central_freq` by half as much.

    Args:
        sample_rate: The sample rate in Hz.
        central_freq: In Hz, between 0 and half the sample rate.
        gain: In dB.
        Q: The sharpness, above 0.

    Returns:
        `Sections` of one section. The settings may be traced, and may be arrays, which broadcast to
        its leading axes.

    See Also:
        `jaxdsp.bass_biquad` applies it.

    References:
        R. Bristow-Johnson, "Audio EQ Cookbook".

    Example:
        >>> section = dsp.design.lowshelf(16000, 1000.0, 20.0)
        >>> abs(dsp.freqz_sos(section, [0.0], fs=16000)[1]).round(3)
        array([10.])
    """
    half, k, A = checked_terms(sample_rate, "central_freq", central_freq, Q, gain)
    return Sections(bilinear_section(half, (A, k * A**1.5, A * A), (A, k * A**0.5, 1)))


@embed_constants_if_guarded
@standard_promotion
def highshelf(
    sample_rate: float, central_freq: ArrayLike, gain: ArrayLike, Q: ArrayLike = 0.707
) -> Sections:
    """A shelf that changes Nyquist by `gain` dB, and `central_freq` by half as much.

    Args:
        sample_rate: The sample rate in Hz.
        central_freq: In Hz, between 0 and half the sample rate.
        gain: In dB.
        Q: The sharpness, above 0.

    Returns:
        `Sections` of one section. The settings may be traced, and may be arrays, which broadcast to
        its leading axes.

    See Also:
        `jaxdsp.treble_biquad` applies it.

    References:
        R. Bristow-Johnson, "Audio EQ Cookbook".

    Example:
        >>> section = dsp.design.highshelf(16000, 1000.0, 20.0)
        >>> abs(dsp.freqz_sos(section, [8000.0], fs=16000)[1]).round(3)
        array([10.])
    """
    half, k, A = checked_terms(sample_rate, "central_freq", central_freq, Q, gain)
    return Sections(bilinear_section(half, (A * A, k * A**1.5, A), (1, k * A**0.5, A)))
