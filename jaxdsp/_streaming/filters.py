"""Streams from audio to audio."""

import math
from fractions import Fraction
from functools import partial
from typing import Any

import jax.numpy as jnp
import numpy as np

from jaxdsp._core import checks
from jaxdsp._core.boundary import as_operand, as_track
from jaxdsp._core.dtypes import Array, ArrayLike, cast, complex_dtype, namespace
from jaxdsp._core.fractions import resampled_length
from jaxdsp._core.framing import Framing, cut_frames
from jaxdsp._core.padded import Signal
from jaxdsp._core.slicing import resized, take_time, tiled
from jaxdsp._core.track import Track
from jaxdsp._design.sections import Sections, as_cascade
from jaxdsp._filters.realisation import realised
from jaxdsp._kernels import resample as kernel
from jaxdsp._kernels.cascade import cascade
from jaxdsp._kernels.correlate import convolve as convolve_rows
from jaxdsp._kernels.fft import transform
from jaxdsp._resampling.kaiser import QualityName
from jaxdsp._resampling.resample import checked_filter
from jaxdsp._streaming.protocol import Stream, make_stream
from jaxdsp._streaming.sliding import Sliding, at_rest


def sosfilt(sos: Sections | ArrayLike) -> Stream:
    """`jaxdsp.sosfilt` as a stream, with no latency. Its state stays accurate in float32.

    Example:
        >>> dsp.stream.run(dsp.stream.sosfilt([1, 0, 0, 1, -0.5, 0]), np.ones(3), 2)
        array([1.  , 1.5 , 1.75], dtype=float32)
    """
    sections = as_cascade(sos)

    def init(shape: tuple[int, ...], dtype: np.dtype) -> Array:
        batch = checks.broadcast(sos=sections.analog.shape[:-2], shape=shape)
        return np.zeros((*batch, sections.analog.shape[-2], 2), dtype)

    def step(state: Array, chunk: Track) -> tuple[Array, Track]:
        return cascade(chunk, state, realised(sections, chunk).systems)[::-1]

    return make_stream(init, step, None)


def resample(orig_sr: int, target_sr: int, *, quality: QualityName = "high") -> Stream:
    """`jaxdsp.resample` as a stream.

    Output comes in whole periods of `1 / gcd(orig_sr, target_sr)` seconds, which adds to the
    latency: 10 ms from 44100 to 16000 Hz, but a second between coprime rates.

    Example:
        >>> dsp.stream.resample(48000, 16000).latency
        230
    """
    filter_ = checked_filter(orig_sr, target_sr, quality)
    up, down = filter_.up, filter_.down
    if up == down:
        return make_stream(lambda *_: (), lambda state, chunk: (state, chunk), None)
    # A frame is one period with the filter's reach on both sides, and starts on a period.
    margin = math.ceil(filter_.left / down)
    ahead = down + filter_.left
    framing = Framing(margin * down + ahead, down, margin * down, ahead - 1)

    def outputs(samples: Array, count: Array) -> Track:
        size = (margin + (samples.shape[-1] - framing.size) // down + 1) * up
        y = kernel.resample(Track(samples), filter_, size, margin * up + count)
        return Track(y.data[..., margin * up :], count, zeroed=True)

    def step(state: Sliding, chunk: Track) -> tuple[Sliding, Track]:
        state, samples, ready = state.push(framing, chunk)
        return state, outputs(samples, ready * up)

    def flush(state: Sliding) -> Track:
        count = resampled_length(-state.start - framing.left, up, down)
        return outputs(state.drain(framing)[0], count)

    return make_stream(partial(at_rest, framing), step, flush, ahead - 1, Fraction(up, down))


def convolve(h: Signal, *, block_size: int = 512) -> Stream:
    """`jaxdsp.convolve` in "full" mode, by partitioned overlap-save (Soo and Pang, 1990).

    Args:
        h: Shape `(..., taps)`; leading axes broadcast with the chunks'.
        block_size: The length of a partition. The latency is one sample less; longer is cheaper.

    Example:
        >>> dsp.stream.run(dsp.stream.convolve(np.ones(1000)), np.ones(300), 160).shape
        (1299,)
    """
    given, block = as_track(h, "h"), checks.integer("block_size", block_size, 1, 2**20)
    response, longest = as_operand("h", h, given), checks.integer("the length of h", given.size)
    taps = given.lengths.max(initial=0).clip(0, longest).astype(np.int32)
    parts, framing = math.ceil(longest / block), Framing(2 * block, block, block)
    spectra = namespace(response).fft.rfft(tiled(response, block), 2 * block).swapaxes(-1, -2)

    def init(shape: tuple[int, ...], dtype: np.dtype) -> Any:
        checks.broadcast(h=response.shape[:-1], shape=shape)
        line = np.zeros((*shape, block + 1, parts - 1), complex_dtype(dtype))
        return at_rest(framing, shape, dtype), line

    def step(state: Any, chunk: Track) -> tuple[Any, Track]:
        sliding, samples, ready = state[0].push(framing, chunk)
        frames = math.ceil(chunk.size / block)
        new = transform(cut_frames(samples, 2 * block, block, frames), "rfft", 2 * block)
        line = jnp.concatenate([state[1], new.swapaxes(-1, -2)], axis=-1)
        # Each bin's delay line meets that bin of the partitions: a short complex convolution.
        H = cast(spectra, line.dtype)
        (a, b), (c, d) = (
            [convolve_rows(x, g, parts - 1, frames) for g in (H.real, H.imag)]
            for x in (line.real, line.imag)
        )
        y = transform((a - d + 1j * (b + c)).swapaxes(-1, -2), "irfft", 2 * block, 0.5 / block)
        y = y[..., block:].reshape(*y.shape[:-2], frames * block)
        return (sliding, take_time(line, ready + jnp.arange(parts - 1))), Track(y, ready * block)

    def flush(state: Any) -> Track:
        sliding = state[0]
        _, y = step(state, Track(resized(sliding.recent[..., :0], (parts + 1) * block)))
        return Track(y.data, jnp.where(sliding.seen > 0, taps - 1 - sliding.start - block, 0))

    return make_stream(init, step, flush, block - 1)
