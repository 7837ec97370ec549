"""Power spectra by averaging periodograms (Welch, 1967)."""

import jax
import numpy as np

from jaxdsp._boundary import Signal, as_track, check_time_is_last, replayable, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import is_complex
from jaxdsp._core.windows import Window, window_values
from jaxdsp._framing.framing import MAX_FFT, Framing
from jaxdsp._spectral.segments import (
    Average,
    Detrend,
    Scaling,
    Segments,
    checked_detrend,
    power_spectrum,
)


@replayable
def welch(
    x: Signal,
    fs: float = 1.0,
    window: Window = "hann",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Detrend = "constant",
    *,
    scaling: Scaling = "density",
    average: Average = "mean",
) -> tuple[np.ndarray, jax.Array]:
    """Welch's power spectrum, with the values of `scipy.signal.welch`.

    Args:
        x: Shape `(..., samples)`. A clip shorter than a segment is one segment, with the window
            squeezed to its length.
        fs: The sample rate.
        window: A name or tuple for `scipy.signal.get_window`, a function of the length, or the
            values.
        nperseg: The segment length: by default 256, or the length of an array `window`.
        noverlap: Samples that segments share; by default half.
        nfft: The transform's length; by default `nperseg`.
        detrend: What to take out of each segment: "constant", "linear" or False; or a function.
        scaling: "density" for power per Hz, or "spectrum" for power.
        average: "mean" or "median".

    Returns:
        The frequencies `(bins,)` and the power `(..., bins)`, one-sided unless `x` is complex.

    See Also:
        `signal.welch` has all of scipy's arguments, and `spectrogram` keeps each segment.

    References:
        P. Welch, "The use of fast Fourier transform for the estimation of power spectra", 1967.

    Example:
        >>> hz, power = dsp.welch(jnp.sin(jnp.pi / 4 * jnp.arange(1024)), 8000, scaling="spectrum")
        >>> float(hz[power.argmax()]), round(float(power.max()), 3)
        (1000.0, 0.5)
    """
    track, fs = as_track(x, complex_ok=True, precise=True), checks.positive("fs", fs)
    if nperseg is None:
        nperseg = len(window) if isinstance(window, list | np.ndarray | jax.Array) else 256
    size = checks.integer("nperseg", nperseg, 1, MAX_FFT)
    check_time_is_last(track, size)
    overlap = size // 2 if noverlap is None else checks.integer("noverlap", noverlap, 0, size - 1)
    n = size if nfft is None else checks.integer("nfft", nfft, size, MAX_FFT)
    density = checks.choice("scaling", scaling, Scaling) == "density"
    median = checks.choice("average", average, Average) == "median"
    values, framing = window_values(window, size, size, track.dtype), Framing(size, size - overlap)
    segments = Segments(
        values, framing, n, checked_detrend("detrend", detrend), not is_complex(track)
    )
    power = run(power_spectrum, track, None, segments, fs if density else None, median=median)
    return segments.frequencies(fs), power
