"""The contrast of peaks and valleys in octave bands (Jiang and others, 2002)."""

import functools
import itertools
from typing import Unpack

import numpy as np

from jaxdsp._boundary import Kind, Track, replayable, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike
from jaxdsp._ops.extremes.op import extremes
from jaxdsp._ops.extremes.reference import Bands
from jaxdsp._ops.stft.transform import FrameTransform
from jaxdsp._spectral.decibels import checked_floors, decibels
from jaxdsp._spectral.sources import checked_source, describe_frames
from jaxdsp._spectral.stft import StftOptions


@replayable
def spectral_contrast(
    x: Kind | ArrayLike | None = None,
    sample_rate: float | None = None,
    n_fft: int = 2048,
    hop_length: int = 512,
    *,
    S: Kind | ArrayLike | None = None,
    fmin: float = 200.0,
    n_bands: int = 6,
    quantile: float = 0.02,
    top_db: float | None = 80.0,
    linear: bool = False,
    **stft_options: Unpack[StftOptions],
) -> Kind:
    """In each band, the highest magnitudes over the lowest in dB, with librosa's values.

    Args:
        x: Shape `(..., samples)`.
        sample_rate: In Hz.
        n_fft: The frame length, which is also that of the FFT.
        hop_length: The step between frames, in samples.
        S: Magnitudes, `(..., bins, frames)`, in place of `x`.
        fmin: The top of the first band, in Hz.
        n_bands: How many octaves follow it. The last reaches up to half the sample rate.
        quantile: The share of a band's bins that is averaged at each end.
        top_db: No peak is lower than this far below the clip's highest, and likewise for the
            valleys. None turns that off.
        linear: Whether to give the difference of the magnitudes, and not of their decibels.
        **stft_options: `win_length`, `window`, `center` and `pad_mode`, which go to `stft`.

    Returns:
        Shape `(..., n_bands + 1, frames)`.

    See Also:
        `spectral_flatness` is one such number for the whole spectrum.

    References:
        D.-N. Jiang and others, "Music type classification by spectral contrast feature", 2002.

    Example:
        >>> dsp.spectral_contrast(jnp.ones((3, 16000)), 16000).shape
        (3, 7, 32)
    """
    track, transform, n_fft = checked_source(x, S, n_fft, hop_length, 1.0, stft_options)
    bands = _bands(
        checks.positive("sample_rate", sample_rate),
        n_fft,
        checks.positive("fmin", fmin),
        checks.integer("n_bands", n_bands, 1, 64),
        checks.number("quantile", checks.positive("quantile", quantile), 0, 1),
    )
    floors = None if checks.flag("linear", linear) else checked_floors(track.dtype, top_db)
    return run(_contrast, track, transform, floors, bands=bands)


@functools.lru_cache(maxsize=16)
def _bands(rate: float, n_fft: int, fmin: float, count: int, quantile: float) -> Bands:
    """Each band starts a bin below its lower edge, and all but the last end a bin early."""
    edges, hz = [0, *fmin * 2.0 ** np.arange(count + 1)], np.arange(n_fft // 2 + 1) * (rate / n_fft)
    if edges[-2] >= rate / 2:
        raise ValueError(
            f"n_bands must let the last band start below {rate / 2:g} Hz, got {count}, which from "
            f"fmin {fmin:g} starts at {edges[-2]:g} Hz"
        )
    bands = []
    for number, (low, high) in enumerate(itertools.pairwise(edges)):
        first = max(int(hz.searchsorted(low)) - 1, 0)
        end = len(hz) if number == count else int(hz.searchsorted(high, "right"))
        if (last := end - (number < count)) <= first:
            raise ValueError(
                f"fmin must be at least a bin's width, {rate / n_fft:g} Hz, got {fmin:g}"
            )
        bands.append((first, last, min(max(round(quantile * (end - first)), 1), last - first)))
    return tuple(bands)


def _contrast(
    x: Track, transform: FrameTransform | None, floors: Array | None, *, bands: Bands
) -> Track:
    valley, peak = describe_frames(x, transform, lambda S: extremes(S, bands, x.runtime))
    if floors is not None:
        valley, peak = decibels(valley, floors), decibels(peak, floors)
    # A fused multiply-add would leave a rounding error where the two are equal, as in silence.
    return peak.with_data(x.xp.where(peak.data == valley.data, 0, peak.data - valley.data))
