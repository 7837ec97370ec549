"""Band-limited resampling between integer rates."""

import dataclasses
import math
from typing import NamedTuple

import numpy as np
import scipy.special

from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array
from jaxdsp._core.runtime import compiled, xp
from jaxdsp._core.track import Signal, Track
from jaxdsp._kernels import resample as kernel
from jaxdsp._kernels.polyphase import Polyphase

MAX_TERM = 2**22
MAX_RATIO = 2**16


class _Quality(NamedTuple):
    half_width: int  # In samples at the lower rate.
    cutoff: float  # As a fraction of the lower Nyquist frequency.
    beta: float


# The shortest Kaiser designs that are flat within 0.01 dB to 75%, 85% and 90% of the lower Nyquist
# frequency, and down by 62, 92 and 123.5 dB from that frequency on.
_QUALITIES = {
    "low": _Quality(17, 0.8642, 6.3),
    "medium": _Quality(39, 0.9218, 9.5),
    "high": _Quality(76, 0.9435, 12.8),
}


@dataclasses.dataclass(frozen=True)
class _KaiserSinc:
    up: int
    down: int
    quality: _Quality
    smooth = True

    @property
    def reach(self) -> int:
        return self.quality.half_width * max(self.up, self.down)

    def __call__(self, ticks: np.ndarray) -> np.ndarray:
        _, cutoff, beta = self.quality
        band = cutoff / max(self.up, self.down)
        bessel = scipy.special.i0(beta * np.sqrt(np.maximum(1 - (ticks / self.reach) ** 2, 0)))
        # Without its pedestal the window is continuous, so tables can interpolate its ends.
        return self.up * band * np.sinc(band * ticks) * (bessel - 1) / (scipy.special.i0(beta) - 1)


def checked_filter(orig_sr: int, target_sr: int, quality: str) -> Polyphase:
    """The filter that `resample` uses for these arguments."""
    orig_sr, target_sr = checks.integer("orig_sr", orig_sr), checks.integer("target_sr", target_sr)
    design = _QUALITIES[checks.choice("quality", quality, _QUALITIES)]
    common = math.gcd(orig_sr, target_sr)
    up, down = target_sr // common, orig_sr // common
    if max(up, down) > min(MAX_TERM, MAX_RATIO * min(up, down)):
        raise ValueError(
            f"orig_sr and target_sr must be within a factor of {MAX_RATIO}, and at most {MAX_TERM} "
            f"once divided by their common factor; got {orig_sr} and {target_sr}"
        )
    return Polyphase(up, down, _KaiserSinc(up, down, design))


def resampled_length(length: Array, up: int, down: int) -> Array:
    """ceil(length * up / down), exactly, for an int or an int32 array."""
    if isinstance(length, int):
        return -(-length * up // down)
    periods, rest = length // down, length % down
    # rest * up may overflow, but its distance from a float estimate is small, and so is exact in
    # wrapping arithmetic.
    estimate = (rest.astype(np.float32) * np.float32(up / down)).astype(np.int32)
    return periods * up + estimate - (estimate * down - rest * up) // down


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
    size = checks.integer("the resampled length", resampled_length(x.size, up, down), 0)
    counts = resampled_length(xp.asarray(x.lengths), up, down)
    y = kernel.resample(x.data, x.per_row(x.lengths), x.per_row(counts), filter_, size)
    return x.with_data(y, counts).signal()
