"""Resampling as a stream."""

import math
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from jaxdsp._boundary import Track
from jaxdsp._core.dtypes import Array
from jaxdsp._core.fractions import resampled_length, scale_divmod
from jaxdsp._core.slicing import take_run
from jaxdsp._framing.framing import Framing
from jaxdsp._ops.resample import op as kernel
from jaxdsp._ops.resample.kaiser import QualityName
from jaxdsp._ops.resample.polyphase import Polyphase
from jaxdsp._resampling.resample import checked_filter
from jaxdsp._runtime import Runtime
from jaxdsp._streaming.compiled import defines_stream
from jaxdsp._streaming.protocol import Definition
from jaxdsp._streaming.sliding import SlidingBuffer, empty_buffer


@defines_stream
def resample(orig_sr: float, target_sr: float, *, quality: QualityName = "high") -> Definition:
    """`jaxdsp.resample` as a stream.

    Between whole rates in a simple ratio, output comes in periods of `1 / gcd(orig_sr, target_sr)`
    seconds, which adds to the latency: 10 ms from 44100 to 16000 Hz. Between others it comes as
    soon as the filter allows.

    Args:
        orig_sr: The rate of the chunks, in Hz. Neither rate need be an integer.
        target_sr: The rate of the result. With equal rates the values are unchanged.
        quality: "high", "medium" or "low". They are flat within 0.01 dB up to 90%, 85% and 75% of
            the lower Nyquist frequency, with aliases below -120, -90 and -60 dB.

    Returns:
        A `Stream` of `(..., samples)`.

    See Also:
        `jaxdsp.io.blocks` resamples a file as it reads it.

    Example:
        >>> dsp.stream.resample(48000, 16000).latency
        230
    """
    filter_ = checked_filter(orig_sr, target_sr, quality)
    up, down = filter_.up, filter_.down
    if up == down:
        return Definition(lambda *_: (), lambda state, chunk: (state, chunk), complex_ok=True)
    if filter_.interpolated or ((orig_sr % 1 or target_sr % 1) and down > filter_.left):
        return _at_any_phase(filter_)
    # A frame is one period with the filter's reach on both sides, and starts on a period.
    margin = math.ceil(filter_.left / down)
    ahead = down + filter_.left
    framing = Framing(margin * down + ahead, down, margin * down, ahead - 1)

    def outputs(samples: Array, count: Array, runtime: Runtime) -> Track:
        size = (margin + (samples.shape[-1] - framing.size) // down + 1) * up
        y = kernel.resample(Track(samples, None, runtime), filter_, size, margin * up + count)
        return Track(y.data[..., margin * up :], count, runtime, zeroed=True)

    def step(state: SlidingBuffer, chunk: Track) -> tuple[SlidingBuffer, Track]:
        state, samples, ready = state.push(framing, chunk)
        return state, outputs(samples, ready * up, chunk.runtime)

    def flush(state: SlidingBuffer, runtime: Runtime) -> Track:
        count = resampled_length(-state.start - framing.left, up, down)
        return outputs(state.drain(framing)[0], count, runtime)

    return Definition(
        partial(empty_buffer, framing), step, flush, ahead - 1, Fraction(up, down), complex_ok=True
    )


def _at_any_phase(filter_: Polyphase) -> Definition:
    """Carries a place between samples in whole ticks, so that it never drifts."""
    up, down, reach = filter_.up, filter_.down, filter_.left + 1
    # Each run starts this many outputs early, before any input that a wanted one needs.
    early = resampled_length(reach, up, down)
    kept = reach + resampled_length(early, down, up) + 1

    def init(shape: tuple[int, ...], dtype: np.dtype) -> Any:
        # The first of those lies `whole + ticks / up` samples after the next input.
        return np.zeros((*shape, kept), dtype), np.array(divmod(-early * down, up), np.int32)

    def outputs(
        samples: Array, place: Array, end: Array | int, most: int, runtime: Runtime
    ) -> Track:
        """The outputs that lie before `end`, which is counted as `place` is."""
        xp, (whole, ticks) = runtime.xp, place
        count, rest = scale_divmod(xp.maximum(end - whole, 0), up, down)
        count = xp.maximum(count - (ticks - rest) // down - early, 0)
        run = Track(take_run(samples, kept + whole, samples.shape[-1]), None, runtime)
        y = kernel.resample(run, filter_, early + most, early + count, ticks)
        return Track(y.data[..., early:], count, runtime, zeroed=True)

    def step(state: Any, chunk: Track) -> tuple[Any, Track]:
        (recent, place), n, xp = state, chunk.lengths, chunk.xp
        samples = xp.concatenate([recent, chunk.fill_padding()], axis=-1)
        most = resampled_length(chunk.size, up, down)
        y = outputs(samples, place, n - reach, most, chunk.runtime)
        whole, ticks = scale_divmod(y.lengths, down, up)
        carry, ticks = xp.divmod(place[1] + ticks, up)
        return (take_run(samples, n, kept), xp.stack([place[0] + whole + carry - n, ticks])), y

    def flush(state: Any, runtime: Runtime) -> Track:
        recent, place = state
        return outputs(recent, place, 0, early, runtime)

    return Definition(init, step, flush, reach, Fraction(up, down), complex_ok=True)
