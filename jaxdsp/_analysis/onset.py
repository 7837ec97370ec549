"""Spectral flux, with the maximum filter of Böck and Widmer (2013)."""

import functools
from typing import Unpack

import numpy as np

from jaxdsp._core import checks
from jaxdsp._core.boundary import as_track, run
from jaxdsp._core.dtypes import ArrayLike
from jaxdsp._core.padded import Kind
from jaxdsp._core.slicing import delayed
from jaxdsp._core.track import Track
from jaxdsp._filters.realisation import filtered, realised
from jaxdsp._kernels.framed import FrameTransform, framed
from jaxdsp._spectral.decibels import checked_floors, decibels
from jaxdsp._spectral.mel import MelNorm, MelOptions, checked_mel, melspectrogram


class OnsetOptions(MelOptions, total=False):
    """What `onset_strength` passes to `melspectrogram`."""

    norm: MelNorm


def onset_strength(
    x: Kind | ArrayLike,
    sample_rate: float,
    n_fft: int = 2048,
    hop_length: int = 512,
    *,
    lag: int = 1,
    max_size: int = 1,
    detrend: bool = False,
    center: bool = True,
    **mel_options: Unpack[OnsetOptions],
) -> Kind:
    """The mean rise of the mel bands in dB, with librosa's values.

    Args:
        x: Shape `(..., samples)`.
        sample_rate: In Hz.
        lag: The number of frames over which a rise is measured.
        max_size: A rise is measured from the loudest of this many neighbouring bands, which
            suppresses vibrato.
        detrend: Whether to remove the result's slowly varying mean.
        center: Whether to delay the result by `n_fft // (2 * hop_length)` frames. The frames
            themselves are always centred.
        **mel_options: These, `n_fft` and `hop_length` are as for `melspectrogram`.

    Returns:
        Shape `(..., frames)`.

    Example:
        >>> int(dsp.onset_strength(jnp.zeros(16000).at[8192].set(1), 16000).argmax())
        17
    """
    track, hop = as_track(x), checks.integer("hop_length", hop_length)
    own = {"sample_rate": sample_rate, "n_fft": n_fft, "hop_length": hop}
    mel = checked_mel(track, checks.options(melspectrogram, mel_options) | own)
    lag, max_size = checks.integer("lag", lag), checks.integer("max_size", max_size, 1, 255)
    shift = checks.flag("center", center) * (mel.framing.size // (2 * hop))
    detrend = checks.flag("detrend", detrend)
    return run(_flux, track, mel, lag=lag, max_size=max_size, shift=shift, detrend=detrend)


def _flux(
    x: Track, mel: FrameTransform, *, lag: int, max_size: int, shift: int, detrend: bool
) -> Track:
    S = decibels(framed(x, mel), checked_floors(x.dtype))
    xp, bands, lag = x.xp, S.data.shape[-2], min(lag, S.size)
    # `jnp.pad`'s "edge" fails under explicit sharding.
    nearest = np.arange(-(max_size // 2), bands + max_size // 2).clip(0, bands - 1)
    wide = S.data[..., nearest, :] if max_size > 1 else S.data
    loudest = functools.reduce(xp.maximum, (wide[..., i : i + bands, :] for i in range(max_size)))
    rise = xp.maximum(S.data - delayed(loudest, lag), 0).mean(-2)
    y = S.with_data(delayed(xp.where(xp.arange(S.size) < lag, 0, rise), shift))
    return filtered(y, realised([1, -1, 0, 1, -0.99, 0], y)) if detrend else y
