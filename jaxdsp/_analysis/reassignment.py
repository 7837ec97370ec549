"""Where in time and frequency each bin's energy really lies (Auger and Flandrin, 1995)."""

import dataclasses
from typing import Unpack

import numpy as np

from jaxdsp._boundary import Kind, Track, as_track, replayable, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, namespace
from jaxdsp._ops.elementwise.op import Elementwise, fused_magnitude
from jaxdsp._ops.stft.op import transform_frames
from jaxdsp._ops.stft.transform import FrameTransform
from jaxdsp._spectral.stft import StftOptions, checked_spectrogram


@replayable
def reassigned_spectrogram(
    x: Kind | ArrayLike,
    sample_rate: float,
    n_fft: int = 2048,
    hop_length: int | None = None,
    *,
    reassign_frequencies: bool = True,
    reassign_times: bool = True,
    ref_power: float = 1e-6,
    fill_nan: bool = False,
    clip: bool = True,
    **stft_options: Unpack[StftOptions],
) -> tuple[Kind, Kind, Kind]:
    """Each bin's centre of energy in frequency and in time, with librosa's values.

    Args:
        x: Shape `(..., samples)`.
        sample_rate: In Hz.
        n_fft: The frame length, which is also that of the FFT.
        hop_length: The step between frames; by default a quarter of the window.
        reassign_frequencies: If False, each bin keeps its own frequency.
        reassign_times: If False, each frame keeps its own time.
        ref_power: A bin with less power than this, or with none, has no centre.
        fill_nan: Whether such a bin keeps its own frequency and time, and not NaN.
        clip: Whether to keep frequencies within half the sample rate, and times within the signal.
        **stft_options: `win_length`, `window`, `center` and `pad_mode`, which go to `stft`.

    Returns:
        The frequencies in Hz, the times in seconds, and the magnitudes; each `(..., bins, frames)`.

    See Also:
        `spectrogram` gives the magnitudes alone.

    References:
        F. Auger and P. Flandrin, "Improving the readability of time-frequency and time-scale
        representations by the reassignment method", 1995.

    Example:
        >>> tone = jnp.sin(2 * jnp.pi * 1010 / 8000 * jnp.arange(2000))
        >>> hz, seconds, magnitudes = dsp.reassigned_spectrogram(tone, 8000, 256)
        >>> hz[31:34, 9].round()
        Array([1010., 1010., 1010.], dtype=float32)
    """
    track, rate = as_track(x, precise=True), checks.positive("sample_rate", sample_rate)
    stft = checked_spectrogram(track, n_fft, hop_length, None, stft_options)
    return run(
        _reassign,
        track,
        stft,
        rate,
        max(checks.number("ref_power", ref_power, 0), float(np.finfo(track.dtype).tiny)) ** 0.5,
        in_frequency=checks.flag("reassign_frequencies", reassign_frequencies),
        in_time=checks.flag("reassign_times", reassign_times),
        fills=checks.flag("fill_nan", fill_nan),
        clips=checks.flag("clip", clip),
    )


@Elementwise
def _moved(
    level: Array,
    X: Array,
    weighted: Array,
    own: Array,
    most: Array,
    least: float,
    *,
    imaginary: bool,
    fills: bool,
    clips: bool,
) -> Array:
    """A bin's `own` place, plus the real part of `weighted / X`, or less its imaginary part."""
    xp, weak = namespace(level), level < least
    inverse = 1 / xp.where(weak, 1, level)
    real, imag = X.real * inverse, X.imag * inverse
    part = (
        weighted.real * imag - weighted.imag * real
        if imaginary
        else weighted.real * real + weighted.imag * imag
    )
    place = xp.where(weak, own if fills else np.nan, own + part * inverse)
    return xp.where(place < 0, 0, xp.where(place > most, most, place)) if clips else place


def _reassign(
    x: Track,
    stft: FrameTransform,
    rate: float,
    least: float,
    *,
    in_frequency: bool,
    in_time: bool,
    fills: bool,
    clips: bool,
) -> tuple[Track, ...]:
    xp, framing, window, n = x.xp, stft.framing, stft.window, stft.framing.size
    X = transform_frames(x, stft)
    level = fused_magnitude(X.data, runtime=x.runtime)

    def place(own: Array, weights: Array | None, most: Array, imaginary: bool) -> Array:
        if weights is None:
            return xp.zeros_like(level) + own
        weighted = transform_frames(x, dataclasses.replace(stft, window=weights)).data
        operands = level, X.data, weighted, own, most, least
        return _moved(*operands, runtime=x.runtime, imaginary=imaginary, fills=fills, clips=clips)

    # The window's slope gives the frequency, and its product with time gives the time.
    slopes = (xp.roll(window, -1) - xp.roll(window, 1)) * (rate / (4 * np.pi))
    moments = window * (np.arange(n, dtype=x.dtype) - (n - 1) / 2) / rate
    hz = np.arange(framing.bins, dtype=x.dtype)[:, None] * (rate / n)
    seconds = (xp.arange(X.size, dtype=x.dtype) * framing.hop + (n // 2 - framing.left)) / rate
    duration = x.row_lengths[..., None, None].astype(x.dtype) / rate
    hz = place(hz, slopes if in_frequency else None, xp.asarray(rate / 2, x.dtype), True)
    seconds = place(seconds, moments if in_time else None, duration, False)
    return X.with_data(hz), X.with_data(seconds), X.with_data(level)
