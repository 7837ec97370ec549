"""Statistics of each frame's samples."""

import math

import jax
import numpy as np

from jaxdsp._core import checks
from jaxdsp._core.audio import check_time_is_last
from jaxdsp._core.boundary import as_track, run
from jaxdsp._core.dtypes import Array, ArrayLike, is_complex
from jaxdsp._core.extension import PadMode
from jaxdsp._core.framing import Framing, checked_framing, cut_frames
from jaxdsp._core.padded import Kind
from jaxdsp._core.safe_math import magnitude, rescaling, safe_power
from jaxdsp._core.slicing import pad_time, resized
from jaxdsp._core.track import Track
from jaxdsp._kernels.dense import product
from jaxdsp._kernels.elementwise import Elementwise
from jaxdsp._kernels.fft import bin_multiplicity
from jaxdsp._spectral.given import audio_or


def rms(
    x: Kind | ArrayLike | None = None,
    frame_length: int = 2048,
    hop_length: int = 512,
    *,
    S: Kind | ArrayLike | None = None,
    center: bool = True,
    pad_mode: PadMode = "constant",
) -> Kind:
    """The root mean square of each frame, with librosa's values.

    Args:
        x: Shape `(..., samples)`.
        frame_length: Samples in a frame. The other arguments are as for `stft`.
        S: An STFT or its magnitudes, `(..., frame_length // 2 + 1, frames)`, in place of `x`. The
            result is then that of the windowed frames.

    Returns:
        Shape `(..., 1, frames)`.

    Example:
        >>> dsp.rms(jnp.array([3.0, -3.0, 1.0, 1.0]), 2, 2, center=False)
        Array([[3., 1.]], dtype=float32)
    """
    framing = checked_framing(frame_length, hop_length, center, pad_mode)
    track = audio_or(x, S, complex_ok=True)
    if S is None:
        check_time_is_last(track, framing.size)
        return run(_rms, track, framing=framing)
    if track.data.shape[-2] != framing.bins:
        raise ValueError(
            f"S must have {framing.bins} bins for frame_length={framing.size}, got shape "
            f"{track.data.shape}"
        )
    return run(_rms_of_spectra, track, size=framing.size)


def zero_crossing_rate(
    x: Kind | ArrayLike,
    frame_length: int = 2048,
    hop_length: int = 512,
    *,
    center: bool = True,
    threshold: float = 1e-10,
) -> Kind:
    """The changes of sign within each frame, per sample, with librosa's values.

    Args:
        x: Shape `(..., samples)`.
        threshold: A sample within this of zero counts as positive. The rest is as for `rms`.

    Returns:
        Shape `(..., 1, frames)`.

    Example:
        >>> dsp.zero_crossing_rate(jnp.array([1.0, -1.0, 1.0, 1.0]), 4, center=False)
        Array([[0.5]], dtype=float32)
    """
    framing = checked_framing(frame_length, hop_length, center, "constant")
    threshold = checks.number("threshold", threshold, 0)
    check_time_is_last(track := as_track(x), framing.size)
    return run(_crossing_rate, track, threshold, framing=framing)


@Elementwise
def _terms(x: Array, *scale: Array, squared: bool) -> Array:
    x = x * scale[0] if scale else x
    return x * x if squared else x


def frame_sums(
    x: Track, framing: Framing, squared: bool = False, scale: Array | None = None
) -> Track:
    """The sum of each frame, or of its squares, `(..., frames)`, without cutting the frames out.

    Each row is multiplied by any `scale`, `(..., 1)`, first.
    """
    count, piece = framing.count(x.size), math.gcd(framing.size, framing.hop)
    size, hop = framing.size // piece, framing.hop // piece

    # Sums of pieces are shared between frames. A running total would lose the quiet ones.
    def pieces(signal: Track) -> Array:
        extended = framing.extend(signal, count)
        return extended.reshape(*extended.shape[:-1], extended.shape[-1] // piece, piece)

    if x.runtime.threads or scale is not None:
        scales = [] if scale is None else [scale[..., None]]
        parts = _terms.sums(x.runtime, pieces(x), *scales, squared=squared)[..., 0]
    else:
        # Squares of the pieces would be one more copy of the signal.
        parts = pieces(x.with_data(x.filled() ** 2) if squared else x).sum(-1)
    if x.runtime.threads:
        sums = cut_frames(parts, size, hop, count).sum(-1)
    else:
        window, step = ((1,) * (parts.ndim - 1) + (n,) for n in (size, hop))
        zero = np.zeros((), x.dtype)
        sums = jax.lax.reduce_window(parts, zero, jax.lax.add, window, step, "VALID")
    return x.with_data(sums[..., :count], framing.count(x.lengths))


def frame_power(x: Track, framing: Framing, scale: Array | None = None) -> Track:
    """The mean square of each frame, `(..., frames)`."""
    sums = frame_sums(x.with_data(x.filled(), zeroed=True), framing, squared=True, scale=scale)
    return sums.with_data(sums.data / framing.size)


def _rms(x: Track, *, framing: Framing) -> Track:
    x = x.with_data(magnitude(x.filled()) if is_complex(x) else x.filled(), zeroed=True)
    scale = x.rescaling()
    power = frame_power(x, framing, scale)
    return power.with_data((safe_power(power.data, 0.5) / scale)[..., None, :])


def _rms_of_spectra(S: Track, *, size: int) -> Track:
    """By Parseval's theorem."""
    sizes = magnitude(S.filled())
    level = S.runtime.stop_gradient(sizes).sum(-2, keepdims=True)
    scale = rescaling(level * level)
    squares = _terms(S.runtime, sizes, scale, squared=True)
    energy = product(bin_multiplicity(size, S.dtype)[None], squares, S.runtime)
    return S.with_data(safe_power(energy, 0.5) / size / scale)


def _crossing_rate(x: Track, threshold: float, *, framing: Framing) -> Track:
    negative = x.data < -threshold
    changes = resized(pad_time(negative[..., 1:] != negative[..., :-1], 1, 0), x.size)
    crossings = x.with_data(changes.astype(x.dtype))
    sums = frame_sums(x.with_data(x.xp.where(x.xp.isnan(x.data), np.nan, crossings.data)), framing)
    # A change into a frame's first sample lies outside it.
    entering = resized(framing.extend(crossings, sums.size)[..., :: framing.hop], sums.size)
    return sums.with_data((sums.data - entering)[..., None, :] / framing.size)
