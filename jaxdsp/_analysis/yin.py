"""Pitch by YIN (de Cheveigné and Kawahara, 2002)."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from jaxdsp._boundary import Kind, Track, as_track, check_time_is_last, replayable, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike
from jaxdsp._core.safe_math import parabola_vertex, safe_divide
from jaxdsp._core.slicing import resize_time, take_time
from jaxdsp._framing.extension import PadMode
from jaxdsp._framing.framing import Framing, checked_framing, cut_frames
from jaxdsp._ops.elementwise.formula import complex_in_formula
from jaxdsp._ops.elementwise.op import Elementwise
from jaxdsp._ops.fft.op import dft, even_fast_length
from jaxdsp._ops.troughs.reference import is_trough
from jaxdsp._runtime import Runtime


@replayable
def yin(
    x: Kind | ArrayLike,
    sample_rate: float,
    frame_length: int = 2048,
    hop_length: int | None = None,
    *,
    fmin: float,
    fmax: float,
    trough_threshold: float = 0.1,
    center: bool = True,
    pad_mode: PadMode = "constant",
) -> Kind:
    """The fundamental frequency of each frame in Hz, with librosa's values.

    Every frame gets an estimate, voiced or not.

    Args:
        x: Shape `(..., samples)`.
        sample_rate: In Hz.
        frame_length: Samples in a frame; best two periods of `fmin` or more.
        hop_length: The step between frames; by default a quarter of a frame.
        fmin: The lowest pitch, in Hz. Its period must fit in a frame.
        fmax: The highest, at most half the sample rate.
        trough_threshold: The first dip of the normalised difference below this is the period.
            Failing that, the deepest is.
        center: Whether to extend the signal so that frame `t` is centred on sample
            `t * hop_length`.
        pad_mode: How the ends are extended: "constant" (zeros), "reflect", "symmetric" or "edge".

    Returns:
        Shape `(..., frames)`.

    See Also:
        `pyin` also decides the voicing, and `hz_to_midi` names the notes.

    References:
        A. de Cheveigné and H. Kawahara, "YIN, a fundamental frequency estimator for speech and
        music", 2002.

    Example:
        >>> tone = np.sin(2 * np.pi * 200 / 16000 * np.arange(2048))
        >>> dsp.yin(tone, 16000, fmin=80, fmax=800, center=False).round()
        Array([200.], dtype=float32)
    """
    track, rate = as_track(x), checks.positive("sample_rate", sample_rate)
    lags = checked_lags(track, rate, frame_length, hop_length, fmin, fmax, center, pad_mode)
    return run(_yin, track, rate, checks.number("trough_threshold", trough_threshold, 0), lags=lags)


class Lags(NamedTuple):
    """The frames, and the range of periods in samples that is searched in each."""

    framing: Framing
    shortest: int
    longest: int


def checked_lags(
    x: Track,
    rate: float,
    frame_length: int,
    hop_length: int | None,
    fmin: float,
    fmax: float,
    center: bool,
    pad_mode: PadMode,
) -> Lags:
    """Checks `yin`'s arguments, and turns its range of pitches into a range of lags."""
    size = checks.integer("frame_length", frame_length, 4)
    hop = size // 4 if hop_length is None else hop_length
    framing = checked_framing(size, hop, center, pad_mode)
    check_time_is_last(x, size)
    fmin, fmax = checks.positive("fmin", fmin), checks.number("fmax", fmax, 0, rate / 2)
    if not rate / (size - 1) < fmin < fmax:
        raise ValueError(
            f"fmin must be above {rate / (size - 1):g}, for a period to fit in frame_length, and "
            f"below fmax ({fmax:g}); got {fmin:g}"
        )
    checks.result_shape((*x.data.shape[:-1], framing.count(x.size), size))
    return Lags(framing, math.floor(rate / fmax), math.ceil(rate / fmin))


@Elementwise
def _power(z: Array) -> Array:
    return complex_in_formula(z.real * z.real + z.imag * z.imag, 0 * z.real)


def _normalised_difference(frames: Array, longest: int, runtime: Runtime) -> Array:
    """For lags from 1: d(k) = sum_n (x[n] - x[n + k])², divided by its mean up to k."""
    n = even_fast_length(frames.shape[-1] + longest)
    spectra = dft(resize_time(frames, n), "rfft", n, runtime=runtime)
    r = dft(_power(spectra, runtime=runtime), "irfft", n, 1 / n, runtime)
    d = 2 * (r[..., :1] - r[..., 1 : longest + 1]) - (frames[..., :longest] ** 2).cumsum(-1)
    return safe_divide(d * np.arange(1, longest + 1, dtype=d.dtype), d.cumsum(-1))


def describe_differences(x: Track, lags: Lags, describe: Callable[[Array], Any]) -> Any:
    """Applies a function of `(..., frames, lags)` that works on its last axis, and keeps one."""
    size, hop = lags.framing.size, lags.framing.hop

    def block(samples: Array, _: Any, count: int) -> Any:
        d = _normalised_difference(cut_frames(samples, size, hop, count), lags.longest, x.runtime)
        return describe(d[..., lags.shortest - 1 :])

    return lags.framing.map_blocks(x, block, axis=-2, many_passes=True)


def _yin(x: Track, rate: float, threshold: float, *, lags: Lags) -> Track:
    xp, last = x.xp, lags.longest - lags.shortest

    def period(d: Array) -> Array:
        best = xp.where(is_trough(d) & (d < threshold), -np.inf, d).argmin(-1, keepdims=True)
        shift = parabola_vertex(*(take_time(d, best + step) for step in (-1, 0, 1)))
        found = (
            lags.shortest + best.astype(x.dtype) + xp.where((best > 0) & (best < last), shift, 0)
        )
        return xp.where(xp.isnan(d[..., :1]), np.nan, found)

    return x.with_data(
        rate / describe_differences(x, lags, period)[..., 0], lags.framing.count(x.lengths)
    )
