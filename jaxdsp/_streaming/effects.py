"""Effects as streams."""

from collections.abc import Callable
from typing import Any

import numpy as np

from jaxdsp._boundary import Track
from jaxdsp._boundary.track import IN_FLOAT64
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, cast
from jaxdsp._core.slicing import take_run, take_time
from jaxdsp._effects.dynamics import checked_settings, compress
from jaxdsp._effects.limiter import checked_limiter, limit
from jaxdsp._framing.blocks import slice_time
from jaxdsp._runtime import Runtime
from jaxdsp._streaming.compiled import defines_stream
from jaxdsp._streaming.protocol import Definition


@defines_stream
def compressor(
    sample_rate: float,
    *,
    threshold: ArrayLike = -20.0,
    ratio: ArrayLike = 4.0,
    attack: ArrayLike = 0.005,
    release: ArrayLike = 0.05,
    knee: ArrayLike = 6.0,
    makeup: ArrayLike = 0.0,
) -> Definition:
    """`jaxdsp.compressor` as a stream. Its state is the gain reduction, whatever the settings.

    Args:
        sample_rate: In Hz.
        threshold: The level, in dB of full scale, above which it compresses.
        ratio: Decibels in for each decibel out above the threshold; at least 1.
        attack: Seconds for the reduction to set in.
        release: Seconds for it to fade.
        knee: The width in dB over which the ratio sets in.
        makeup: Gain in dB added afterwards.

    Returns:
        A `Stream` with no latency.

    See Also:
        `chain` joins it to other streams.

    References:
        D. Giannoulis, M. Massberg and J. D. Reiss, "Digital dynamic range compressor design: a
        tutorial and analysis", 2012.

    Example:
        >>> s = dsp.stream.compressor(16000, threshold=-40.0, ratio=2.0)
        >>> round(float(dsp.stream.run(s, np.ones(4000), 160)[-1]), 3)
        0.1
    """
    rate = checks.positive("sample_rate", sample_rate)
    given = {"attack": attack, "release": release, "threshold": threshold, "ratio": ratio}
    given |= {"knee": knee, "makeup": makeup}
    settings = checked_settings(IN_FLOAT64, **given)

    def init(shape: tuple[int, ...], dtype: np.dtype) -> Array:
        shapes = {name: v.shape for name, v in zip(given, settings, strict=True)}
        return np.zeros(checks.broadcast(**shapes, shape=shape), dtype)

    def step(reduction: Array, chunk: Track) -> tuple[Array, Track]:
        y, reductions = compress(chunk, rate, [cast(v, chunk.dtype) for v in settings], reduction)
        last = take_time(reductions, chunk.lengths[None] - 1)[..., 0]
        return chunk.xp.where(chunk.lengths > 0, last, reduction), y

    return Definition(init, step, full_scale=True)


@defines_stream
def limiter(
    sample_rate: float,
    *,
    ceiling: ArrayLike = -1.0,
    lookahead: float = 0.005,
    release: ArrayLike = 0.05,
    channels: bool = False,
) -> Definition:
    """`jaxdsp.limiter` as a stream.

    Args:
        sample_rate: In Hz.
        ceiling: In dB of full scale.
        lookahead: Seconds over which the gain falls before a peak; at least one sample.
        release: Seconds for 63% of the reduction in dB to fade.
        channels: Whether the axis before time holds channels, which then share one gain.

    Returns:
        A `Stream` whose latency is the look-ahead.

    See Also:
        `chain` joins it to other streams.

    Example:
        >>> s = dsp.stream.limiter(16000, ceiling=-20.0)
        >>> s.latency, round(float(dsp.stream.run(s, np.ones(4000), 160).max()), 3)
        (80, 0.1)
    """
    linked = checks.flag("channels", channels)
    settings = checked_limiter(IN_FLOAT64, sample_rate, ceiling, lookahead, release, linked)
    ahead = settings.ahead

    def init(shape: tuple[int, ...], dtype: np.dtype) -> tuple[Array, ...]:
        """The samples that wait, their held reductions, and how many of them precede the signal."""
        if linked and not shape:
            raise ValueError("shape must end with the channels if channels=True, got ()")
        rows = (*shape[:-1], 1) if linked else shape
        gains = checks.broadcast(
            ceiling=settings.ceiling.shape, release=settings.release.shape, shape=rows
        )
        checks.broadcast(ceiling=settings.ceiling.shape, shape=shape)
        waiting, held = (np.zeros((*v, ahead), dtype) for v in (shape, gains))
        return waiting, held, np.array(ahead, np.int32)

    def step(state: tuple[Array, ...], chunk: Track) -> tuple[tuple[Array, ...], Track]:
        (waiting, recent, early), xp, n = state, chunk.xp, chunk.lengths
        samples = xp.concatenate([waiting, chunk.fill_padding()], -1)
        y, held = limit(chunk.unpadded_like(samples), settings, recent)
        dropped = xp.minimum(early, n)
        state = slice_time(samples, n, ahead), slice_time(held, n, ahead), early - dropped
        return state, Track(take_run(y, dropped, chunk.size), n - dropped, chunk.runtime)

    def flush(state: tuple[Array, ...], runtime: Runtime) -> Track:
        silence = runtime.xp.zeros_like(state[0])
        return step(state, Track(silence, runtime.xp.asarray(ahead, np.int32), runtime))[1]

    return Definition(init, step, flush, ahead, full_scale=True)


@defines_stream
def map(elementwise_fn: Callable[[Any], Any]) -> Definition:
    """A function as a stream, such as a gain, a distortion or the logarithm of mel bands.

    Args:
        elementwise_fn: A function of JAX's arrays, or on `host` of NumPy's. It must treat each step
            of time alone. It may change the type, and the axes before time.

    Returns:
        A `Stream` with no latency.

    See Also:
        `chain` joins it to other streams.

    Example:
        >>> s = dsp.stream.chain(dsp.stream.stft(4, 2), dsp.stream.map(jnp.abs))
        >>> dsp.stream.run(s, np.ones(6), 4)[:, 1]
        array([2., 1., 0.], dtype=float32)
    """
    if not callable(elementwise_fn):
        raise TypeError(f"elementwise_fn must be a function, got {elementwise_fn!r:.80}")

    def step(state: None, chunk: Track) -> tuple[None, Track]:
        # Padding is filled with ones, which are safe for log, sqrt and division, in their gradients
        # too.
        y = chunk.xp.asarray(elementwise_fn(chunk.xp.asarray(chunk.fill_padding(1))))
        if y.shape[-1:] != (chunk.size,):
            raise ValueError(
                f"elementwise_fn must keep the last axis of {chunk.data.shape}, got {y.shape}"
            )
        cleared = chunk.xp.where(
            chunk.xp.arange(chunk.size) < chunk.lengths, y, chunk.xp.zeros_like(y)
        )
        return state, chunk.with_data(cleared, zeroed=True)

    return Definition(lambda shape, dtype: None, step, complex_ok=True, replayable=False)
