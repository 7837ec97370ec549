"""The front ends of well-known models, with their exact conventions."""

import functools

import jax
import jax.numpy as jnp

from jaxdsp._core import checks
from jaxdsp._core.framing import Framing
from jaxdsp._core.track import Signal, Track, resized
from jaxdsp._core.windows import window_values
from jaxdsp._kernels.framed import Analysis, framed
from jaxdsp._spectral.decibels import floored
from jaxdsp._spectral.mel import shared_filters

__all__ = ["whisper"]

# Centred frames without the last one: one hop less of padding on the right.
_WHISPER = Framing(400, 160, left=200, right=40, mode="reflect")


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
    return _whisper(Track.of(x), checks.integer("n_mels", n_mels), pad_to)


@functools.partial(jax.jit, static_argnums=(1, 2))
def _whisper(x: Track, n_mels: int, pad_to: int | None) -> Signal:
    if pad_to is not None:
        x = x.with_data(resized(x.filled(), pad_to), jnp.full_like(x.lengths, pad_to))
    window = window_values("hann", _WHISPER.size, _WHISPER.size, x.dtype)
    filters = shared_filters(16000, _WHISPER.size, n_mels, 0, None, False, "slaney", x.dtype)
    mel = framed(x, Analysis(_WHISPER, 2.0), window, filters)
    return mel.with_data(jnp.log10(floored(mel, 1e-10, 1e-8, (-2, -1))) / 4 + 1).zeroed()
