"""Band-limited resampling between integer rates."""

import math

from jaxdsp._core import checks
from jaxdsp._core.boundary import as_track, run
from jaxdsp._core.dtypes import ArrayLike
from jaxdsp._core.fractions import resampled_length
from jaxdsp._core.padded import Kind
from jaxdsp._core.track import Track
from jaxdsp._kernels import resample as kernel
from jaxdsp._kernels.polyphase import Polyphase
from jaxdsp._resampling.kaiser import QUALITIES, KaiserSinc, QualityName

MAX_TERM = 2**22
MAX_RATIO = 2**16


@checks.cached
def checked_filter(orig_sr: int, target_sr: int, quality: QualityName) -> Polyphase:
    """The filter that `resample` uses for these arguments."""
    orig_sr, target_sr = checks.integer("orig_sr", orig_sr), checks.integer("target_sr", target_sr)
    design = QUALITIES[checks.choice("quality", quality, QUALITIES)]
    common = math.gcd(orig_sr, target_sr)
    up, down = target_sr // common, orig_sr // common
    if max(up, down) > min(MAX_TERM, MAX_RATIO * min(up, down)):
        raise ValueError(
            f"orig_sr and target_sr must be within a factor of {MAX_RATIO}, and at most {MAX_TERM} "
            f"once divided by their common factor; got {orig_sr} and {target_sr}"
        )
    return Polyphase(up, down, KaiserSinc(up, down, design))


def resample(
    x: Kind | ArrayLike, orig_sr: int, target_sr: int, *, quality: QualityName = "high"
) -> Kind:
    """Changes the sample rate, with no delay. The signal is taken as zero outside its ends.

    Args:
        x: Shape `(..., samples)`.
        orig_sr: The rate of `x`, in Hz.
        target_sr: The rate of the result. With equal rates the values are unchanged.
        quality: "high", "medium" or "low". They are flat within 0.01 dB up to 90%, 85% and 75% of
            the lower Nyquist frequency, with aliases below -120, -90 and -60 dB.

    Returns:
        Shape `(..., ceil(samples * target_sr / orig_sr))`.

    Example:
        >>> dsp.resample(jnp.zeros((2, 44100)), 44100, 16000).shape
        (2, 16000)
    """
    return run(apply_polyphase, as_track(x), filter_=checked_filter(orig_sr, target_sr, quality))


def apply_polyphase(x: Track, *, filter_: Polyphase) -> Track:
    """Resamples a checked signal."""
    up, down = filter_.up, filter_.down
    if up == down:
        return x
    size = checks.integer("the resampled length", resampled_length(x.size, up, down), 0)
    return kernel.resample(x, filter_, size, resampled_length(x.lengths, up, down))
