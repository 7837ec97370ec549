"""Features that are made from chroma."""

import numpy as np

from jaxdsp._analysis.chroma import normalise_frames
from jaxdsp._analysis.chroma_cqt import Folding, checked_chroma, fold_octaves
from jaxdsp._boundary import Kind, Track, replayable, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, cast
from jaxdsp._core.products import add_all
from jaxdsp._core.windows import Window
from jaxdsp._ops.conv1d.op import matrix_product
from jaxdsp._ops.correlate.op import convolve
from jaxdsp._spectral.sources import audio_or_features
from jaxdsp._spectral.stft import get_window

# The shares of a frame's energy above each of which a class gains a quarter.
_STEPS = 0.05, 0.1, 0.2, 0.4
# For fifths, minor thirds and major thirds: the circle's radius, and the turns of an octave on it.
_RADII, _TURNS = np.array([1, 1, 0.5]), np.array([7, 9, 4])


@replayable
def chroma_cens(
    x: Kind | ArrayLike | None = None,
    sample_rate: float | None = None,
    hop_length: int = 512,
    *,
    C: Kind | ArrayLike | None = None,
    fmin: float | None = None,
    tuning: float | None = None,
    n_chroma: int = 12,
    n_octaves: int = 7,
    bins_per_octave: int | None = 36,
    norm: float | None = 2,
    win_len_smooth: int | None = 41,
    smoothing_window: Window = "hann",
) -> Kind:
    """`chroma_cqt` in coarse steps and smoothed, with librosa's values. Its gradient is zero.

    It changes little with dynamics and timbre, and so suits matching one performance with another.

    Args:
        x: Shape `(..., samples)`.
        sample_rate: In Hz.
        hop_length: The step between frames.
        C: The magnitudes of a `cqt`, `(..., bins, frames)`, in place of `x` and `sample_rate`.
        fmin: The first bin's frequency in Hz, by default C1, 32.7.
        tuning: Raises every frequency by this fraction of a bin. By default it is estimated for
            each row.
        n_chroma: Classes in an octave.
        n_octaves: How many octaves are folded. The last must lie below half the sample rate.
        bins_per_octave: A multiple of `n_chroma`, or None for `n_chroma` itself.
        norm: Each frame is divided by this p-norm at the end, unless it is None.
        win_len_smooth: The frames to smooth over, or None for no smoothing.
        smoothing_window: A symmetric window, which has two more values than that.

    Returns:
        Shape `(..., n_chroma, 1 + samples // hop_length)`.

    See Also:
        `sequence.dtw` aligns two of them.

    References:
        M. Müller, F. Kurth and M. Clausen, "Audio matching via chroma-based statistical features",
        2005.

    Example:
        >>> a4 = np.sin(2 * np.pi * 440 / 22050 * np.arange(22050))
        >>> int(dsp.chroma_cens(a4, 22050)[:, 20].argmax())
        9
    """
    track, folding = checked_chroma(
        x,
        sample_rate,
        hop_length,
        C,
        fmin=fmin,
        norm=1,
        threshold=0.0,
        tuning=tuning,
        n_chroma=n_chroma,
        n_octaves=n_octaves,
        bins_per_octave=bins_per_octave,
    )
    window: Array = np.ones(1)
    if win_len_smooth is not None:
        size = 2 + checks.integer("win_len_smooth", win_len_smooth, 1, 2**16)
        window = get_window(smoothing_window, size, fftbins=False)
    norm = None if norm is None else checks.exponent("norm", norm)
    return run(_cens, track, folding, cast(window, track.dtype), norm=norm)


@replayable
def tonnetz(
    x: Kind | ArrayLike | None = None,
    sample_rate: float | None = None,
    hop_length: int = 512,
    *,
    chroma: Kind | ArrayLike | None = None,
    tuning: float | None = None,
) -> Kind:
    """Each frame's centroid on the circles of fifths and of both thirds, with librosa's values.

    Args:
        x: Shape `(..., samples)`.
        sample_rate: In Hz.
        hop_length: The step between frames.
        chroma: Shape `(..., classes, frames)`, in place of `x` and its `chroma_cqt`.
        tuning: Goes to `chroma_cqt`. For its other settings, pass `chroma`.

    Returns:
        Shape `(..., 6, frames)`: two coordinates each for fifths, minor thirds and major thirds.

    See Also:
        `chroma_cqt` and `chroma_stft` give the chroma.

    References:
        C. Harte, M. Sandler and M. Gasser, "Detecting harmonic change in musical audio", 2006.

    Example:
        >>> dsp.tonnetz(chroma=jnp.eye(12))[:, 0]
        Array([0. , 1. , 0. , 1. , 0. , 0.5], dtype=float32)
    """
    if x is None or chroma is not None:
        return run(_tonnetz, audio_or_features(x, chroma, "chroma"), None)
    track, folding = checked_chroma(
        x,
        sample_rate,
        hop_length,
        None,
        fmin=None,
        norm=None,
        threshold=0.0,
        tuning=tuning,
        n_chroma=12,
        n_octaves=7,
        bins_per_octave=36,
    )
    return run(_tonnetz, track, folding)


def _cens(x: Track, folding: Folding, window: Array, *, norm: float | None) -> Track:
    shares = fold_octaves(x.with_data(x.runtime.stop_gradient(x.data)), folding)
    steps = add_all((shares.data > step).astype(x.dtype) for step in _STEPS) / len(_STEPS)
    levels = shares.with_data(x.xp.where(x.xp.isnan(shares.data), np.nan, steps)).fill_padding()
    smooth = convolve(levels, window / window.sum(), len(window) // 2, shares.size, x.runtime)
    return shares.with_data(normalise_frames(smooth, norm))


def _tonnetz(x: Track, folding: Folding | None) -> Track:
    chroma = x if folding is None else fold_octaves(x, folding)
    classes = chroma.data.shape[-2]
    angles = 2 * np.pi * _TURNS[:, None] * np.arange(classes) / classes
    circles = _RADII[:, None, None] * np.stack([np.sin(angles), np.cos(angles)], 1)
    shares = normalise_frames(chroma.fill_padding(), 1)
    return chroma.with_data(
        matrix_product(circles.reshape(6, -1).astype(x.dtype), shares, x.runtime)
    )
