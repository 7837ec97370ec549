"""Spectral flux."""

import functools
from typing import Any

import jax
import jax.numpy as jnp

from jaxdsp._core import checks
from jaxdsp._core.track import Signal, Track, delayed
from jaxdsp._filters.lfilter import lfilter
from jaxdsp._spectral.decibels import power_to_db
from jaxdsp._spectral.mel import melspectrogram


def onset_strength(
    x: Signal,
    sample_rate: float,
    n_fft: int = 2048,
    hop_length: int = 512,
    *,
    lag: int = 1,
    max_size: int = 1,
    detrend: bool = False,
    center: bool = True,
    **mel_options: Any,
) -> Signal:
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
    hop = checks.integer("hop_length", hop_length)
    levels = Track.of(power_to_db(melspectrogram(x, sample_rate, n_fft, hop, **mel_options)))
    lag, max_size = checks.integer("lag", lag), checks.integer("max_size", max_size, 1, 255)
    flux = _flux(levels, lag, max_size, checks.flag("center", center) * (int(n_fft) // (2 * hop)))
    return lfilter([1, -1], [1, -0.99], flux) if checks.flag("detrend", detrend) else flux


@jax.jit(static_argnums=(1, 2, 3))
def _flux(S: Track, lag: int, max_size: int, shift: int) -> Signal:
    bands, lag = S.data.shape[-2], min(lag, S.size)
    ends = [(0, 0)] * (S.data.ndim - 2) + [(max_size // 2, max_size // 2), (0, 0)]
    wide = jnp.pad(S.data, ends, "edge")
    loudest = functools.reduce(jnp.maximum, (wide[..., i : i + bands, :] for i in range(max_size)))
    rise = jnp.maximum(S.data - delayed(loudest, lag), 0).mean(-2)
    return S.with_data(delayed(jnp.where(jnp.arange(S.size) < lag, 0, rise), shift)).zeroed()
