"""The analytic signal, by the DFT (Marple, 1999)."""

from typing import Any

import numpy as np

from jaxdsp._boundary import Kind, Track, as_track, replayable, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, cast, complex_dtype
from jaxdsp._core.lazy import scipy
from jaxdsp._core.slicing import resize_time
from jaxdsp._ops.elementwise.formula import complex_in_formula
from jaxdsp._ops.elementwise.op import Elementwise
from jaxdsp._ops.fft.op import dft
from jaxdsp._runtime import Runtime

# Up to this length, even one with large prime factors is best transformed as it is.
_LONGEST_SLOW = 2**15
_as_complex = Elementwise(complex_in_formula)


@replayable
def hilbert(x: Kind | ArrayLike, N: int | None = None) -> Kind:
    """The analytic signal, as `scipy.signal.hilbert` gives it. Its magnitude is the envelope.

    Args:
        x: Real, shape `(..., samples)`.
        N: A length to crop or zero-pad every clip to first. By default each clip's own.

    Returns:
        Complex, shape `(..., N)`.

    See Also:
        `envelope` follows a level with an attack and a release instead.

    References:
        S. L. Marple, "Computing the discrete-time analytic signal via FFT", 1999.

    Example:
        >>> abs(dsp.hilbert(jnp.cos(jnp.pi / 2 * jnp.arange(4)))).round(4)
        Array([1., 1., 1., 1.], dtype=float32)
    """
    return hilbert_track(as_track(x, precise=True), N)


def hilbert_track(track: Track, N: int | None) -> Any:
    """`hilbert` for a checked signal."""
    n = checks.integer("N", track.size if N is None else N, int(N is not None), 2**27)
    return run(_hilbert, track, n=n, ragged=N is None and track.is_padded)


def _hilbert(x: Track, *, n: int, ragged: bool) -> Track:
    data = resize_time(x.fill_padding(), n)
    if n == 0:
        return x.with_data(cast(data, complex_dtype(x.dtype)))
    if ragged:
        shifted = _hilbert_of_period(data, x.row_lengths[..., None], x.runtime)
        return x.with_data(_as_complex(data, shifted, runtime=x.runtime))
    if n > _LONGEST_SLOW and scipy.fft.next_fast_len(n) != n:
        shifted = _hilbert_by_convolution(data, x.runtime)
    else:
        shifted = quadrature(dft(data, "rfft", n, runtime=x.runtime), n, x.runtime)
    return x.with_data(_as_complex(data, shifted, runtime=x.runtime), x.xp.full_like(x.lengths, n))


def quadrature(bins: Array, n: int, runtime: Runtime, gains: Array | float = 1.0) -> Array:
    """The Hilbert transform of `n` real samples, from their `rfft` and a real gain for each bin."""
    # The bins at 0 Hz and Nyquist turn imaginary, and the inverse ignores them, as it should.
    return dft(_turn_by_quarter(bins, gains, runtime=runtime), "irfft", n, 1 / n, runtime)


@Elementwise
def _turn_by_quarter(z: Array, gains: Array) -> Array:
    return complex_in_formula(z.imag * gains, -z.real * gains)


def _hilbert_by_convolution(x: Array, runtime: Runtime) -> Array:
    """The Hilbert transform by FFTs of a fast length, with the kernel of `_hilbert_of_period`.

    An FFT of a length with a large prime factor is a convolution itself, and two would be needed.
    """
    xp, n = runtime.xp, x.shape[-1]
    # At odd k, the kernel is cot(t) for an even n, and cot(t / 2) for an odd one. At even k it is 0
    # or -tan(t / 2).
    half, step = (n + 1) // 2, np.pi / (n * (1 + n % 2))
    tangents = xp.tan(xp.arange(1, half + 1, dtype=x.dtype) * step)
    odd, even = (2 - n % 2) / tangents[:-1:2], -(n % 2) * tangents[1::2]
    later = xp.stack([odd, even], -1).reshape(-1)[: half - 1]
    kernel = xp.concatenate([later[:1] * 0, later, later[: 1 - n % 2] * 0, -later[::-1]])
    # These sizes are far fewer than `next_fast_len` has, so their plans stay cached.
    size = 1 << (2 * n - 1).bit_length()
    size = next(m for m in (5 * size // 8, 3 * size // 4, size) if m >= 2 * n)
    # A constant has no transform, but a large one would leave its rounding.
    x = x - x.mean(-1, keepdims=True)
    X, H = (dft(resize_time(v, size), "rfft", size, runtime=runtime) for v in (x, kernel))
    y = dft(X * H, "irfft", size, 1 / (size * n), runtime)
    return y[..., :n] + y[..., n : 2 * n]


def _hilbert_of_period(x: Array, period: Array, runtime: Runtime) -> Array:
    """The Hilbert transform for a period that is not a static size, as a linear convolution.

    With t = pi k / period, its kernel is 2 cot(t) / period at odd k for an even period, and
    (cot(t) - (-1)^k / sin(t)) / period for an odd one.
    """
    xp = runtime.xp
    size, period = x.shape[-1], xp.maximum(period, 1)
    n = scipy.fft.next_fast_len(2 * size, real=True)
    lag = xp.arange(n, dtype=np.int32)
    lag = xp.where(lag < size, lag, lag - n) % period
    k = xp.where(2 * lag > period, lag - period, lag)  # The nearest image keeps t accurate.
    period_f = period.astype(x.dtype)
    t = np.pi * xp.where(k == 0, 1, k).astype(x.dtype) / period_f
    odd = k % 2 == 1
    kernel = xp.where(
        period % 2 == 0,
        xp.where(odd, 2 / xp.tan(t), 0),
        xp.where(odd, 1 / xp.tan(t / 2), -xp.tan(t / 2)),
    )
    kernel = xp.where(k == 0, 0, kernel) / period_f
    spectra = [dft(v, "rfft", n, runtime=runtime) for v in (resize_time(x, n), kernel)]
    return dft(spectra[0] * spectra[1], "irfft", n, 1 / n, runtime)[..., :size]
