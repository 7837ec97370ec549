"""A whole clip as one period: its Fourier series, even where its length is not a static size."""

from collections.abc import Callable
from typing import Any

import numpy as np

from jaxdsp._boundary import Track
from jaxdsp._convolution.convolution import convolve_tracks
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, cast, complex_dtype, complex_of, is_complex, real_dtype
from jaxdsp._core.fractions import scale_divmod
from jaxdsp._core.slicing import pad_time, resize_time
from jaxdsp._ops.fft.op import dft

# Twice a period must be exact in float32.
_LONGEST_PERIOD = 2**23


class FourierSeries:
    """Each row's DFT. Bins have signed numbers, from -(size // 2) to size // 2."""

    def __init__(self, x: Track, is_spectrum: bool = False) -> None:
        self.x, self.real = x, not (is_spectrum or is_complex(x))
        self.lengths = x.xp.maximum(x.row_lengths[..., None], 1)
        self._bins: Any = None
        if is_spectrum:
            self._bins = cast(x.data, complex_dtype(x.dtype))
        elif not x.is_padded:
            self._bins = dft(x.data, "rfft" if self.real else "fft", x.size, 1, x.runtime)

    def bins(self, first: int, count: int) -> Array:
        """A run of the spectrum's bins, from number `first` on."""
        x, stop = self.x, first + count
        if self._bins is None:
            return fourier_sums(
                x.unpadded_like(x.fill_padding()), 0, first, count, self.lengths, -1
            )
        upper = self._bins[..., max(first, 0) : max(stop, 0)]
        if first >= 0:
            return upper
        if self.real:
            lower = self._bins[..., -first : -min(stop, 0) : -1].conj()
        else:
            lower = self._bins[..., x.size + first : x.size + min(stop, 0)]
        return x.xp.concatenate([lower, upper], axis=-1)

    def resample(self, size: int | None, weights: Callable[[Array], Array] | None = None) -> Track:
        """The period in `size` samples, or in its own number. `weights` takes bin numbers."""
        x, xp, dtype = self.x, self.x.xp, real_dtype(self.x.dtype)
        n, ragged = x.size if size is None else size, size is None and x.is_padded
        half = min(x.size, n) // 2
        periods = self.lengths if size is None else np.asarray(n, np.int32)
        first = 0 if self.real else -half
        k = xp.arange(first, half + 1, dtype=np.int32)
        # A bin at the lower Nyquist frequency is split in two on the way up, and two join going
        # down. A real signal's bins also stand for their mirror images.
        spare = xp.minimum(self.lengths, periods) - 2 * abs(k)
        unit = 1 / self.lengths.astype(dtype)
        gains = xp.where(
            spare > 0, unit, (spare == 0) * xp.where(periods < self.lengths, unit, unit / 2)
        )
        if self.real:
            gains = xp.where(k > 0 if ragged else 2 * k == n, 2 * gains, gains)
        Y = self.bins(first, len(k)) * (gains if weights is None else gains * weights(k))
        if ragged:
            y = fourier_sums(x.unpadded_like(Y), first, 0, n, periods, 1)
            return x.with_data(y.real if self.real else y)
        if self.real:
            y = dft(resize_time(Y, n // 2 + 1), "irfft", n, 1, x.runtime)
        else:
            Y = resize_time(Y[..., half:], n) + pad_time(Y[..., :half], n - half, 0)
            y = dft(Y, "ifft", n, 1, x.runtime)
        return x.with_data(y, xp.full_like(x.lengths, n))


def fourier_sums(v: Track, first: int, start: int, count: int, periods: Array, sign: int) -> Array:
    """The sums of v[j] exp(sign 2 pi i (first + j) (start + m) / period), for m < count.

    By Bluestein's identity (1970), 2 a b = a² + b² - (b - a)², they are a convolution of chirps.
    """
    checks.integer("the padded length of x", max(v.size, count), 0, _LONGEST_PERIOD)
    dtype, periods = real_dtype(v.dtype), v.xp.asarray(periods)

    def chirp(since: int, size: int) -> Array:
        t = v.xp.arange(since, since + size, dtype=np.int32) % (2 * periods)
        halves = (scale_divmod(t, t, 2 * periods)[1] + periods) % (2 * periods) - periods
        angles = sign * np.pi * halves.astype(dtype) / periods.astype(dtype)
        return complex_of(v.xp.cos(angles), v.xp.sin(angles))

    gaps = chirp(start - first - v.size + 1, v.size + count - 1).conj()
    pair = v.unpadded_like(v.data * chirp(first, v.size)), v.unpadded_like(gaps)
    return convolve_tracks(*pair, mode="valid", methods=("fft",), flip=False).data * chirp(
        start, count
    )
