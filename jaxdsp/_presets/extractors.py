"""The front ends that transformers defines for SeamlessM4T, SpeechT5, Wav2Vec2 and AST."""

import dataclasses
import functools
import math
from typing import Any

from jax.tree_util import Partial

from jaxdsp._boundary import Kind, Track, replayable
from jaxdsp._boundary.track import IN_FLOAT64
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, namespace
from jaxdsp._core.safe_math import maximum_or_nan
from jaxdsp._ops.elementwise.op import Elementwise
from jaxdsp._ops.standardise.op import standardise
from jaxdsp._presets.kaldi import fbank_recipe, kaldi_fbank, kaldi_recipe
from jaxdsp._presets.recipe import Finish, Recipe, compute_features
from jaxdsp._spectral.mel import checked_mel

_LEAST_VARIANCE = 1e-7


@replayable
def seamless_m4t(
    x: Kind | ArrayLike, *, n_mels: int = 80, stride: int = 2, normalize: bool = True
) -> Kind:
    """The features of SeamlessM4T and w2v-BERT 2.0: `kaldi_fbank`, standardised, then stacked.

    Args:
        x: Audio at 16 kHz and full scale 1.0, shape `(..., samples)`.
        n_mels: The number of bands.
        stride: How many frames are stacked into one. Any that are left over are dropped, where
            transformers masks them.
        normalize: Whether to standardise each band over the clip's frames.

    Returns:
        Shape `(..., stride * n_mels, frames // stride)`, with a frame of 25 ms every 10 ms.

    See Also:
        `kaldi_fbank` gives the bands before they are stacked.

    References:
        Seamless Communication and others, "SeamlessM4T", 2023.

    Example:
        >>> dsp.presets.seamless_m4t(jnp.zeros(16000)).shape
        (160, 49)
    """
    return compute_features(x, seamless_recipe(n_mels, stride, normalize))


@replayable
def speecht5(
    x: Kind | ArrayLike, *, n_mels: int = 80, fmin: float = 80.0, fmax: float = 7600.0
) -> Kind:
    """The log-mel targets of SpeechT5, which its HiFi-GAN takes.

    The model's speech input is the waveform itself.

    Args:
        x: Audio at 16 kHz and full scale 1.0, shape `(..., samples)`.
        n_mels: The number of mel bands.
        fmin: The lowest corner of the mel filters, in Hz.
        fmax: The highest corner, in Hz.

    Returns:
        Shape `(..., n_mels, 1 + samples // 256)`.

    See Also:
        `hifigan` gives the features of the original vocoder.

    References:
        J. Ao and others, "SpeechT5", 2022.

    Example:
        >>> dsp.presets.speecht5(jnp.zeros(16000)).shape
        (80, 63)
    """
    return compute_features(x, speecht5_recipe(n_mels, fmin, fmax))


@replayable
def wav2vec2(x: Kind | ArrayLike) -> Kind:
    """The input of Wav2Vec2, and of its kin with `do_normalize`: zero mean and unit variance.

    Args:
        x: Audio at 16 kHz, shape `(..., samples)`.

    Returns:
        The shape of `x`.

    See Also:
        `jaxdsp.cmvn` does the same with other settings.

    References:
        A. Baevski and others, "wav2vec 2.0", 2020.

    Example:
        >>> dsp.presets.wav2vec2(jnp.array([1.0, 5.0]))
        Array([-1.,  1.], dtype=float32)
    """
    return compute_features(x, wav2vec2_recipe(), full_scale=False)


@replayable
def ast(
    x: Kind | ArrayLike,
    *,
    n_mels: int = 128,
    max_length: int | None = 1024,
    mean: float = -4.2677393,
    std: float = 4.5689974,
    normalize: bool = True,
) -> Kind:
    """The features of the Audio Spectrogram Transformer.

    Args:
        x: Audio at 16 kHz and full scale 1.0, shape `(..., samples)`.
        n_mels: The number of bands. Of 128, one is empty, as it was in training.
        max_length: The frames to crop or zero-pad every clip to, before normalising, or None. All
            those frames count as valid.
        mean: The mean of the training set's features; by default AudioSet's.
        std: Their standard deviation. The features are divided by twice this.
        normalize: Whether to apply `mean` and `std`.

    Returns:
        Shape `(..., n_mels, max_length)`, with a frame of 25 ms every 10 ms.

    See Also:
        `kaldi_fbank`, which it is made from.

    References:
        Y. Gong, Y.-A. Chung and J. Glass, "AST: Audio Spectrogram Transformer", 2021.

    Example:
        >>> dsp.presets.ast(jnp.zeros(16000)).shape
        (128, 1024)
    """
    return compute_features(x, ast_recipe(n_mels, max_length, mean, std, normalize))


def _fbank_settings(n_mels: int, **others: Any) -> dict[str, Any]:
    bands = checks.integer("n_mels", n_mels, 3, 4096)
    return {**checks.defaults(kaldi_fbank), "num_mel_bins": bands, **others}


@checks.cached
def seamless_recipe(n_mels: int, stride: int, normalize: bool) -> Recipe:
    """See `seamless_m4t`."""
    fbank, stride = kaldi_recipe(**_fbank_settings(n_mels)), checks.integer("stride", stride, 1, 64)
    eps = _LEAST_VARIANCE if checks.flag("normalize", normalize) else None
    finish = Partial(functools.partial(_finish_seamless, stride=stride), logs=fbank.finish, eps=eps)
    return dataclasses.replace(fbank, finish=finish, stacked=stride)


def _finish_seamless(bands: Track, logs: Finish, eps: float | None, stride: int) -> Track:
    y = logs(bands) if eps is None else standardise(logs(bands), eps, ddof=1, within=True)
    *batch, rows, frames = y.data.shape
    runs = y.data[..., : frames // stride * stride].reshape(*batch, rows, frames // stride, stride)
    data = y.xp.concatenate([runs[..., i] for i in range(stride)], -2)
    return y.with_data(data, y.lengths // stride)


@checks.cached
def speecht5_recipe(n_mels: int, fmin: float, fmax: float) -> Recipe:
    """See `speecht5`."""
    frames = {"sample_rate": 16000, "n_fft": 1024, "hop_length": 256, "pad_mode": "reflect"}
    bank = {"n_mels": n_mels, "fmin": fmin, "fmax": fmax, "power": 1.0}
    return Recipe(checked_mel(IN_FLOAT64, frames | bank), Partial(_finish_speecht5))


def _finish_speecht5(mel: Track) -> Track:
    return mel.with_data(_log10(mel.data, runtime=mel.runtime))


@Elementwise
def _log10(mel: Array) -> Array:
    xp = namespace(mel)
    return xp.log(maximum_or_nan(mel, 1e-10)) * (1 / math.log(10))


@checks.cached
def wav2vec2_recipe() -> Recipe:
    """See `wav2vec2`."""
    return Recipe(None, Partial(_finish_wav2vec2))


def _finish_wav2vec2(x: Track) -> Track:
    return standardise(x, _LEAST_VARIANCE, ddof=0, within=True)


@checks.cached
def ast_recipe(
    n_mels: int, max_length: int | None, mean: float, std: float, normalize: bool
) -> Recipe:
    """See `ast`."""
    fbank = fbank_recipe(_fbank_settings(n_mels, window_type="hanning", input_scale=1.0))
    count = None if max_length is None else checks.integer("max_length", max_length, 1, 10**7)
    moments = checks.number("mean", mean), 0.5 / checks.positive("std", std)
    moments = moments if checks.flag("normalize", normalize) else (0.0, 1.0)
    finish = Partial(
        functools.partial(_finish_ast, count=count), logs=fbank.finish, moments=moments
    )
    assert fbank.transform is not None
    samples = None if count is None else fbank.transform.framing.span(count)
    return dataclasses.replace(fbank, finish=finish, crop_to=samples)


def _finish_ast(
    bands: Track, logs: Finish, moments: tuple[float, float], count: int | None
) -> Track:
    y = logs(bands) if count is None else logs(bands).resize(count)
    return y.with_data(_rescale(y.data, *moments, runtime=y.runtime))


@Elementwise
def _rescale(logs: Array, mean: float, gain: float) -> Array:
    return (logs - mean) * gain
