"""Power spectra by averaging over orthogonal tapers (Thomson, 1982)."""

import functools
import math
from typing import Any

import jax
import numpy as np

from jaxdsp._boundary import Signal, Track, as_track, check_time_is_last, replayable, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, is_complex, real_dtype
from jaxdsp._core.lazy import scipy
from jaxdsp._core.slicing import resize_time
from jaxdsp._framing.blocks import block_size, slice_time, sum_blocks
from jaxdsp._framing.framing import MAX_FFT
from jaxdsp._ops.elementwise.op import fused_magnitude_power
from jaxdsp._ops.fft.op import dft
from jaxdsp._ops.fft.reference import bin_multiplicity
from jaxdsp._spectral.trend import Trend, remove_trend

_MOST_TAPERS, _MOST_WEIGHTS = 512, 2**26


@replayable
def multitaper(
    x: Signal,
    fs: float,
    *,
    NW: float = 4.0,
    n_tapers: int | None = None,
    nperseg: int | None = None,
    nfft: int | None = None,
    detrend: Trend | None = "constant",
) -> tuple[np.ndarray, jax.Array]:
    """The power spectral density, as the mean of the periodograms under Slepian's tapers.

    It has a lower variance than one periodogram, and blurs each frequency by `NW * fs / nperseg` on
    either side.

    Args:
        x: Shape `(..., samples)`.
        fs: The sample rate.
        NW: Half the bandwidth, in bins.
        n_tapers: By default `floor(2 * NW) - 1`, which are those that leak little.
        nperseg: The length of the tapers; by default that of `x`. A longer signal is averaged over
            its whole segments. A `Padded` needs it, and a clip with no segment gives NaN.
        nfft: The transform's length; by default `nperseg`.
        detrend: What to take out of each segment: "constant", "linear" or None.

    Returns:
        The frequencies `(bins,)` and the power per Hz `(..., bins)`, one-sided unless `x` is
        complex.

    See Also:
        `welch` averages over segments under one window.

    References:
        D. J. Thomson, "Spectrum estimation and harmonic analysis", 1982.

    Example:
        >>> hz, power = dsp.multitaper(jnp.sin(jnp.pi / 4 * jnp.arange(1000)), 1000)
        >>> round(float(power[abs(hz - 125) <= 4].sum()), 2)
        0.5
    """
    track, fs = as_track(x, complex_ok=True, precise=True), checks.positive("fs", fs)
    check_time_is_last(track, 64)
    if track.is_padded and nperseg is None:
        raise ValueError("nperseg must be given for a Padded, got None")
    size = track.size if nperseg is None else checks.integer("nperseg", nperseg, 1, track.size)
    checks.integer("nperseg, or else the length of x,", size, 2, MAX_FFT)
    half = float(checks.bounded("NW", checks.number("NW", NW), 0, size / 2))
    count = max(math.floor(2 * half) - 1, 1) if n_tapers is None else n_tapers
    count = checks.integer("n_tapers", count, 1, min(size, _MOST_TAPERS, _MOST_WEIGHTS // size))
    n = size if nfft is None else checks.integer("nfft", nfft, size, MAX_FFT)
    trend = checks.choice("detrend", detrend, ("constant", "linear", None, False)) or None
    tapers = _tapers(size, half, count, real_dtype(track.dtype))
    frequencies = (np.fft.fftfreq if is_complex(track) else np.fft.rfftfreq)(n, 1 / fs)
    return frequencies, run(_multitaper, track, tapers, fs, n=n, trend=trend)


@functools.lru_cache(maxsize=2)
def _tapers(size: int, half_bandwidth: float, count: int, dtype: np.dtype) -> np.ndarray:
    """Shape `(count, size)`, each of unit energy."""
    return np.ascontiguousarray(scipy.signal.windows.dpss(size, half_bandwidth, count), dtype)


def _multitaper(x: Track, tapers: Array, fs: float, *, n: int, trend: Trend | None) -> Array:
    (count, size), dtype = tapers.shape, tapers.dtype
    whole = x.with_data(x.data, x.lengths // size * size).fill_padding()
    segments, flat = x.size // size, tapers.reshape(-1)

    def of_segments(first: Any, number: int) -> Array:
        samples = slice_time(whole, first * size, number * size)
        cut = x.unpadded_like(samples.reshape(*whole.shape[:-1], number, size))
        data = (cut if trend is None else remove_trend(cut, trend)).data

        def under_taper(taper: Any, _: int) -> Array:
            tapered = resize_time(data * slice_time(flat, taper * size, size), n)
            spectra = dft(tapered, "fft" if is_complex(x) else "rfft", n, runtime=x.runtime)
            return fused_magnitude_power(spectra, runtime=x.runtime, power=2).sum(-2)

        return sum_blocks(x.runtime, under_taper, count, 1)

    at_once = block_size(x.runtime, (*whole.shape[:-1], segments), 4 * n, many_passes=True)
    total = sum_blocks(x.runtime, of_segments, segments, at_once)
    used = (x.row_lengths[..., None] // size).astype(dtype)
    density = total / (x.xp.maximum(used, 1) * (count * fs))
    density = density if is_complex(x) else density * bin_multiplicity(n, dtype)
    return x.xp.where(used > 0, density, np.nan)
