"""Filters as streams."""

import math
from typing import Any

import numpy as np

from jaxdsp._boundary import Signal, Track, as_operand, as_track
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, cast, complex_dtype, is_complex, namespace
from jaxdsp._core.slicing import resize_time, split_time, take_time
from jaxdsp._design.origins import origin_of
from jaxdsp._design.sections import Sections, as_cascade, checked_rows
from jaxdsp._design.transfer import complex_sections
from jaxdsp._filters.sosfilt import apply_cascade_with_state, checked_cascade
from jaxdsp._filters.state_space import to_state_space
from jaxdsp._framing.framing import Framing, cut_frames
from jaxdsp._ops.cascade.op import cascade
from jaxdsp._ops.correlate.op import convolve as convolve_rows
from jaxdsp._ops.fft.op import dft
from jaxdsp._runtime import Runtime
from jaxdsp._streaming.compiled import defines_stream
from jaxdsp._streaming.protocol import Definition
from jaxdsp._streaming.sliding import empty_buffer


@defines_stream
def sosfilt(sos: Sections | ArrayLike) -> Definition:
    """`jaxdsp.sosfilt` as a stream, with no latency. Its state stays accurate in float32.

    Args:
        sos: `Sections`, or shape `(..., sections, 6)`. Leading axes broadcast with those of the
            chunks.

    Returns:
        A `Stream` of `(..., samples)`.

    See Also:
        `convolve` is the stream for FIR filters.

    Example:
        >>> dsp.stream.run(dsp.stream.sosfilt([1, 0, 0, 1, -0.5, 0]), np.ones(3), 2)
        array([1.  , 1.5 , 1.75], dtype=float32)
    """
    sos = origin_of(sos) or sos
    real = not complex_sections(sos)
    checked: Any = as_cascade(sos) if real else checked_rows("sos", sos, complex_ok=True)
    *leading, count, _ = (checked.analog if real else checked).shape

    def init(shape: tuple[int, ...], dtype: np.dtype) -> Array:
        batch = checks.broadcast(sos=tuple(leading), shape=shape)
        return np.zeros((*batch, count, 2), dtype if real else complex_dtype(dtype))

    def step(state: Array, chunk: Track) -> tuple[Array, Track]:
        if real:
            return cascade(chunk, state, to_state_space(checked, chunk).systems)[::-1]
        return apply_cascade_with_state(chunk, checked_cascade(checked, chunk), state)[::-1]

    return Definition(init, step, complex_ok=True)


@defines_stream
def convolve(h: Signal, *, block_size: int = 512) -> Definition:
    """`jaxdsp.convolve` in "full" mode, by partitioned overlap-save.

    Args:
        h: Shape `(..., taps)`; leading axes broadcast with the chunks'.
        block_size: The length of a partition. The latency is one sample less; longer is cheaper.

    Returns:
        A `Stream` of `(..., samples)`, whose `flush` gives the tail.

    See Also:
        `sosfilt` is the stream for recursive filters.

    References:
        J.-S. Soo and K. K. Pang, "Multidelay block frequency domain adaptive filter", 1990.

    Example:
        >>> dsp.stream.run(dsp.stream.convolve(np.ones(1000)), np.ones(300), 160).shape
        (1299,)
    """
    given = as_track(h, "h", complex_ok=True)
    block = checks.integer("block_size", block_size, 1, 2**20)
    response = as_operand("h", h, given, complex_ok=True)
    longest = checks.integer("the length of h", given.size)
    taps = given.lengths.max(initial=0).clip(0, longest).astype(np.int32)
    parts, framing = math.ceil(longest / block), Framing(2 * block, block, block)
    spectra = namespace(response).fft.fft(split_time(response, block), 2 * block).swapaxes(-1, -2)

    def init(shape: tuple[int, ...], dtype: np.dtype) -> Any:
        checks.broadcast(h=response.shape[:-1], shape=shape)
        dtype = complex_dtype(dtype) if is_complex(response) else dtype
        line = np.zeros(
            (*shape, 2 * block if dtype.kind == "c" else block + 1, parts - 1), complex_dtype(dtype)
        )
        return empty_buffer(framing, shape, dtype), line

    def step(state: Any, chunk: Track) -> tuple[Any, Track]:
        sliding, samples, ready = state[0].push(framing, chunk)
        runtime, kind = chunk.runtime, "fft" if is_complex(samples) else "rfft"
        _, frames = runtime.bounds(ready, math.ceil(chunk.size / block))
        new = dft(cut_frames(samples, 2 * block, block, frames), kind, 2 * block, runtime=runtime)
        line = chunk.xp.concatenate([state[1], new.swapaxes(-1, -2)], axis=-1)
        # Each bin's delay line meets that bin of the partitions: a short complex convolution.
        H = cast(spectra[..., : line.shape[-2], :], line.dtype)
        y = convolve_rows(line, H, parts - 1, frames, runtime).swapaxes(-1, -2)
        y = dft(y, "i" + kind, 2 * block, 0.5 / block, runtime)
        y = y[..., block:].reshape(*y.shape[:-2], frames * block)
        line = take_time(line, ready + chunk.xp.arange(parts - 1))
        return (sliding, line), Track(y, ready * block, runtime)

    def flush(state: Any, runtime: Runtime) -> Track:
        sliding = state[0]
        silence = resize_time(sliding.recent[..., :0], (parts + 1) * block)
        _, y = step(state, Track(silence, None, runtime))
        tail = runtime.xp.where(sliding.seen > 0, taps - 1 - sliding.start - block, 0)
        return Track(y.data, tail, runtime)

    return Definition(init, step, flush, block - 1, complex_ok=True)
