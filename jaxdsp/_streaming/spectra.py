"""Streams between audio and spectra."""

from fractions import Fraction
from functools import partial
from typing import Any

import jax.numpy as jnp
import numpy as np

from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, cast, complex_dtype, real_dtype
from jaxdsp._core.extension import PadMode
from jaxdsp._core.framing import Center, Framing
from jaxdsp._core.runtime import JAX
from jaxdsp._core.slicing import resized, take_time
from jaxdsp._core.track import IN_FLOAT64, Track
from jaxdsp._core.windows import Window
from jaxdsp._kernels.framed import FrameTransform
from jaxdsp._kernels.synthesis import synthesis
from jaxdsp._spectral.inverse import normalised, window_power
from jaxdsp._spectral.mel import MelNorm, checked_mel
from jaxdsp._spectral.pcen import apply_pcen, checked_pcen
from jaxdsp._spectral.stft import checked_stft
from jaxdsp._spectral.two_sided import any_framed, two_sided_synthesis
from jaxdsp._streaming.protocol import Stream, make_stream
from jaxdsp._streaming.sliding import Sliding, at_rest, latency


def framed_stream(transform: FrameTransform, complex_ok: bool = False) -> Stream:
    """The framed kernel as a stream."""
    framing = transform.framing
    bare = transform.reframed(Framing(framing.size, framing.hop))

    def frames(samples: Array, ready: Array) -> Track:
        return any_framed(Track(samples, bare.framing.span(ready)), bare)

    def step(state: Sliding, chunk: Track) -> tuple[Sliding, Track]:
        state, samples, ready = state.push(framing, chunk)
        return state, frames(samples, ready)

    def flush(state: Sliding) -> Track:
        return frames(*state.drain(framing))

    ratio = Fraction(1, framing.hop)
    return make_stream(partial(at_rest, framing), step, flush, latency(framing), ratio, complex_ok)


def stft(
    n_fft: int = 2048,
    hop_length: int | None = None,
    *,
    win_length: int | None = None,
    window: Window = "hann",
    center: Center = True,
    pad_mode: PadMode = "constant",
) -> Stream:
    """`jaxdsp.stft` as a stream, from `(..., samples)` to `(..., bins, frames)`.

    Example:
        >>> dsp.stream.run(dsp.stream.stft(400, 160), np.zeros(1600), 100).shape
        (201, 11)
    """
    options = n_fft, hop_length, win_length, window, center, pad_mode
    return framed_stream(checked_stft(IN_FLOAT64.dtype, *options), complex_ok=True)


def melspectrogram(
    sample_rate: float,
    n_fft: int = 2048,
    hop_length: int | None = None,
    *,
    n_mels: int = 128,
    fmin: float = 0.0,
    fmax: float | None = None,
    htk: bool = False,
    norm: MelNorm = "slaney",
    power: float = 2.0,
    win_length: int | None = None,
    window: Window = "hann",
    center: Center = True,
    pad_mode: PadMode = "constant",
) -> Stream:
    """`jaxdsp.melspectrogram` as a stream, from `(..., samples)` to `(..., n_mels, frames)`.

    Example:
        >>> dsp.stream.melspectrogram(16000, 400, 160, n_mels=80, center=False).latency
        399
    """
    return framed_stream(checked_mel(IN_FLOAT64, locals()))


def istft(
    n_fft: int = 2048,
    hop_length: int | None = None,
    *,
    win_length: int | None = None,
    window: Window = "hann",
    center: Center = True,
    onesided: bool = True,
) -> Stream:
    """`jaxdsp.istft` as a stream, from `(..., bins, frames)` to `(..., samples)`.

    Example:
        >>> s = dsp.stream.chain(dsp.stream.stft(64), dsp.stream.istft(64))
        >>> dsp.stream.run(s, np.ones(160), 50).round(4).min()
        np.float32(1.0)
    """
    options = n_fft, hop_length, win_length, window, center
    forward = checked_stft(IN_FLOAT64.dtype, *options, "constant")
    framing, values = forward.framing, forward.window
    size, hop, kept = framing.size, framing.hop, framing.size + framing.hop
    bins = framing.bins if checks.flag("onesided", onesided) else size
    add = synthesis if onesided else two_sided_synthesis
    # How far past the next frame's start the output reaches, if no frame follows.
    overhang = size - framing.right - hop

    def init(shape: tuple[int, ...], dtype: np.dtype) -> Any:
        if shape[-1:] != (bins,):
            raise ValueError(f"shape must end in the {bins} bins, got {shape}")
        sums = np.zeros((*shape[:-1], kept), (real_dtype if onesided else complex_dtype)(dtype))
        return sums, np.zeros(kept, real_dtype(dtype)), np.int32(-framing.left), np.False_

    def step(state: Any, chunk: Track) -> tuple[Any, Track]:
        # `start` is where the next frame begins, counted from the first sample not yet given out.
        sums, power, start, begun = state
        window, span = cast(values, power.dtype), Framing(size, hop).span(chunk.size)
        spectra = cast(chunk.data, complex_dtype(sums.dtype))
        whole = np.asarray(span, np.int32)
        new = add(spectra, whole, chunk.lengths, window / size, Framing(size, hop), span, JAX)
        positions = jnp.arange(kept + chunk.size * hop)
        sums = resized(sums, len(positions)) + take_time(new, positions - start)
        new = window_power(window, chunk.lengths, chunk.size, hop, JAX)
        power = resized(power, len(positions)) + take_time(new, positions - start)
        start += chunk.lengths * hop
        ready = jnp.maximum(start + min(overhang, 0), 0)
        rest = (take_time(v, ready + jnp.arange(kept)) for v in (sums, power))
        output = normalised(sums, power, window, JAX)[..., : chunk.size * hop]
        return (*rest, start - ready, begun | (chunk.lengths > 0)), Track(output, ready)

    def flush(state: Any) -> Track:
        sums, power, start, begun = state
        rest = normalised(sums, power, cast(values, power.dtype), JAX)
        return Track(rest, begun * jnp.maximum(start + overhang, 0))

    waited = -(-(framing.left - min(overhang, 0)) // hop)
    return make_stream(init, step, flush, waited, Fraction(hop), of_spectra=True)


def pcen(
    sample_rate: float = 22050,
    hop_length: int = 512,
    *,
    gain: ArrayLike = 0.98,
    bias: ArrayLike = 2.0,
    power: ArrayLike = 0.5,
    time_constant: ArrayLike = 0.4,
    eps: float = 1e-6,
    b: ArrayLike | None = None,
) -> Stream:
    """`jaxdsp.pcen` as a stream of `(..., bins, frames)`.

    Example:
        >>> dsp.stream.run(dsp.stream.pcen(16000, 160), np.ones((40, 7)), 2).shape
        (40, 7)
    """
    settings = checked_pcen(sample_rate, hop_length, gain, bias, power, time_constant, eps, b)

    def step(level: Array, chunk: Track) -> tuple[Array, Track]:
        return apply_pcen(chunk, settings, level)[::-1]

    return make_stream(lambda shape, dtype: np.ones((*shape, 1), dtype), step, None)
