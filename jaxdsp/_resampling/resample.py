"""Band-limited resampling between integer rates."""

import math

from jaxdsp._core import checks
from jaxdsp._core.fractions import scaled_up
from jaxdsp._core.runtime import compiled, xp
from jaxdsp._core.track import Signal, Track
from jaxdsp._kernels import resample as kernel
from jaxdsp._kernels.polyphase import Polyphase
from jaxdsp._resampling.kaiser import QUALITIES, KaiserSinc

MAX_TERM = 2**22
MAX_RATIO = 2**16


def checked_filter(orig_sr: int, target_sr: int, quality: str) -> Polyphase:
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


def resample(x: Signal, orig_sr: int, target_sr: int, *, quality: str = "high") -> Signal:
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
    return apply_polyphase(Track.of(x), checked_filter(orig_sr, target_sr, quality))


@compiled(1)
def apply_polyphase(x: Track, filter_: Polyphase) -> Signal:
    """Resamples a checked signal."""
    up, down = filter_.up, filter_.down
    if up == down:
        return x.with_data(x.data).zeroed()
    size = checks.integer("the resampled length", scaled_up(x.size, up, down), 0)
    counts = scaled_up(xp.asarray(x.lengths), up, down)
    y = kernel.resample(x.data, x.per_row(x.lengths), x.per_row(counts), filter_, size)
    return x.with_data(y, counts).signal()
