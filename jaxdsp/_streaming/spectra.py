"""Streams between audio and spectra."""

from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from jaxdsp._boundary import Track
from jaxdsp._boundary.track import IN_FLOAT64
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, cast, complex_dtype, real_dtype
from jaxdsp._core.slicing import resize_time, take_time
from jaxdsp._core.windows import Window
from jaxdsp._framing.extension import PadMode
from jaxdsp._framing.framing import Center, Framing
from jaxdsp._ops.stft.transform import FrameTransform
from jaxdsp._ops.synthesis.op import synthesis
from jaxdsp._runtime import Runtime
from jaxdsp._spectral.inverse import divide_by_window_power, window_power
from jaxdsp._spectral.mel import MelNorm, checked_mel
from jaxdsp._spectral.pcen import apply_pcen, checked_pcen
from jaxdsp._spectral.stft import checked_stft
from jaxdsp._spectral.two_sided import transform_any_frames, two_sided_synthesis
from jaxdsp._streaming.compiled import defines_stream
from jaxdsp._streaming.protocol import Definition
from jaxdsp._streaming.sliding import SlidingBuffer, empty_buffer, latency


def transform_stream(transform: FrameTransform, complex_ok: bool = False) -> Definition:
    """The STFT operation as a stream."""
    framing = transform.framing
    bare = transform.with_framing(Framing(framing.size, framing.hop))

    def frames(samples: Array, ready: Array, runtime: Runtime) -> Track:
        return transform_any_frames(Track(samples, bare.framing.span(ready), runtime), bare)

    def step(state: SlidingBuffer, chunk: Track) -> tuple[SlidingBuffer, Track]:
        state, samples, ready = state.push(framing, chunk)
        return state, frames(samples, ready, chunk.runtime)

    def flush(state: SlidingBuffer, runtime: Runtime) -> Track:
        return frames(*state.drain(framing), runtime)

    ratio = Fraction(1, framing.hop)
    return Definition(
        partial(empty_buffer, framing), step, flush, latency(framing), ratio, complex_ok
    )


@defines_stream
def stft(
    n_fft: int = 2048,
    hop_length: int | None = None,
    *,
    win_length: int | None = None,
    window: Window = "hann",
    center: Center = True,
    pad_mode: PadMode = "constant",
) -> Definition:
    """`jaxdsp.stft` as a stream, from `(..., samples)` to `(..., bins, frames)`.

    Args:
        n_fft: The frame length, which is also that of the FFT.
        hop_length: The step between frames; by default a quarter of the window.
        win_length: The window's length, by default `n_fft`. A shorter window is centred.
        window: A name or tuple for `scipy.signal.get_window`, a function of the length, or the
            values.
        center: Whether to extend the signal so that frame `t` is centred on sample
            `t * hop_length`.
        pad_mode: How the ends are extended: "constant" (zeros), "reflect", "symmetric" or "edge".

    Returns:
        A `Stream`, which gives each frame as soon as its last sample has come.

    See Also:
        `istft` is the inverse, and `map` can edit the frames between the two.

    Example:
        >>> dsp.stream.run(dsp.stream.stft(400, 160), np.zeros(1600), 100).shape
        (201, 11)
    """
    options = n_fft, hop_length, win_length, window, center, pad_mode
    return transform_stream(checked_stft(IN_FLOAT64.dtype, *options), complex_ok=True)


@defines_stream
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
) -> Definition:
    """`jaxdsp.melspectrogram` as a stream, from `(..., samples)` to `(..., n_mels, frames)`.

    Args:
        sample_rate: In Hz.
        n_fft: The transform's length.
        hop_length: The step between frames; by default a quarter of the window.
        n_mels: The number of filters.
        fmin: The lowest corner, in Hz.
        fmax: The highest corner, by default half the sample rate.
        htk: Whether to use HTK's mel scale instead of Slaney's.
        norm: "slaney" for unit area, None for unit height, or p for unit p-norm.
        power: The exponent of the magnitudes: 1 for amplitude, or 2 for power.
        win_length: The window's length, by default `n_fft`. A shorter window is centred.
        window: A name or tuple for `scipy.signal.get_window`, a function of the length, or the
            values.
        center: Whether to extend the signal so that frame `t` is centred on sample
            `t * hop_length`.
        pad_mode: How the ends are extended: "constant" (zeros), "reflect", "symmetric" or "edge".

    Returns:
        A `Stream`, which gives each frame as soon as its last sample has come.

    See Also:
        `pcen` or `map` compresses the bands.

    Example:
        >>> dsp.stream.melspectrogram(16000, 400, 160, n_mels=80, center=False).latency
        399
    """
    return transform_stream(checked_mel(IN_FLOAT64, locals()))


@defines_stream
def istft(
    n_fft: int = 2048,
    hop_length: int | None = None,
    *,
    win_length: int | None = None,
    window: Window = "hann",
    center: Center = True,
    onesided: bool = True,
) -> Definition:
    """`jaxdsp.istft` as a stream, from `(..., bins, frames)` to `(..., samples)`.

    Args:
        n_fft: The frame length, which is also that of the FFT.
        hop_length: The step between frames; by default a quarter of the window.
        win_length: The window's length, by default `n_fft`. A shorter window is centred.
        window: A name or tuple for `scipy.signal.get_window`, a function of the length, or the
            values.
        center: Whether to extend the signal so that frame `t` is centred on sample
            `t * hop_length`.
        onesided: False for the STFT of a complex signal, which has all `n_fft` bins.

    Returns:
        A `Stream`, which gives each sample once no later frame can reach it.

    See Also:
        `stft` gives the frames.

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
        runtime, xp = chunk.runtime, chunk.xp
        window, span = cast(values, power.dtype), Framing(size, hop).span(chunk.size)
        spectra = cast(chunk.data, complex_dtype(sums.dtype))
        whole = np.asarray(span, np.int32)
        new = add(spectra, whole, chunk.lengths, window / size, Framing(size, hop), span, runtime)
        positions = xp.arange(kept + chunk.size * hop)
        sums = resize_time(sums, len(positions)) + take_time(new, positions - start)
        new = window_power(window, chunk.lengths, chunk.size, hop, runtime=runtime)
        power = resize_time(power, len(positions)) + take_time(new, positions - start)
        start = start + chunk.lengths * hop
        ready = xp.maximum(start + min(overhang, 0), 0)
        rest = (take_time(v, ready + xp.arange(kept)) for v in (sums, power))
        output = divide_by_window_power(sums, power, window, runtime)[..., : chunk.size * hop]
        return (*rest, start - ready, begun | (chunk.lengths > 0)), Track(output, ready, runtime)

    def flush(state: Any, runtime: Runtime) -> Track:
        sums, power, start, begun = state
        rest = divide_by_window_power(sums, power, cast(values, power.dtype), runtime)
        return Track(rest, begun * runtime.xp.maximum(start + overhang, 0), runtime)

    delay = -(-(framing.left - min(overhang, 0)) // hop)
    return Definition(init, step, flush, delay, Fraction(hop), of_spectra=True)


@defines_stream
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
) -> Definition:
    """`jaxdsp.pcen` as a stream of `(..., bins, frames)`.

    Args:
        sample_rate: The audio's sample rate in Hz.
        hop_length: The samples between the frames of `S`.
        gain: The strength of the gain control, at least 0.
        bias: What is added before the compression; at least 0.
        power: The compression, at least 0; 0 takes `log1p` instead.
        time_constant: The smoother's time constant, in seconds.
        eps: Keeps the gain finite in silence; above 0.
        b: The smoother's coefficient from 0 to 1, in place of `time_constant`.

    Returns:
        A `Stream` with no latency.

    See Also:
        `melspectrogram` gives the bands.

    References:
        Y. Wang and others, "Trainable frontend for robust and far-field keyword spotting", 2017.

    Example:
        >>> dsp.stream.run(dsp.stream.pcen(16000, 160), np.ones((40, 7)), 2).shape
        (40, 7)
    """
    settings = checked_pcen(sample_rate, hop_length, gain, bias, power, time_constant, eps, b)

    def step(level: Array, chunk: Track) -> tuple[Array, Track]:
        return apply_pcen(chunk, settings, level)[::-1]

    return Definition(lambda shape, dtype: np.ones((*shape, 1), dtype), step)
