"""Single second-order filters, with torchaudio's names and values but no clipping.

All take `x` of shape `(..., samples)` and return that shape. Frequencies are in Hz and gains in dB.
Frequency, gain and Q may be traced, and may be arrays that broadcast with the leading axes of `x`.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from jaxdsp._boundary import Kind, Signal, as_track, check_time_is_last, replayable, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, is_traced, namespace, standard_promotion
from jaxdsp._design import cookbook
from jaxdsp._design.sections import Sections, stack_section
from jaxdsp._filters.sosfilt import apply_cascade, checked_cascade

# Published fits to the two playback curves, by sample rate. For CD de-emphasis: a high shelf's
# frequency, gain and slope. For RIAA: two zeros and two poles.
_DEEMPHASIS = {44100: (5283, -9.477, 0.4845), 48000: (5356, -9.62, 0.479)}
_RIAA = {
    44100: ((-0.2014898, 0.9233820), (0.7083149, 0.9924091)),
    48000: ((-0.1766069, 0.9321590), (0.7396325, 0.9931330)),
    88200: ((-0.1168735, 0.9648312), (0.8590646, 0.9964002)),
    96000: ((-0.1141486, 0.9676817), (0.8699137, 0.9966946)),
}


@replayable
def biquad(
    x: Kind | ArrayLike,
    b0: ArrayLike,
    b1: ArrayLike,
    b2: ArrayLike,
    a0: ArrayLike,
    a1: ArrayLike,
    a2: ArrayLike,
) -> Kind:
    """Filters by `(b0 + b1/z + b2/z²) / (a0 + a1/z + a2/z²)`.

    Args:
        x: The signal, shape `(..., samples)`.
        b0: The weight of the present input. Each coefficient may be traced, and may be an array
            that broadcasts with the leading axes of `x`.
        b1: The weight of the input one sample before.
        b2: The weight of the input two samples before.
        a0: The weight of the present output, other than 0.
        a1: The weight of the output one sample before.
        a2: The weight of the output two samples before.

    Returns:
        Shape `(..., samples)`, not clipped.

    See Also:
        `sosfilt` runs several in series, and `design` gives coefficients.

    Example:
        >>> dsp.biquad(jnp.ones(3), 1, 0, 0, 2, -1, 0)
        Array([0.5  , 0.75 , 0.875], dtype=float32)
    """
    given = {"b0": b0, "b1": b1, "b2": b2, "a0": a0, "a1": a1, "a2": a2}
    terms = {
        name: checks.coefficients(name, value, complex_ok=True) for name, value in given.items()
    }
    checks.broadcast(**{name: value.shape for name, value in terms.items()})
    if not is_traced(a0) and not terms["a0"].all():
        raise ValueError("a0 must be other than 0, got 0")
    return _design_and_apply(x, stack_section, *terms.values())


@replayable
def lowpass_biquad(
    x: Kind | ArrayLike, sample_rate: float, cutoff_freq: ArrayLike, Q: ArrayLike = 0.707
) -> Kind:
    """A second-order low-pass filter.

    Args:
        x: Shape `(..., samples)`.
        sample_rate: In Hz.
        cutoff_freq: In Hz, between 0 and half the sample rate. It may be traced, and may be an
            array that broadcasts with the leading axes of `x`.
        Q: The gain at the cutoff, above 0; it may be traced or an array too.

    Returns:
        Shape `(..., samples)`, not clipped.

    See Also:
        `design.lowpass` gives the filter itself, and `svf` lets the cutoff change with time.

    References:
        R. Bristow-Johnson, "Audio EQ Cookbook".

    Example:
        >>> round(float(dsp.lowpass_biquad(jnp.ones(1000), 16000, 1000.0)[-1]), 4)
        1.0
    """
    return _design_and_apply(x, cookbook.lowpass, sample_rate, cutoff_freq, Q)


@replayable
def highpass_biquad(
    x: Kind | ArrayLike, sample_rate: float, cutoff_freq: ArrayLike, Q: ArrayLike = 0.707
) -> Kind:
    """A second-order high-pass filter.

    Args:
        x: Shape `(..., samples)`.
        sample_rate: In Hz.
        cutoff_freq: In Hz, between 0 and half the sample rate. It may be traced, and may be an
            array that broadcasts with the leading axes of `x`.
        Q: The gain at the cutoff, above 0; it may be traced or an array too.

    Returns:
        Shape `(..., samples)`, not clipped.

    See Also:
        `design.highpass` gives the filter itself, and `svf` lets the cutoff change with time.

    References:
        R. Bristow-Johnson, "Audio EQ Cookbook".

    Example:
        >>> bool(abs(dsp.highpass_biquad(jnp.ones(4000), 16000, 60.0)[-1]) < 1e-5)
        True
    """
    return _design_and_apply(x, cookbook.highpass, sample_rate, cutoff_freq, Q)


@replayable
def bandpass_biquad(
    x: Kind | ArrayLike,
    sample_rate: float,
    central_freq: ArrayLike,
    Q: ArrayLike = 0.707,
    const_skirt_gain: bool = False,
) -> Kind:
    """A band-pass filter with a peak gain of 1, or of `Q` with `const_skirt_gain`.

    Args:
        x: The signal, shape `(..., samples)`.
        sample_rate: The sample rate in Hz.
        central_freq: In Hz, between 0 and half the sample rate. Like the other settings, it may be
            traced, and may be an array that broadcasts with the leading axes of `x`.
        Q: The sharpness, above 0.
        const_skirt_gain: Whether the peak gain is `Q`, so that the skirts stay put as `Q` changes.

    Returns:
        Shape `(..., samples)`, not clipped.

    See Also:
        `design.bandpass` gives the filter itself, and `band_biquad` has no zeros.

    References:
        R. Bristow-Johnson, "Audio EQ Cookbook".

    Example:
        >>> dsp.bandpass_biquad(jnp.ones(100), 16000, jnp.array([500.0, 1000.0, 2000.0])).shape
        (3, 100)
    """
    return _design_and_apply(x, cookbook.bandpass, sample_rate, central_freq, Q, const_skirt_gain)


@replayable
def bandreject_biquad(
    x: Kind | ArrayLike, sample_rate: float, central_freq: ArrayLike, Q: ArrayLike = 0.707
) -> Kind:
    """A notch filter.

    Args:
        x: The signal, shape `(..., samples)`.
        sample_rate: The sample rate in Hz.
        central_freq: In Hz, between 0 and half the sample rate. Like the other settings, it may be
            traced, and may be an array that broadcasts with the leading axes of `x`.
        Q: The sharpness, above 0.

    Returns:
        Shape `(..., samples)`, not clipped.

    See Also:
        `design.notch` gives the filter itself, and says how wide it is.

    References:
        R. Bristow-Johnson, "Audio EQ Cookbook".

    Example:
        >>> hum = jnp.sin(2 * jnp.pi * 50 / 8000 * jnp.arange(8000))
        >>> bool(abs(dsp.bandreject_biquad(hum, 8000, 50.0)[4000:]).max() < 1e-3)
        True
    """
    return _design_and_apply(x, cookbook.notch, sample_rate, central_freq, Q)


@replayable
def allpass_biquad(
    x: Kind | ArrayLike, sample_rate: float, central_freq: ArrayLike, Q: ArrayLike = 0.707
) -> Kind:
    """A filter that changes only phase.

    Args:
        x: The signal, shape `(..., samples)`.
        sample_rate: The sample rate in Hz.
        central_freq: In Hz, between 0 and half the sample rate. Like the other settings, it may be
            traced, and may be an array that broadcasts with the leading axes of `x`.
        Q: The sharpness, above 0.

    Returns:
        Shape `(..., samples)`, not clipped.

    See Also:
        `design.allpass` gives the filter itself.

    References:
        R. Bristow-Johnson, "Audio EQ Cookbook".

    Example:
        >>> impulse = jnp.zeros(1000).at[0].set(1)
        >>> round(float((dsp.allpass_biquad(impulse, 16000, 1000.0) ** 2).sum()), 4)
        1.0
    """
    return _design_and_apply(x, cookbook.allpass, sample_rate, central_freq, Q)


@replayable
def equalizer_biquad(
    x: Kind | ArrayLike,
    sample_rate: float,
    center_freq: ArrayLike,
    gain: ArrayLike,
    Q: ArrayLike = 0.707,
) -> Kind:
    """A bell that changes `center_freq` by `gain` dB.

    Args:
        x: The signal, shape `(..., samples)`.
        sample_rate: The sample rate in Hz.
        center_freq: In Hz, between 0 and half the sample rate. Like the other settings, it may be
            traced, and may be an array that broadcasts with the leading axes of `x`.
        gain: In dB.
        Q: The sharpness, above 0.

    Returns:
        Shape `(..., samples)`, not clipped.

    See Also:
        `design.peaking` gives the filter itself. `bass_biquad` and `treble_biquad` are shelves.

    References:
        R. Bristow-Johnson, "Audio EQ Cookbook".

    Example:
        >>> dsp.equalizer_biquad(jnp.ones((2, 100)), 16000, 1000.0, jnp.array([-6.0, 6.0])).shape
        (2, 100)
    """
    cookbook.half_angle(sample_rate, center_freq, "center_freq")  # For an error under this name.
    return _design_and_apply(x, cookbook.peaking, sample_rate, center_freq, gain, Q)


@replayable
def bass_biquad(
    x: Kind | ArrayLike,
    sample_rate: float,
    gain: ArrayLike,
    central_freq: ArrayLike = 100.0,
    Q: ArrayLike = 0.707,
) -> Kind:
    """A shelf that changes low frequencies by `gain` dB.

    Args:
        x: The signal, shape `(..., samples)`.
        sample_rate: The sample rate in Hz.
        gain: In dB.
        central_freq: In Hz, between 0 and half the sample rate. Like the other settings, it may be
            traced, and may be an array that broadcasts with the leading axes of `x`.
        Q: The sharpness, above 0.

    Returns:
        Shape `(..., samples)`, not clipped.

    See Also:
        `design.lowshelf` gives the filter itself.

    References:
        R. Bristow-Johnson, "Audio EQ Cookbook".

    Example:
        >>> round(float(dsp.bass_biquad(jnp.ones(4000), 16000, 20.0)[-1]), 3)
        10.0
    """
    return _design_and_apply(x, cookbook.lowshelf, sample_rate, central_freq, gain, Q)


@replayable
def treble_biquad(
    x: Kind | ArrayLike,
    sample_rate: float,
    gain: ArrayLike,
    central_freq: ArrayLike = 3000.0,
    Q: ArrayLike = 0.707,
) -> Kind:
    """A shelf that changes high frequencies by `gain` dB.

    Args:
        x: The signal, shape `(..., samples)`.
        sample_rate: The sample rate in Hz.
        gain: In dB.
        central_freq: In Hz, between 0 and half the sample rate. Like the other settings, it may be
            traced, and may be an array that broadcasts with the leading axes of `x`.
        Q: The sharpness, above 0.

    Returns:
        Shape `(..., samples)`, not clipped.

    See Also:
        `design.highshelf` gives the filter itself.

    References:
        R. Bristow-Johnson, "Audio EQ Cookbook".

    Example:
        >>> round(float(dsp.treble_biquad(jnp.ones(1000), 16000, 20.0)[-1]), 3)
        1.0
    """
    return _design_and_apply(x, cookbook.highshelf, sample_rate, central_freq, gain, Q)


@replayable
def band_biquad(
    x: Kind | ArrayLike,
    sample_rate: float,
    central_freq: ArrayLike,
    Q: ArrayLike = 0.707,
    noise: bool = False,
) -> Kind:
    """A two-pole resonator.

    Args:
        x: The signal, shape `(..., samples)`.
        sample_rate: The sample rate in Hz.
        central_freq: In Hz, between 0 and half the sample rate. Like the other settings, it may be
            traced, and may be an array that broadcasts with the leading axes of `x`.
        Q: The sharpness, above 0.
        noise: Whether white noise keeps its power. Otherwise the peak gain is 1.

    Returns:
        Shape `(..., samples)`, not clipped.

    See Also:
        `bandpass_biquad` also has zeros at 0 Hz and Nyquist.

    Example:
        >>> dsp.band_biquad(jnp.ones(100), 16000, 1000.0, Q=4.0).shape
        (100,)
    """
    return _design_and_apply(x, _resonator, sample_rate, central_freq, Q, noise)


@standard_promotion
def _resonator(sample_rate: float, central_freq: ArrayLike, Q: ArrayLike, noise: bool) -> Sections:
    half, k, _ = cookbook.checked_terms(sample_rate, "central_freq", central_freq, Q)
    xp = namespace(half, k)
    # With a2 = exp(-w / Q) and a1 = -4 a2 cos(w) / (1 + a2), written so that nothing cancels.
    gap = -xp.expm1(-2 * half * k)
    a2, total = 1 - gap, 2 - gap
    d0, d2 = ((gap**2 + 8 * a2 * v**2) / (4 * total) for v in (xp.sin(half), xp.cos(half)))
    if checks.flag("noise", noise):
        b0 = 4 * xp.sqrt(d0 * d2 * gap / total)
    else:
        b0 = gap * xp.sqrt(gap**2 + 4 * a2 * xp.sin(2 * half) ** 2) / total
    return Sections(stack_section(b0 / 4, b0 / 2, b0 / 4, d2, gap / 2, d0))


@replayable
def deemph_biquad(x: Kind | ArrayLike, sample_rate: int) -> Kind:
    """The de-emphasis of compact discs (IEC 60908).

    Args:
        x: The signal, shape `(..., samples)`.
        sample_rate: 44100 or 48000 Hz.

    Returns:
        Shape `(..., samples)`, not clipped.

    See Also:
        `deemphasis` undoes the first-order emphasis of speech instead.

    Example:
        >>> round(float(dsp.deemph_biquad(jnp.ones(1000), 44100)[-1]), 4)
        1.0
    """
    rate = checks.choice("sample_rate", checks.integer("sample_rate", sample_rate), _DEEMPHASIS)
    frequency, gain, slope = _DEEMPHASIS[rate]
    A = 10 ** (gain / 40)
    Q = ((A + 1 / A) * (1 / slope - 1) + 2) ** -0.5
    return _design_and_apply(x, cookbook.highshelf, rate, frequency, gain, Q)


@replayable
def riaa_biquad(x: Kind | ArrayLike, sample_rate: int) -> Kind:
    """The RIAA playback equalisation of vinyl records.

    The gain at 1 kHz is 1.

    Args:
        x: The signal, shape `(..., samples)`.
        sample_rate: 44100, 48000, 88200 or 96000 Hz.

    Returns:
        Shape `(..., samples)`, not clipped.

    See Also:
        `deemph_biquad` is the curve of compact discs.

    Example:
        >>> dsp.riaa_biquad(jnp.ones(100), 48000).shape
        (100,)
    """
    rate = checks.choice("sample_rate", checks.integer("sample_rate", sample_rate), _RIAA)
    return _design_and_apply(x, _riaa, rate)


def _riaa(rate: int) -> Array:
    b, a = map(np.poly, _RIAA[rate])
    z = np.exp(2j * np.pi * 1000 / rate)
    return np.concatenate([b * abs(np.polyval(a, z) / np.polyval(b, z)), a])


def _design_and_apply(x: Signal, design: Callable[..., Sections | Array], *args: Any) -> Any:
    track = as_track(x, complex_ok=True, precise=True)
    check_time_is_last(track)
    return run(apply_cascade, track, checked_cascade(_cached_design(design)(*args), track))


_cached_design = functools.cache(checks.cached)
