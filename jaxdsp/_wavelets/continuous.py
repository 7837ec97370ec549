"""The continuous wavelet transform."""

import functools
from typing import Any

import numpy as np

from jaxdsp._boundary import Kind, Track, as_track, check_time_is_last, replayable, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, in_precision_of, is_traced, real_dtype
from jaxdsp._ops.filter_bank.op import filter_bank
from jaxdsp._wavelets.catalogue import named_wavelet, pywt

_MOST_TAPS, _MOST_WEIGHTS = 2**19, 2**27


@replayable
def cwt(
    x: Kind | ArrayLike,
    scales: ArrayLike,
    wavelet: Any,
    sampling_period: float = 1.0,
    *,
    precision: int = 12,
) -> tuple[Kind, np.ndarray]:
    """The signal's correlation with a wavelet at each scale, with the values of `pywt.cwt`.

    Args:
        x: Shape `(..., samples)`, with zeros beyond its ends.
        scales: Concrete, and above 0. A scale is the samples in one unit of the wavelet's time.
        wavelet: A name such as "morl", "mexh" or "cmor1.5-1.0", or a `pywt.ContinuousWavelet`.
        sampling_period: The seconds between samples. It changes only the frequencies.
        precision: The wavelet is tabulated at 2 to this power of points. Raise it for scales in the
            hundreds, which otherwise pick up high frequencies.

    Returns:
        The coefficients, `(..., scales, samples)`, which are complex if the wavelet is; and each
        scale's frequency. PyWavelets has the scales on the first axis.

    See Also:
        `jaxdsp.cqt` has such filters too, and keeps only every few hundredth sample.

    References:
        C. Torrence and G. P. Compo, "A practical guide to wavelet analysis", 1998.

    Example:
        >>> tone = jnp.sin(2 * jnp.pi * 50 / 1000 * jnp.arange(1000))
        >>> W, hz = dsp.wavelets.cwt(tone, np.arange(5, 40, 5), "cmor1.5-1.0", 1 / 1000)
        >>> W.shape, float(hz[abs(W[:, 500]).argmax()].round())
        ((7, 1000), 50.0)
    """
    track = as_track(x, complex_ok=True, precise=True)
    check_time_is_last(track)
    sizes = checks.bounded("scales", scales, 0)
    if is_traced(sizes) or sizes.ndim > 1 or not sizes.size:
        raise ValueError(f"scales must be one or more concrete numbers, got {scales!r:.80}")
    if not isinstance(wavelet, str | pywt().ContinuousWavelet):
        raise TypeError(f"wavelet must be a name or a pywt.ContinuousWavelet, got {wavelet!r:.80}")
    # An object's settings may change, so only names are remembered.
    build = _recent_bank if isinstance(wavelet, str) else _bank
    points = checks.integer("precision", precision, 4, 22)
    taps, cycles = build(wavelet, tuple(np.ravel(sizes).tolist()), points, real_dtype(track.dtype))
    return run(_cwt, track, taps), cycles / checks.positive("sampling_period", sampling_period)


def _bank(
    wavelet: Any, scales: tuple[float, ...], precision: int, dtype: np.dtype
) -> tuple[Array, np.ndarray]:
    """The filters, centred in an odd width, and their frequencies in cycles a sample.

    A tap is the wavelet's integral over one sample, between two points of its table.
    """
    wavelet = named_wavelet(wavelet, "continuous") if isinstance(wavelet, str) else wavelet
    integral, times = pywt().integrate_wavelet(wavelet, precision=precision)
    step, span = float(times[1] - times[0]), float(times[-1] - times[0])
    checks.bounded("scales", scales, 1 / span * (1 - 1e-9), _MOST_TAPS / span)
    half = int(max(scales) * span) // 2 + 2
    checks.integer("the scales times the longest filter", len(scales) * 2 * half, 1, _MOST_WEIGHTS)
    bank = in_precision_of(np.zeros((len(scales), 2 * half + 1), integral.dtype), dtype)
    for row, scale in zip(bank, scales, strict=True):
        places = (np.arange(scale * span + 1) / (scale * step)).astype(int)
        bounds = integral[places[places < len(integral)]][::-1].conj()
        # Its first and last taps are the integral's own ends, as in PyWavelets.
        taps = -np.sqrt(scale) * np.diff(bounds, prepend=0, append=0)
        row[half - len(bounds) // 2 :][: len(taps)] = taps
    return bank, pywt().scale2frequency(wavelet, np.array(scales), precision)


_recent_bank = functools.lru_cache(maxsize=4)(_bank)


def _cwt(x: Track, taps: Array) -> Track:
    # Taps that reach beyond the signal from every sample meet only zeros.
    half = min(middle := taps.shape[-1] // 2, x.size)
    taps = taps[:, middle - half : middle + half + 1]
    return x.with_data(filter_bank(x.fill_padding(), taps, half, x.runtime))
