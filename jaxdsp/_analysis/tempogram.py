"""The autocorrelation of the onsets around each frame (Grosche, Müller and Kurth, 2010)."""

import math

import numpy as np

from jaxdsp._analysis.chroma import normalise_frames
from jaxdsp._analysis.events import checked_units
from jaxdsp._analysis.onset import Flux, checked_onsets, onset_envelope_of
from jaxdsp._boundary import Kind, Track, replayable, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, complex_dtype
from jaxdsp._core.slicing import resize_time, take_time
from jaxdsp._core.windows import Window, window_values
from jaxdsp._framing.extension import with_ends
from jaxdsp._framing.framing import MAX_FFT, Framing
from jaxdsp._ops.fft.op import dft, even_fast_length
from jaxdsp._ops.stft.transform import Analysis, FrameTransform
from jaxdsp._ops.swap_axes.op import swap_last_axes
from jaxdsp._spectral.sources import describe_frames


@replayable
def tempogram(
    x: Kind | ArrayLike | None = None,
    sample_rate: float | None = None,
    hop_length: int = 512,
    *,
    onset_envelope: Kind | ArrayLike | None = None,
    win_length: int = 384,
    center: bool = True,
    window: Window = "hann",
    norm: float | None = math.inf,
) -> Kind:
    """How strongly the onsets around each frame repeat at each lag, with librosa's values.

    Args:
        x: Shape `(..., samples)`.
        sample_rate: In Hz.
        hop_length: The step between frames.
        onset_envelope: Shape `(..., frames)`, in place of `x` and `sample_rate`.
        win_length: The frames that are correlated, and so the number of lags.
        center: Whether each window is centred on its frame. Otherwise it starts there, and must
            fit.
        window: A name or tuple for `scipy.signal.get_window`, a function of the length, or the
            values.
        norm: Each frame is divided by this p-norm, unless it is None.

    Returns:
        Shape `(..., win_length, frames)`. Lag `k` is `60 * sample_rate / (hop_length * k)` beats a
        minute.

    See Also:
        `tempo` gives one value for a clip.

    References:
        P. Grosche, M. Müller and F. Kurth, "Cyclic tempogram: a mid-level tempo representation for
        music signals", 2010.

    Example:
        >>> clicks = jnp.zeros(400).at[::20].set(1)
        >>> 1 + int(dsp.tempogram(onset_envelope=clicks)[1:, 200].argmax())
        20
    """
    clock = checked_units(1 if x is None else sample_rate, hop_length)
    track, flux = checked_onsets(x, onset_envelope, clock)
    size = checks.integer("win_length", win_length, 1, MAX_FFT // 2)
    spectra = lag_spectra(window_values(window, size, size, track.dtype))
    norm = None if norm is None else checks.exponent("norm", norm)
    return run(_tempogram, track, flux, spectra, center=checks.flag("center", center), norm=norm)


def lag_spectra(window: Array) -> FrameTransform:
    """The power spectrum of a window at every frame, with zeros so that no lag wraps around."""
    size = len(window)
    zeros = even_fast_length(2 * size) - size
    return FrameTransform(window, Analysis(Framing(size, 1), 2.0, extra_zeros=zeros))


def with_ramps(e: Track, size: int) -> Track:
    """An envelope that fades to zero beyond both ends, so that each frame has a centred window."""
    ramp = np.arange(half := size // 2, dtype=e.dtype) / max(half, 1)
    first, last = resize_time(e.fill_padding(), 1), take_time(e.data, e.row_lengths[..., None] - 1)
    ends = e.xp.concatenate([first * ramp, last * ramp[::-1][: size - 1 - half]], -1)
    return e.with_data(with_ends(e, ends, half), e.lengths + size - 1)


def _tempogram(
    x: Track, flux: Flux | None, spectra: FrameTransform, *, center: bool, norm: float | None
) -> Track:
    e, size, n = onset_envelope_of(x, flux), spectra.framing.size, spectra.analysis.n_fft

    def correlations(power: Array) -> Array:
        by_frame = swap_last_axes(power, x.runtime).astype(complex_dtype(x.dtype))
        lags = swap_last_axes(dft(by_frame, "irfft", n, 1 / n, x.runtime)[..., :size], x.runtime)
        return normalise_frames(lags, norm)

    return describe_frames(with_ramps(e, size) if center else e, spectra, correlations)
