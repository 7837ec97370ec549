"""Power spectra by averaging periodograms (Welch, 1967)."""

from typing import Literal

import jax
import numpy as np

from jaxdsp._core import checks
from jaxdsp._core.boundary import as_track, run
from jaxdsp._core.dtypes import Array
from jaxdsp._core.framing import MAX_FFT, Framing
from jaxdsp._core.padded import Signal
from jaxdsp._core.safe_math import skipping_nan
from jaxdsp._core.slicing import resized
from jaxdsp._core.track import Track
from jaxdsp._core.windows import Window, window_values
from jaxdsp._kernels.fft import bin_multiplicity
from jaxdsp._kernels.framed import Analysis, FrameTransform, framed


def welch(
    x: Signal,
    fs: float = 1.0,
    window: Window = "hann",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Literal["constant", False] = "constant",
    *,
    scaling: Literal["density", "spectrum"] = "density",
    average: Literal["mean", "median"] = "mean",
) -> tuple[np.ndarray, jax.Array]:
    """Welch's one-sided power spectrum, with the values of `scipy.signal.welch`.

    Args:
        x: Shape `(..., samples)`. A clip shorter than a segment is one zero-padded segment.
        fs: The sample rate.
        window: As for `stft`.
        nperseg: The segment length: by default 256, or the length of an array `window`.
        noverlap: Samples that segments share; by default half.
        nfft: The transform's length; by default `nperseg`.
        detrend: "constant" to subtract each segment's mean, or False.
        scaling: "density" for power per Hz, or "spectrum" for power.
        average: "mean" or "median".

    Returns:
        The frequencies `(bins,)` and the power `(..., bins)`.

    Example:
        >>> hz, power = dsp.welch(jnp.sin(jnp.pi / 4 * jnp.arange(1024)), 8000, scaling="spectrum")
        >>> float(hz[power.argmax()]), round(float(power.max()), 3)
        (1000.0, 0.5)
    """
    track, fs = as_track(x), checks.positive("fs", fs)
    if nperseg is None:
        nperseg = len(window) if isinstance(window, list | np.ndarray | jax.Array) else 256
    size = checks.integer("nperseg", nperseg, 1, MAX_FFT)
    overlap = size // 2 if noverlap is None else checks.integer("noverlap", noverlap, 0, size - 1)
    n = size if nfft is None else checks.integer("nfft", nfft, size, MAX_FFT)
    remove_mean = bool(checks.choice("detrend", detrend, ("constant", False)))
    analysis = Analysis(Framing(size, size - overlap), 2.0, remove_mean, extra_zeros=n - size)
    density = checks.choice("scaling", scaling, ("density", "spectrum")) == "density"
    median = checks.choice("average", average, ("mean", "median")) == "median"
    transform = FrameTransform(window_values(window, size, size, track.dtype), analysis)
    power = run(_welch, track, transform, fs if density else None, median=median)
    return np.fft.rfftfreq(n, 1 / fs), power


def _welch(x: Track, transform: FrameTransform, fs: float | None, *, median: bool) -> Array:
    xp, size, window = x.xp, transform.framing.size, transform.window
    if x.is_padded or x.size < size:
        x = x.with_data(resized(x.filled(), max(x.size, size)), xp.maximum(x.lengths, size))
    segments = framed(x, transform)
    if median:
        # The median of n exponential variables is biased by 1 - 1/2 + 1/3 ..., up to an odd term.
        k = np.arange(1, segments.size + 1)
        biases = np.cumsum((-1.0) ** (k + 1) / k).astype(x.dtype)
        last = (segments.row_lengths - 1) // 2 * 2
        power = skipping_nan("median", segments.filled(np.nan), (-1,))[..., 0]
        power = power / xp.asarray(biases)[last]
        power = xp.where(xp.isnan(segments.data).any(-1), np.nan, power)
    else:
        power = segments.mean()[..., 0]
    gain = window.sum() ** 2 if fs is None else fs * (window**2).sum()
    return power * bin_multiplicity(transform.analysis.n_fft, x.dtype) / gain
