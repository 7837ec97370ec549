"""The log-mel front ends of Whisper, NeMo and HiFi-GAN."""

import dataclasses
import math

import numpy as np

from jaxdsp._core import checks
from jaxdsp._core.framing import Framing
from jaxdsp._core.runtime import xp
from jaxdsp._core.track import Signal, Track
from jaxdsp._core.windows import checked_framing, named_window
from jaxdsp._kernels.framed import Analysis
from jaxdsp._presets.recipe import Recipe, apply
from jaxdsp._spectral.decibels import floored
from jaxdsp._spectral.features import standardised
from jaxdsp._spectral.mel import shared_filters

_DOUBLE = np.dtype(np.float64)


def whisper(x: Signal, *, n_mels: int = 80, pad_to: int | None = None) -> Signal:
    """Whisper's log-mel features. The floor, 80 dB below the peak, is each clip's own.

    Args:
        x: Audio at 16 kHz and full scale 1.0, shape `(..., samples)`.
        n_mels: 80, or 128 for the large-v3 models.
        pad_to: A length to zero-pad or crop every clip to first; 480000 gives the model's 3000
            frames. All those frames count as valid.

    Returns:
        Shape `(..., n_mels, samples // 160)`.

    Example:
        >>> dsp.presets.whisper(jnp.zeros(16000), pad_to=480_000).shape
        (80, 3000)
    """
    pad_to = None if pad_to is None else checks.integer("pad_to", pad_to)
    return apply(whisper_recipe(n_mels), x, pad_to)


def nemo(
    x: Signal,
    sample_rate: int = 16000,
    *,
    n_fft: int = 512,
    hop_length: int = 160,
    win_length: int = 400,
    n_mels: int = 80,
    preemphasis: float = 0.97,
    normalize: bool = True,
) -> Signal:
    """NeMo's log-mel features at inference, as its Conformer and Parakeet models configure them.

    Args:
        x: Audio at full scale 1.0, shape `(..., samples)`.
        preemphasis: The share of the previous sample to subtract.
        normalize: Whether to standardise each band over the clip's frames. The other arguments are
            as for `melspectrogram`.

    Returns:
        Shape `(..., n_mels, samples // hop_length)`: the valid frames, without NeMo's padding.

    Example:
        >>> dsp.presets.nemo(jnp.zeros(16000)).shape
        (80, 100)
    """
    return apply(
        nemo_recipe(sample_rate, n_fft, hop_length, win_length, n_mels, preemphasis, normalize), x
    )


def hifigan(
    x: Signal,
    sample_rate: int = 22050,
    *,
    n_fft: int = 1024,
    hop_length: int = 256,
    win_length: int | None = None,
    n_mels: int = 80,
    fmin: float = 0.0,
    fmax: float | None = 8000.0,
) -> Signal:
    """The log-mel features of HiFi-GAN and BigVGAN. The defaults are HiFi-GAN V1's.

    Args:
        x: Audio at full scale 1.0, shape `(..., samples)`. The other arguments are as for
            `melspectrogram`.

    Returns:
        Shape `(..., n_mels, samples // hop_length)`.

    Example:
        >>> dsp.presets.hifigan(jnp.zeros(8192)).shape
        (80, 32)
    """
    return apply(hifigan_recipe(sample_rate, n_fft, hop_length, win_length, n_mels, fmin, fmax), x)


@checks.cached
def whisper_recipe(n_mels: int = 80) -> Recipe:
    """See `whisper`."""

    def finish(mel: Track) -> Signal:
        # NumPy's log10 is several times slower than its log.
        logs = xp.log(floored(mel, 1e-10, 1e-8, (-2, -1)))
        logs *= 0.25 / math.log(10)
        logs += 1
        return mel.with_data(logs).zeroed()

    # Centred frames without the last one: one hop less of padding on the right.
    framing = Framing(400, 160, left=200, right=40, mode="reflect")
    filters = shared_filters(16000, 400, n_mels, 0, None, False, "slaney", _DOUBLE)
    return Recipe(Analysis(framing, 2.0), named_window("hann", 400), filters, finish)


@checks.cached
def nemo_recipe(
    sample_rate: int,
    n_fft: int,
    hop_length: int,
    win_length: int,
    n_mels: int,
    preemphasis: float = 0.97,
    normalize: bool = True,
) -> Recipe:
    """See `nemo`."""
    normalize = checks.flag("normalize", normalize)

    def finish(mel: Track) -> Signal:
        logs = mel.with_data(xp.log(mel.data + 2.0**-24))
        return standardised(logs, True, 1, 1e-5) if normalize else logs.zeroed()

    centred, window = checked_framing(
        n_fft, hop_length, win_length, np.hanning, True, "constant", _DOUBLE
    )
    framing = dataclasses.replace(centred, right=centred.right - centred.hop)
    filters = shared_filters(sample_rate, n_fft, n_mels, 0, None, False, "slaney", _DOUBLE)
    return Recipe(
        Analysis(framing, 2.0),
        window,
        filters,
        finish,
        checks.number("preemphasis", preemphasis, 0, 1),
    )


@checks.cached
def hifigan_recipe(
    sample_rate: int,
    n_fft: int,
    hop_length: int,
    win_length: int | None,
    n_mels: int,
    fmin: float,
    fmax: float | None,
) -> Recipe:
    """See `hifigan`."""

    def finish(mel: Track) -> Signal:
        return mel.with_data(xp.log(xp.maximum(mel.data, 1e-5))).zeroed()

    bare, window = checked_framing(n_fft, hop_length, win_length, "hann", False, "reflect", _DOUBLE)
    margin = (bare.size - checks.integer("hop_length", bare.hop, 1, bare.size)) // 2
    analysis = Analysis(dataclasses.replace(bare, left=margin, right=margin), 1.0, epsilon=1e-9)
    filters = shared_filters(sample_rate, n_fft, n_mels, fmin, fmax, False, "slaney", _DOUBLE)
    return Recipe(analysis, window, filters, finish)
