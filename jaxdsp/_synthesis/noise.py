"""White noise through a filter that changes from frame to frame."""

import jax
import numpy as np

from jaxdsp._boundary import Kind, Track, as_track, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import ArrayLike, complex_dtype
from jaxdsp._core.slicing import resize_time
from jaxdsp._core.windows import window_values
from jaxdsp._framing.extension import extend_ends
from jaxdsp._framing.framing import Framing
from jaxdsp._ops.fft.op import dft, even_fast_length
from jaxdsp._ops.noise.op import Key, noise_like
from jaxdsp._ops.stft.op import transform_frames
from jaxdsp._ops.stft.transform import Analysis, FrameTransform
from jaxdsp._ops.swap_axes.op import swap_last_axes
from jaxdsp._ops.synthesis.op import synthesis

_MOST_BANDS, _LONGEST_HOP = 2**16 + 1, 2**18


def filtered_noise(key: jax.Array, magnitudes: Kind | ArrayLike, hop_length: int) -> Kind:
    """Gaussian noise whose spectrum follows `magnitudes`. Where all are 1, its variance is 1.

    Each frame is a zero-phase filter with `2 * (bands - 1)` taps under a Hann window, which blends
    each band with its two neighbours. Frame `t` holds at sample `t * hop_length`, and fades into
    the next.

    Args:
        key: Draws the noise. Each row gets its own.
        magnitudes: Gains at evenly spaced frequencies from 0 to half the sample rate,
            `(..., bands, frames)`.
        hop_length: The samples for each frame.

    Returns:
        Shape `(..., frames * hop_length)`.

    See Also:
        `harmonic` gives the pitched part of a sound.

    References:
        J. Engel, L. Hantrakul, C. Gu and A. Roberts, "DDSP: differentiable digital signal
        processing", 2020.

    Example:
        >>> hiss = dsp.synth.filtered_noise(jax.random.key(0), jnp.full((65, 250), 0.5), 64)
        >>> hiss.shape, round(float(hiss.std()), 1)
        ((16000,), 0.5)
    """
    track = as_track(magnitudes, "magnitudes", rank=2, layout="bands, frames")
    checks.integer("the number of bands", track.data.shape[-2], 2, _MOST_BANDS)
    hop = checks.integer("hop_length", hop_length, 1, _LONGEST_HOP)
    checks.integer("the result's length", track.size * hop, 0)
    return run(_filtered_noise, track, track.runtime.checked_key(key), hop=hop)


def _filtered_noise(gains: Track, key: Key, *, hop: int) -> Track:
    xp, runtime, dtype = gains.xp, gains.runtime, gains.dtype
    (*batch, bands, frames), taps = gains.data.shape, 2 * (gains.data.shape[-2] - 1)
    n = even_fast_length(2 * hop + taps)

    # The last frame is held to the end. Alternating signs delay each filter by half of its taps.
    by_frame = swap_last_axes(extend_ends(gains, 0, 1, "edge"), runtime)
    delayed = by_frame * ((-1.0) ** np.arange(bands)).astype(complex_dtype(dtype))
    h = dft(delayed, "irfft", taps, 1 / taps, runtime) * window_values("hann", taps, taps, dtype)
    responses = swap_last_axes(dft(resize_time(h, n), "rfft", n, 1 / n, runtime), runtime)

    # Hann windows that overlap by half add up to 1. The zeros leave room for each filter's tail.
    like = xp.broadcast_to(dtype.type(0), (*batch, frames * hop))
    white = gains.with_data(noise_like(key, like, runtime), gains.lengths * hop)
    pieces = Analysis(Framing(2 * hop, hop, hop, hop), None, extra_zeros=n - 2 * hop)
    spectra = transform_frames(
        white, FrameTransform(window_values("hann", 2 * hop, 2 * hop, dtype), pieces)
    )
    counts, placed = gains.per_row(gains.lengths + 1, 2), Framing(n, hop, hop + taps // 2)
    y = synthesis(
        spectra.data * responses,
        white.row_lengths,
        counts,
        np.ones(n, dtype),
        placed,
        white.size,
        runtime,
    )
    return white.with_data(y)
