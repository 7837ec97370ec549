"""The short-time Fourier transform and the spectrogram."""

from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array
from jaxdsp._core.framing import Framing
from jaxdsp._core.runtime import compiled
from jaxdsp._core.track import Signal, Track
from jaxdsp._core.windows import Window, checked_framing
from jaxdsp._kernels.framed import Analysis, framed


def stft(
    x: Signal,
    n_fft: int = 2048,
    hop_length: int | None = None,
    *,
    win_length: int | None = None,
    window: Window = "hann",
    center: bool = True,
    pad_mode: str = "constant",
) -> Signal:
    """The short-time Fourier transform, with librosa's values.

    Args:
        x: Shape `(..., samples)`.
        n_fft: The frame length; any size works.
        hop_length: The step between frames; by default a quarter of `win_length`.
        win_length: The window's length, by default `n_fft`. A shorter window is centred.
        window: A name or tuple for `scipy.signal.get_window`, a function of the length, or
            `win_length` values, which may be traced.
        center: Whether to extend `x` by `n_fft // 2` at both ends, so that frame `t` is centred on
            sample `t * hop_length`. Otherwise a clip shorter than `n_fft` has no frames.
        pad_mode: "constant" (zeros), "reflect", "symmetric" or "edge", as in `numpy.pad`.

    Returns:
        Complex, shape `(..., n_fft // 2 + 1, frames)`.

    Example:
        >>> dsp.stft(jnp.zeros(16000), 400, 160).shape
        (201, 101)
    """
    track = Track.of(x)
    framing = checked_framing(n_fft, hop_length, win_length, window, center, pad_mode, track.dtype)
    return transform_frames(track, *framing, None)


def spectrogram(
    x: Signal,
    n_fft: int = 2048,
    hop_length: int | None = None,
    *,
    power: float = 2.0,
    win_length: int | None = None,
    window: Window = "hann",
    center: bool = True,
    pad_mode: str = "constant",
) -> Signal:
    """The magnitude of the STFT, raised to `power`. Other arguments are as for `stft`.

    Args:
        x: Shape `(..., samples)`.
        power: Above 0; 1 gives magnitude and 2 gives power. The gradient of an empty bin is zero.

    Returns:
        Shape `(..., n_fft // 2 + 1, frames)`.

    Example:
        >>> dsp.spectrogram(jnp.ones(4), 4, window="boxcar", center=False)[:, 0]
        Array([16.,  0.,  0.], dtype=float32)
    """
    track = Track.of(x)
    framing = checked_framing(n_fft, hop_length, win_length, window, center, pad_mode, track.dtype)
    return transform_frames(track, *framing, checks.positive("power", power))


@compiled(1, 3)
def transform_frames(
    x: Track, framing: Framing, window: Array, power: float | None, filters: Array | None = None
) -> Signal:
    """The framed kernel as a whole program."""
    return framed(x, Analysis(framing, power), window, filters).signal()
