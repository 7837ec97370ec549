"""Conversions between hertz, mels, MIDI numbers, frames and seconds, with librosa's values.

Concrete values give NumPy in float64, as design does, and traced ones JAX.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from typing_extensions import TypeVar

from jaxdsp._boundary import Padded, Signal
from jaxdsp._boundary.padded import unchecked_padded, with_padding
from jaxdsp._core import checks
from jaxdsp._core.dtypes import (
    Array,
    ArrayLike,
    as_array,
    is_traced,
    namespace,
    standard_promotion,
    working_dtype,
)
from jaxdsp._framing.framing import MAX_FFT

Values = TypeVar("Values", bound=Padded | Array, default=Array)

# Slaney's scale is linear up to a knee, and then gains 27 mels for each factor of 6.4.
_KNEE_HZ, _KNEE_MEL, _MELS_PER_NEPER = 1000.0, 15.0, 27 / math.log(6.4)


@standard_promotion
@np.errstate(all="ignore")
def _convert(name: str, given: Signal, formula: Callable[[Any, Any], Array]) -> Any:
    """Applies `formula(xp, values)`. A `Padded` stays one."""
    if isinstance(given, Padded):
        data, lengths = given.data, given.lengths
        if not is_traced(given):
            data, lengths = np.asarray(data), np.asarray(lengths)
        result = _convert(name, with_padding(data, lengths, 1), formula)
        return unchecked_padded(with_padding(result, lengths, 0), given.lengths)
    if (values := as_array(name, given)).dtype.kind == "c":
        raise TypeError(f"{name} must be real, got dtype {values.dtype}")
    traced = is_traced(values)
    values = values.astype(working_dtype(values.dtype)) if traced else np.asarray(values, float)
    return formula(namespace(values), values)[()]


def hz_to_mel(frequencies: Values | ArrayLike, *, htk: bool = False) -> Values:
    """Converts to the mel scale of Slaney's Auditory Toolbox (1998), or of the HTK Book.

    Args:
        frequencies: In Hz: a number, an array or a `Padded`.
        htk: Whether to use HTK's mel scale instead of Slaney's.

    Returns:
        Mels, in the same shape: NumPy float64, or a JAX array if they are traced.

    See Also:
        `mel_to_hz` is the inverse.

    References:
        M. Slaney, "Auditory Toolbox, version 2", 1998.

    Example:
        >>> dsp.hz_to_mel([500, 6400])
        array([ 7.5, 42. ])
    """

    def slaney(xp: Any, hz: Array) -> Array:
        above = _KNEE_MEL + _MELS_PER_NEPER * xp.log(xp.where(hz < _KNEE_HZ, 1, hz / _KNEE_HZ))
        return xp.where(hz < _KNEE_HZ, _KNEE_MEL * (hz / _KNEE_HZ), above)

    if checks.flag("htk", htk):
        return _convert("frequencies", frequencies, lambda xp, hz: 2595 * xp.log10(1 + hz / 700))
    return _convert("frequencies", frequencies, slaney)


def mel_to_hz(mels: Values | ArrayLike, *, htk: bool = False) -> Values:
    """The inverse of `hz_to_mel`.

    Args:
        mels: A number, an array or a `Padded`.
        htk: Whether to use HTK's mel scale instead of Slaney's.

    Returns:
        Hz, in the same shape: NumPy float64, or a JAX array if they are traced.

    See Also:
        `mel_frequencies` spaces frequencies evenly in mels.

    Example:
        >>> dsp.mel_to_hz([7.5, 42]).round()
        array([ 500., 6400.])
    """

    def slaney(xp: Any, mel: Array) -> Array:
        above = xp.exp((mel - _KNEE_MEL) / _MELS_PER_NEPER)
        return _KNEE_HZ * xp.where(mel < _KNEE_MEL, mel / _KNEE_MEL, above)

    if checks.flag("htk", htk):
        return _convert("mels", mels, lambda _, mel: 700 * (10 ** (mel / 2595) - 1))
    return _convert("mels", mels, slaney)


def hz_to_midi(frequencies: Values | ArrayLike) -> Values:
    """Converts to MIDI's semitones, of which 69 is 440 Hz.

    Args:
        frequencies: In Hz: a number, an array or a `Padded`.

    Returns:
        Note numbers, in the same shape: NumPy float64, or a JAX array if they are traced.

    See Also:
        `midi_to_hz` is the inverse, and `yin` finds a pitch.

    Example:
        >>> dsp.hz_to_midi([220, 440, np.nan])
        array([57., 69., nan])
    """
    return _convert("frequencies", frequencies, lambda xp, hz: 69 + 12 * xp.log2(hz / 440))


def midi_to_hz(notes: Values | ArrayLike) -> Values:
    """The inverse of `hz_to_midi`.

    Args:
        notes: MIDI note numbers, which may be fractional: a number, an array or a `Padded`.

    Returns:
        Hz, in the same shape: NumPy float64, or a JAX array if they are traced.

    See Also:
        `hz_to_midi`.

    Example:
        >>> dsp.midi_to_hz([57, 69])
        array([220., 440.])
    """
    return _convert("notes", notes, lambda _, note: 440 * 2 ** ((note - 69) / 12))


def _checked_frames(sample_rate: float, hop_length: int, n_fft: int | None) -> tuple[float, ...]:
    centre = 0 if n_fft is None else checks.integer("n_fft", n_fft) // 2
    rate = checks.positive("sample_rate", sample_rate)
    return rate, checks.integer("hop_length", hop_length), centre


def frames_to_time(
    frames: Values | ArrayLike,
    sample_rate: float,
    hop_length: int = 512,
    *,
    n_fft: int | None = None,
) -> Values:
    """The times at which frames are centred.

    Args:
        frames: Frame numbers: a number, an array or a `Padded`.
        sample_rate: The sample rate in Hz.
        hop_length: The step between frames, in samples.
        n_fft: The frame length, if the frames were cut without `center`.

    Returns:
        Seconds, in the same shape: NumPy float64, or a JAX array if they are traced.

    See Also:
        `time_to_frames` is the inverse.

    Example:
        >>> dsp.frames_to_time([0, 50], 16000, 160)
        array([0. , 0.5])
    """
    rate, hop, centre = _checked_frames(sample_rate, hop_length, n_fft)
    return _convert("frames", frames, lambda xp, n: xp.trunc(n * hop + centre) / rate)


def time_to_frames(
    times: Values | ArrayLike,
    sample_rate: float,
    hop_length: int = 512,
    *,
    n_fft: int | None = None,
) -> Values:
    """The last frame that is centred at or before each time.

    Args:
        times: In seconds: a number, an array or a `Padded`.
        sample_rate: The sample rate in Hz.
        hop_length: The step between frames, in samples.
        n_fft: The frame length, if the frames were cut without `center`.

    Returns:
        Integers, in the same shape.

    See Also:
        `frames_to_time` is the inverse.

    Example:
        >>> dsp.time_to_frames([0.5, 0.509], 16000, 160)
        array([50, 50])
    """
    rate, hop, centre = _checked_frames(sample_rate, hop_length, n_fft)
    if not isinstance(times, Padded):
        checks.coefficients("times", times)  # An integer could not show a NaN.
    return _convert("times", times, lambda _, t: ((t * rate).astype(int) - centre) // hop)


def fft_frequencies(sample_rate: float, n_fft: int = 2048) -> np.ndarray:
    """The frequency in Hz of each of `stft`'s bins.

    Args:
        sample_rate: The sample rate in Hz.
        n_fft: The length of the FFT.

    Returns:
        A NumPy array of shape `(n_fft // 2 + 1,)`.

    See Also:
        `mel_frequencies` does the same for mel bands.

    Example:
        >>> dsp.fft_frequencies(16000, 4)
        array([   0., 4000., 8000.])
    """
    n_fft = checks.integer("n_fft", n_fft, 1, MAX_FFT)
    return np.arange(n_fft // 2 + 1) * (checks.positive("sample_rate", sample_rate) / n_fft)


def mel_frequencies(
    n_mels: int = 128, *, fmin: float = 0.0, fmax: float = 11025.0, htk: bool = False
) -> np.ndarray:
    """Frequencies in Hz from `fmin` to `fmax`, equally spaced in mels.

    The centres of `n` mel filters are the inner ones of `n + 2`.

    Args:
        n_mels: How many frequencies.
        fmin: The first, in Hz.
        fmax: The last, in Hz.
        htk: Whether to use HTK's mel scale instead of Slaney's.

    Returns:
        A NumPy array of shape `(n_mels,)`.

    See Also:
        `mel_filters` builds triangles on them.

    Example:
        >>> dsp.mel_frequencies(3, fmax=1000)
        array([   0.,  500., 1000.])
    """
    ends = np.array([checks.number("fmin", fmin, 0), checks.number("fmax", fmax, fmin)])
    low, high = hz_to_mel(ends, htk=htk)
    return mel_to_hz(np.linspace(low, high, checks.integer("n_mels", n_mels, 1, MAX_FFT)), htk=htk)
