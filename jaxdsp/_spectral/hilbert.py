"""The analytic signal, by the DFT (Marple, 1999)."""

from typing import Any

import numpy as np
import scipy

from jaxdsp._core import checks
from jaxdsp._core.boundary import as_track, run
from jaxdsp._core.dtypes import Array, ArrayLike, cast, complex_dtype
from jaxdsp._core.padded import Kind
from jaxdsp._core.runtime import Runtime
from jaxdsp._core.slicing import resized
from jaxdsp._core.track import Track
from jaxdsp._kernels.elementwise import Elementwise
from jaxdsp._kernels.fft import transform
from jaxdsp._kernels.formula import paired

_paired = Elementwise(paired)


def hilbert(x: Kind | ArrayLike, N: int | None = None) -> Kind:
    """The analytic signal, as `scipy.signal.hilbert` gives it. Its magnitude is the envelope.

    Args:
        x: Real, shape `(..., samples)`.
        N: A length to crop or zero-pad every clip to first. By default each clip's own.

    Returns:
        Complex, shape `(..., N)`.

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
    data = resized(x.filled(), n)
    if n == 0:
        return x.with_data(cast(data, complex_dtype(x.dtype)))
    if ragged:
        shifted = _circular(data, x.row_lengths[..., None], x.runtime)
        return x.with_data(_paired(x.runtime, data, shifted))
    shifted = quadrature(transform(data, "rfft", n, runtime=x.runtime), n, x.runtime)
    return x.with_data(_paired(x.runtime, data, shifted), x.xp.full_like(x.lengths, n))


def quadrature(bins: Array, n: int, runtime: Runtime, gains: Array | float = 1.0) -> Array:
    """The Hilbert transform of `n` real samples, from their `rfft` and a real gain for each bin."""
    # The bins at 0 Hz and Nyquist turn imaginary, and the inverse ignores them, as it should.
    return transform(_turned(runtime, bins, gains), "irfft", n, 1 / n, runtime)


@Elementwise
def _turned(z: Array, gains: Array) -> Array:
    return paired(z.imag * gains, -z.real * gains)


def _circular(x: Array, period: Array, runtime: Runtime) -> Array:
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
    spectra = [transform(v, "rfft", n, runtime=runtime) for v in (resized(x, n), kernel)]
    return transform(spectra[0] * spectra[1], "irfft", n, 1 / n, runtime)[..., :size]
