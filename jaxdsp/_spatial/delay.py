"""The delay between two microphones."""

import jax
import numpy as np

from jaxdsp._boundary import (
    Signal,
    Track,
    as_track,
    check_time_is_last,
    in_common_precision,
    replayable,
    run,
)
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array
from jaxdsp._core.safe_math import magnitude, peak_or_nan, safe_divide
from jaxdsp._core.windows import window_values
from jaxdsp._framing.framing import MAX_FFT, Framing
from jaxdsp._ops.fft.op import dft
from jaxdsp._ops.stft.op import transform_frames
from jaxdsp._ops.stft.transform import Analysis, FrameTransform

# A bin this far below the strongest holds only rounding errors, and is not whitened further.
_FLOOR = 1e-10


@replayable
def gcc_phat(x: Signal, y: Signal, *, max_lag: int, n_fft: int | None = None) -> jax.Array:
    """The cross-correlation with every frequency given the same weight, which sharpens its peak.

    The cross-spectrum is a mean over Hann frames, so the result does not depend on any padding.

    Args:
        x: Shape `(..., samples)`.
        y: Shape `(..., samples)`, perhaps of another length. Leading axes broadcast.
        max_lag: The greatest delay either way, in samples.
        n_fft: The length of a frame, at least `4 * max_lag`. By default it is the first power of
            two from there, or 1024 if that is more.

    Returns:
        Shape `(..., 2 * max_lag + 1)`. If `x` is `y` delayed by d samples, the peak is at
        `max_lag + d`, and is near 1.

    See Also:
        `jaxdsp.correlate` does not whiten.

    References:
        C. H. Knapp and G. C. Carter, "The generalized correlation method for estimation of time
        delay", 1976.

    Example:
        >>> y = jax.random.normal(jax.random.key(0), (4000,))
        >>> int(dsp.spatial.gcc_phat(jnp.roll(y, 7), y, max_lag=20).argmax()) - 20
        7
    """
    first = as_track(x)
    first, second = in_common_precision(first, as_track(y, "y", beside=first))
    checks.broadcast(x=first.data.shape[:-1], y=second.data.shape[:-1])
    lag = checks.integer("max_lag", max_lag, 0, MAX_FFT // 4)
    size = 1 << (max(4 * lag, 1024) - 1).bit_length() if n_fft is None else n_fft
    size = checks.integer("n_fft", size, max(4 * lag, 2), MAX_FFT)
    check_time_is_last(first, size)
    # Every sample lies in two frames, whose windows add up to 1.
    framing = Framing(size, size // 2, size // 2, size - 1)
    window = window_values("hann", size, size, first.dtype)
    transform = FrameTransform(window, Analysis(framing, None))
    return run(_gcc_phat, first, second, transform, max_lag=lag)


def _gcc_phat(x: Track, y: Track, transform: FrameTransform, *, max_lag: int) -> Array:
    X, Y = (transform_frames(v.with_unit_peak(), transform).data for v in (x, y))
    frames, size = min(X.shape[-1], Y.shape[-1]), transform.framing.size
    cross = (X[..., :frames] * Y[..., :frames].conj()).sum(-1)
    level = magnitude(cross)
    level = level + _FLOOR * peak_or_nan(level, (-1,))
    whitened = cross * safe_divide(np.ones((), level.dtype), level)
    circle = dft(whitened, "irfft", size, 1 / size, x.runtime)
    return x.xp.concatenate([circle[..., size - max_lag :], circle[..., : max_lag + 1]], -1)
