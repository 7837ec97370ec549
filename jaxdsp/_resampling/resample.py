"""Band-limited resampling between any two rates."""

import functools
from fractions import Fraction

from jaxdsp._boundary import Kind, Track, as_track, check_time_is_last, replayable, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import ArrayLike
from jaxdsp._core.fractions import resampled_length
from jaxdsp._ops.resample import op as kernel
from jaxdsp._ops.resample.kaiser import QUALITIES, SHARP_QUALITIES, KaiserSinc, QualityName
from jaxdsp._ops.resample.polyphase import Polyphase

# With terms up to this, two positions in units of 1 / up still add up within int32.
MAX_TERM = 2**30
MAX_RATIO = 2**16


@checks.cached
def checked_filter(orig_sr: float, target_sr: float, quality: QualityName) -> Polyphase:
    """The filter that `resample` uses for these arguments."""
    orig_sr = checks.positive("orig_sr", orig_sr)
    target_sr = checks.positive("target_sr", target_sr)
    design = QUALITIES[checks.choice("quality", quality, QUALITIES)]
    if max(orig_sr, target_sr) > MAX_RATIO * min(orig_sr, target_sr):
        raise ValueError(
            f"orig_sr and target_sr must be within a factor of {MAX_RATIO}, "
            f"got {orig_sr:.15g} and {target_sr:.15g}"
        )
    up, down = rate_ratio(orig_sr, target_sr)
    sharp = Polyphase(up, down, KaiserSinc(up, down, SHARP_QUALITIES[quality]))
    return sharp if sharp.interpolated else Polyphase(up, down, KaiserSinc(up, down, design))


@functools.lru_cache(maxsize=256)
def rate_ratio(orig_sr: float, target_sr: float) -> tuple[int, int]:
    """`up` and `down`: the ratio of the rates as they are written in decimals, or the nearest."""
    low, high = sorted(Fraction(str(rate)) for rate in (orig_sr, target_sr))
    terms = (low / high).limit_denominator(MAX_TERM).as_integer_ratio()
    return terms if target_sr < orig_sr else terms[::-1]


@replayable
def resample(
    x: Kind | ArrayLike, orig_sr: float, target_sr: float, *, quality: QualityName = "high"
) -> Kind:
    """Changes the sample rate, with no delay. The signal is taken as zero outside its ends.

    Args:
        x: Shape `(..., samples)`.
        orig_sr: The rate of `x`, in Hz. Neither rate need be an integer.
        target_sr: The rate of the result. With equal rates the values are unchanged.
        quality: "high", "medium" or "low". They are flat within 0.01 dB up to 90%, 85% and 75% of
            the lower Nyquist frequency, with aliases below -120, -90 and -60 dB.

    Returns:
        Shape `(..., ceil(samples * target_sr / orig_sr))`.

    See Also:
        `resample_poly` has scipy's values, `speed` takes a traced ratio, and `stream.resample`
        takes chunks.

    References:
        R. E. Crochiere and L. R. Rabiner, "Multirate Digital Signal Processing", 1983.

    Example:
        >>> dsp.resample(jnp.zeros((2, 44100)), 44100, 16000).shape
        (2, 16000)
    """
    check_time_is_last(track := as_track(x, complex_ok=True))
    return run(apply_polyphase, track, filter_=checked_filter(orig_sr, target_sr, quality))


def apply_polyphase(x: Track, *, filter_: Polyphase) -> Track:
    """Resamples a checked signal."""
    up, down = filter_.up, filter_.down
    if up == down:
        return x
    size = checks.integer("the resampled length", resampled_length(x.size, up, down), 0)
    return kernel.resample(x, filter_, size, resampled_length(x.lengths, up, down))
