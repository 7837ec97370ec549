"""Statistics of each frame's samples."""

import numpy as np

from jaxdsp._boundary import Kind, Track, as_track, check_time_is_last, replayable, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, is_complex
from jaxdsp._core.safe_math import magnitude, safe_power, safe_scale
from jaxdsp._core.slicing import pad_time, resize_time
from jaxdsp._framing.extension import PadMode
from jaxdsp._framing.framing import Framing, checked_framing
from jaxdsp._ops.conv1d.op import matrix_product
from jaxdsp._ops.fft.reference import bin_multiplicity
from jaxdsp._ops.frame_sums.op import frame_sums, scale_and_square
from jaxdsp._spectral.sources import audio_or_features


@replayable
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
        frame_length: Samples in a frame.
        hop_length: The step between frames, in samples.
        S: An STFT or its magnitudes, `(..., frame_length // 2 + 1, frames)`, in place of `x`. The
            result is then that of the windowed frames.
        center: Whether to extend the signal so that frame `t` is centred on sample
            `t * hop_length`.
        pad_mode: How the ends are extended: "constant" (zeros), "reflect", "symmetric" or "edge".

    Returns:
        Shape `(..., 1, frames)`.

    See Also:
        `loudness` weights for hearing, and `envelope` follows each sample.

    Example:
        >>> dsp.rms(jnp.array([3.0, -3.0, 1.0, 1.0]), 2, 2, center=False)
        Array([[3., 1.]], dtype=float32)
    """
    framing = checked_framing(frame_length, hop_length, center, pad_mode)
    track = audio_or_features(x, S, complex_ok=True)
    if S is None:
        check_time_is_last(track, framing.size)
        return run(_rms, track, framing=framing)
    if track.data.shape[-2] != framing.bins:
        raise ValueError(
            f"S must have {framing.bins} bins for frame_length={framing.size}, got shape "
            f"{track.data.shape}"
        )
    return run(_rms_of_spectra, track, size=framing.size)


@replayable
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
        frame_length: Samples in a frame.
        hop_length: The step between frames, in samples.
        center: Whether to extend the signal so that frame `t` is centred on sample
            `t * hop_length`.
        threshold: A sample within this of zero counts as positive.

    Returns:
        Shape `(..., 1, frames)`.

    See Also:
        `spectral_centroid` measures brightness from the spectrum.

    Example:
        >>> dsp.zero_crossing_rate(jnp.array([1.0, -1.0, 1.0, 1.0]), 4, center=False)
        Array([[0.5]], dtype=float32)
    """
    framing = checked_framing(frame_length, hop_length, center, "constant")
    threshold = checks.number("threshold", threshold, 0)
    check_time_is_last(track := as_track(x), framing.size)
    return run(_crossing_rate, track, threshold, framing=framing)


def frame_power(x: Track, framing: Framing, scale: Array | None = None) -> Track:
    """The mean square of each frame, `(..., frames)`."""
    sums = frame_sums(
        x.with_data(x.fill_padding(), zeroed=True), framing, squared=True, scale=scale
    )
    return sums.with_data(sums.data / framing.size)


def _rms(x: Track, *, framing: Framing) -> Track:
    x = x.with_data(magnitude(x.fill_padding()) if is_complex(x) else x.fill_padding(), zeroed=True)
    scale = x.safe_scale()
    power = frame_power(x, framing, scale)
    return power.with_data((safe_power(power.data, 0.5) / scale)[..., None, :])


def _rms_of_spectra(S: Track, *, size: int) -> Track:
    """The RMS of each frame from its spectrum, by Parseval's theorem."""
    sizes = magnitude(S.fill_padding())
    level = S.runtime.stop_gradient(sizes).sum(-2, keepdims=True)
    scale = safe_scale(level * level)
    squares = scale_and_square(sizes, scale, runtime=S.runtime, squared=True)
    energy = matrix_product(bin_multiplicity(size, S.dtype)[None], squares, S.runtime)
    return S.with_data(safe_power(energy, 0.5) / size / scale)


def _crossing_rate(x: Track, threshold: float, *, framing: Framing) -> Track:
    negative = x.data < -threshold
    changes = resize_time(pad_time(negative[..., 1:] != negative[..., :-1], 1, 0), x.size)
    crossings = x.with_data(changes.astype(x.dtype))
    sums = frame_sums(x.with_data(x.xp.where(x.xp.isnan(x.data), np.nan, crossings.data)), framing)
    # A change into a frame's first sample lies outside it.
    entering = resize_time(framing.extend(crossings, sums.size)[..., :: framing.hop], sums.size)
    return sums.with_data((sums.data - entering)[..., None, :] / framing.size)
