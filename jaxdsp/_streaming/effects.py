"""Effects as streams, with no latency."""

from collections.abc import Callable
from typing import Any

import numpy as np

from jaxdsp._boundary import Track
from jaxdsp._boundary.track import IN_FLOAT64
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, cast
from jaxdsp._core.slicing import take_time
from jaxdsp._effects.dynamics import checked_settings, compress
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
