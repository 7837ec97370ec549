"""The short-time Fourier transform and the spectrogram."""

from typing import Any, TypedDict

import numpy as np

from jaxdsp._boundary import Kind, Track, as_track, check_time_is_last, replayable, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, real_dtype
from jaxdsp._core.windows import (
    Window,
    given_window,
    hashable_window,
    is_named,
    named_window,
    window_values,
)
from jaxdsp._framing.extension import PadMode
from jaxdsp._framing.framing import MAX_FFT, Center, checked_framing
from jaxdsp._ops.stft.transform import Analysis, FrameTransform
from jaxdsp._spectral.two_sided import transform_any_frames


class StftOptions(TypedDict, total=False):
    """The keyword-only arguments of `stft`."""

    win_length: int | None
    window: Window
    center: Center
    pad_mode: PadMode


@replayable
def stft(
    x: Kind | ArrayLike,
    n_fft: int = 2048,
    hop_length: int | None = None,
    *,
    win_length: int | None = None,
    window: Window = "hann",
    center: Center = True,
    pad_mode: PadMode = "constant",
) -> Kind:
    """The short-time Fourier transform, with librosa's values.

    Args:
        x: Shape `(..., samples)`.
        n_fft: The frame length; any size works.
        hop_length: The step between frames; by default a quarter of `win_length`.
        win_length: The window's length, by default `n_fft`. A shorter window is centred.
        window: A name or tuple for `scipy.signal.get_window`, a function of the length, or
            `win_length` values, which may be traced.
        center: Whether to extend `x` by `n_fft // 2` at both ends, so that frame `t` is centred on
            sample `t * hop_length`. Otherwise a clip shorter than `n_fft` has no frames. "same"
            extends it by `n_fft - hop_length` in all, for one frame to each whole hop.
        pad_mode: "constant" (zeros), "reflect", "symmetric" or "edge", as in `numpy.pad`.

    Returns:
        Complex, shape `(..., n_fft // 2 + 1, frames)`. A complex `x` has all `n_fft` bins, in the
        order of `numpy.fft.fftfreq`.

    See Also:
        `istft` inverts it, `spectrogram` gives its magnitudes, and `stream.stft` takes chunks.

    References:
        J. B. Allen and L. R. Rabiner, "A unified approach to short-time Fourier analysis and
        synthesis", 1977.

    Example:
        >>> dsp.stft(jnp.zeros(16000), 400, 160).shape
        (201, 101)
    """
    track = as_track(x, complex_ok=True, symbolic_ok=True, precise=True)
    transform = stft_for(track, n_fft, hop_length, win_length, window, center, pad_mode)
    return run(transform_any_frames, track, transform)


@replayable
def spectrogram(
    x: Kind | ArrayLike,
    n_fft: int = 2048,
    hop_length: int | None = None,
    *,
    power: float = 2.0,
    win_length: int | None = None,
    window: Window = "hann",
    center: Center = True,
    pad_mode: PadMode = "constant",
) -> Kind:
    """The magnitude of the STFT, raised to `power`.

    Args:
        x: Shape `(..., samples)`.
        n_fft: The frame length, which is also that of the FFT.
        hop_length: The step between frames; by default a quarter of the window.
        power: Above 0; 1 gives magnitude and 2 gives power. The gradient of an empty bin is zero.
        win_length: The window's length, by default `n_fft`. A shorter window is centred.
        window: A name or tuple for `scipy.signal.get_window`, a function of the length, or the
            values.
        center: Whether to extend the signal so that frame `t` is centred on sample
            `t * hop_length`.
        pad_mode: How the ends are extended: "constant" (zeros), "reflect", "symmetric" or "edge".

    Returns:
        Shape `(..., n_fft // 2 + 1, frames)`, or with `n_fft` bins for a complex `x`.

    See Also:
        `melspectrogram` gathers the bins into bands, and `power_to_db` takes the logarithm.

    Example:
        >>> dsp.spectrogram(jnp.ones(4), 4, window="boxcar", center=False)[:, 0]
        Array([16.,  0.,  0.], dtype=float32)
    """
    track = as_track(x, complex_ok=True, symbolic_ok=True, precise=True)
    power = checks.positive("power", power)
    options = n_fft, hop_length, win_length, window, center, pad_mode
    return run(transform_any_frames, track, stft_for(track, *options, power))


def get_window(window: Window, Nx: int, *, fftbins: bool = True) -> Array:
    """A window's values, as NumPy in float64 unless they are traced.

    Args:
        window: A name or tuple for `scipy.signal.get_window`, a function of the length, or the
            values.
        Nx: The window's length.
        fftbins: Whether a named window is periodic, as `stft`'s is, and not symmetric.

    Returns:
        Shape `(Nx,)`.

    See Also:
        `stft`, which takes the same `window`.

    Example:
        >>> dsp.get_window("hann", 4)
        array([0. , 0.5, 1. , 0.5])
    """
    size, periodic = checks.integer("Nx", Nx, 1, 2**28), checks.flag("fftbins", fftbins)
    if is_named(window):
        return named_window(hashable_window(window), size, periodic)
    return given_window(window, size, complex_ok=True)


@checks.cached
def checked_stft(
    dtype: np.dtype,
    n_fft: int,
    hop_length: int | None,
    win_length: int | None,
    window: Window,
    center: Center,
    pad_mode: PadMode,
    power: float | None = None,
) -> FrameTransform:
    """The transform that librosa's arguments describe, with the window centred in `n_fft`."""
    n_fft = checks.integer("n_fft", n_fft, 1, MAX_FFT)
    width = n_fft if win_length is None else checks.integer("win_length", win_length, 1, n_fft)
    hop = max(width // 4, 1) if hop_length is None else hop_length
    analysis = Analysis(checked_framing(n_fft, hop, center, pad_mode), power)
    return FrameTransform(window_values(window, width, n_fft, dtype), analysis)


def stft_for(x: Track, *args: Any, **kwargs: Any) -> FrameTransform:
    """`checked_stft` for a caller's signal, whose layout is checked too."""
    transform = checked_stft(real_dtype(x.dtype), *args, **kwargs)
    check_time_is_last(x, transform.framing.size)
    return transform


def checked_spectrogram(
    x: Track, n_fft: int, hop_length: int | None, power: float | None, options: StftOptions
) -> FrameTransform:
    """`stft_for`, for a feature that takes `**stft_options`."""
    return stft_for(x, n_fft, hop_length, **checks.options(stft, options), power=power)
