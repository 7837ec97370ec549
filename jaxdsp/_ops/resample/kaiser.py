"""The Kaiser-windowed sinc that resampling interpolates with (Kaiser, 1974)."""

import dataclasses
import functools
from typing import Literal

import numpy as np

from jaxdsp._core.dtypes import Array, namespace


@dataclasses.dataclass(frozen=True)
class Quality:
    """A low-pass design."""

    half_width: int  # In samples at the lower rate.
    cutoff: float  # As a fraction of the lower Nyquist frequency.
    beta: float

    def __call__(self, times: Array) -> Array:
        """The impulse response, at times in samples of the lower rate."""
        xp = namespace(times)
        square = xp.maximum(1 - (times / self.half_width) ** 2, 0)
        # I0(beta r) - 1 is the sum of (beta r / 2)^2k / k!^2 from k = 1. Without that pedestal the
        # window is continuous, so tables can interpolate its ends.
        terms = np.cumprod((self.beta / 2 / np.arange(1, 40)) ** 2)
        terms = terms[terms > terms.sum() * np.finfo(square.dtype).eps / 16] / terms.sum()
        window = functools.reduce(lambda total, c: (total + c) * square, terms[::-1].tolist(), 0.0)
        return self.cutoff * xp.sinc(self.cutoff * times) * window

    def spectrum(self, dtype: np.dtype) -> np.ndarray:
        """The response up to the lower Nyquist frequency, as cpu_gridded.cc reads it."""
        return _spectrum(self, dtype)


@functools.lru_cache(maxsize=8)
def _spectrum(quality: Quality, dtype: np.dtype) -> np.ndarray:
    # Four samples for each of the lower rate's leave no alias that float32 could hold.
    ticks, circle = np.arange(-4 * quality.half_width, 4 * quality.half_width + 1), np.zeros(2**15)
    circle[ticks] = quality(ticks / 4) / 4
    return np.fft.fft(circle).real[np.arange(-1, len(circle) // 8 + 2)].astype(dtype)


# The shortest designs that are flat within 0.01 dB to 75%, 85% and 90% of the lower Nyquist
# frequency, and down by 62, 92 and 123.5 dB from that frequency on.
QualityName = Literal["low", "medium", "high"]
QUALITIES = {
    "low": Quality(17, 0.8642, 6.3),
    "medium": Quality(39, 0.9218, 9.5),
    "high": Quality(76, 0.9435, 12.8),
}
# Nearly coprime rates are quick only by overlap-save, which needs the stop band of "high".
# These are the shortest such designs with the same pass bands.
SHARP_QUALITIES = {
    "low": Quality(30, 0.8565, 12.8),
    "medium": Quality(50, 0.9135, 12.8),
    "high": QUALITIES["high"],
}
# Passes through the samples themselves, and is flat within 0.01 dB to 85% of Nyquist.
INTERPOLATING = Quality(16, 1.0, 6.5)


@dataclasses.dataclass(frozen=True)
class KaiserSinc:
    """A design as the `Response` for resampling by `up / down`."""

    up: int
    down: int
    quality: Quality
    smooth = True

    @property
    def sharp(self) -> bool:
        """Whether its stop band is below float32 rounding."""
        return self.quality in SHARP_QUALITIES.values()

    @property
    def reach(self) -> int:
        """The half width in ticks."""
        return self.quality.half_width * max(self.up, self.down)

    def __call__(self, ticks: np.ndarray) -> np.ndarray:
        """Evaluates the response."""
        period = max(self.up, self.down)
        return self.up / period * np.asarray(self.quality(ticks / period))
