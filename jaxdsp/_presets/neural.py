"""The log-mel front ends of Whisper, NeMo and HiFi-GAN."""

import dataclasses
import math
from typing import Any, Literal, overload

import jax
import numpy as np
from jax.tree_util import Partial

from jaxdsp._boundary import Kind, Track, as_track, replayable, run
from jaxdsp._boundary.padded import valid_steps
from jaxdsp._boundary.track import IN_FLOAT64
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike
from jaxdsp._framing.framing import Framing
from jaxdsp._ops.logarithm.op import Logarithm
from jaxdsp._ops.standardise.op import standardise
from jaxdsp._ops.stft.transform import Analysis
from jaxdsp._presets.recipe import Recipe, compute_features
from jaxdsp._spectral.decibels import offset_log
from jaxdsp._spectral.mel import checked_mel


@overload
def whisper(
    x: Kind | ArrayLike,
    *,
    n_mels: int = ...,
    pad_to: int | None = ...,
    return_attention_mask: Literal[False] = ...,
) -> Kind: ...
@overload
def whisper(
    x: Kind | ArrayLike,
    *,
    n_mels: int = ...,
    pad_to: int | None = ...,
    return_attention_mask: Literal[True],
) -> tuple[Kind, jax.Array]: ...
@replayable
def whisper(
    x: Kind | ArrayLike,
    *,
    n_mels: int = 80,
    pad_to: int | None = None,
    return_attention_mask: bool = False,
) -> Any:
    """Whisper's log-mel features, floored 80 dB below each clip's peak.

    Args:
        x: Audio at 16 kHz and full scale 1.0, shape `(..., samples)`.
        n_mels: 80, or 128 for the large-v3 models.
        pad_to: A length to zero-pad or crop every clip to first; 480000 gives the model's 3000
            frames. All those frames count as valid, since the model reads them.
        return_attention_mask: Whether to give transformers' mask as well, which marks the frames
            that start within each clip.

    Returns:
        Shape `(..., n_mels, samples // 160)`, and if asked the mask, as int32 `(..., frames)`.

    See Also:
        `jaxdsp.resample` brings audio to 16 kHz.

    References:
        A. Radford and others, "Robust speech recognition via large-scale weak supervision", 2022.

    Example:
        >>> dsp.presets.whisper(jnp.zeros(16000), pad_to=480_000).shape
        (80, 3000)
    """
    features = compute_features(x, recipe := whisper_recipe(n_mels, pad_to))
    if not checks.flag("return_attention_mask", return_attention_mask):
        return features
    return features, run(_attention_mask, as_track(x, symbolic_ok=True), pad_to=recipe.pad_to)


def _attention_mask(x: Track, *, pad_to: int | None) -> Array:
    shape = *x.data.shape[:-1], (x.size if pad_to is None else pad_to) // 160
    counts = x.lengths // 160 if pad_to is None else -(-x.lengths // 160)
    return x.xp.broadcast_to(valid_steps(counts, shape), shape).astype(np.int32)


@replayable
def nemo(
    x: Kind | ArrayLike,
    sample_rate: float = 16000,
    *,
    n_fft: int = 512,
    hop_length: int = 160,
    win_length: int = 400,
    n_mels: int = 80,
    preemphasis: float = 0.97,
    normalize: bool = True,
) -> Kind:
    """NeMo's log-mel features at inference, as its Conformer and Parakeet models configure them.

    Args:
        x: Audio at full scale 1.0, shape `(..., samples)`.
        sample_rate: The sample rate in Hz.
        n_fft: The frame length, which is also that of the FFT.
        hop_length: The step between frames, in samples.
        win_length: The window's length. It is centred in the frame.
        n_mels: The number of mel bands.
        preemphasis: The share of the previous sample to subtract.
        normalize: Whether to standardise each band over the clip's frames.

    Returns:
        Shape `(..., n_mels, samples // hop_length)`: the valid frames, without NeMo's padding.

    See Also:
        `jaxdsp.melspectrogram` has the settings that this fixes.

    Example:
        >>> dsp.presets.nemo(jnp.zeros(16000)).shape
        (80, 100)
    """
    options = sample_rate, n_fft, hop_length, win_length, n_mels, preemphasis, normalize
    return compute_features(x, nemo_recipe(*options))


@replayable
def hifigan(
    x: Kind | ArrayLike,
    sample_rate: float = 22050,
    *,
    n_fft: int = 1024,
    hop_length: int = 256,
    win_length: int | None = None,
    n_mels: int = 80,
    fmin: float = 0.0,
    fmax: float | None = 8000.0,
) -> Kind:
    """The log-mel features of HiFi-GAN and BigVGAN, by default as in V1.

    Args:
        x: Audio at full scale 1.0, shape `(..., samples)`.
        sample_rate: The sample rate in Hz.
        n_fft: The frame length, which is also that of the FFT.
        hop_length: The step between frames, in samples.
        win_length: The window's length, by default `n_fft`. A shorter window is centred.
        n_mels: The number of mel bands.
        fmin: The lowest corner of the mel filters, in Hz.
        fmax: The highest corner in Hz, or None for half the sample rate.

    Returns:
        Shape `(..., n_mels, samples // hop_length)`.

    See Also:
        `jaxdsp.losses.multi_scale_mel` trains a vocoder on mel bands.

    References:
        J. Kong, J. Kim and J. Bae, "HiFi-GAN", 2020.

    Example:
        >>> dsp.presets.hifigan(jnp.zeros(8192)).shape
        (80, 32)
    """
    options = sample_rate, n_fft, hop_length, win_length, n_mels, fmin, fmax
    return compute_features(x, hifigan_recipe(*options))


@checks.cached
def whisper_recipe(n_mels: int, pad_to: int | None) -> Recipe:
    """See `whisper`."""
    mel = checked_mel(IN_FLOAT64, {"sample_rate": 16000, "n_fft": 400, "n_mels": n_mels})
    # Centred frames without the last one: one hop less of padding on the right.
    transform = mel.with_framing(Framing(400, 160, left=200, right=40, mode="reflect"))
    pad_to = None if pad_to is None else checks.integer("pad_to", pad_to)
    return Recipe(transform, Logarithm(np.array([1e-10, 1e-8]), 0.25 / math.log(10), 1e-4), pad_to)


@checks.cached
def nemo_recipe(
    sample_rate: float,
    n_fft: int,
    hop_length: int,
    win_length: int,
    n_mels: int,
    preemphasis: float,
    normalize: bool,
) -> Recipe:
    """See `nemo`."""
    mel = checked_mel(IN_FLOAT64, locals() | {"window": np.hanning})
    framing = dataclasses.replace(mel.framing, right=mel.framing.right - mel.framing.hop)
    finish = Partial(_finish_nemo, eps=1e-5 if checks.flag("normalize", normalize) else None)
    share = checks.number("preemphasis", preemphasis, 0, 1)
    return Recipe(mel.with_framing(framing), finish, preemphasis=share or None)


def _finish_nemo(mel: Track, eps: float | None) -> Track:
    logs = offset_log(mel, 2.0**-24)
    return logs if eps is None else standardise(logs, eps, ddof=1)


@checks.cached
def hifigan_recipe(
    sample_rate: float,
    n_fft: int,
    hop_length: int,
    win_length: int | None,
    n_mels: int,
    fmin: float,
    fmax: float | None,
) -> Recipe:
    """See `hifigan`."""
    mel = checked_mel(IN_FLOAT64, locals())
    size, hop = mel.framing.size, checks.integer("hop_length", mel.framing.hop, 1, mel.framing.size)
    margin = (size - hop) // 2
    analysis = Analysis(Framing(size, hop, margin, margin, "reflect"), 1.0, epsilon=1e-9)
    return Recipe(dataclasses.replace(mel, analysis=analysis), Logarithm(np.array([1e-5])))
