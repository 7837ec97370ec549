"""A delay by a fraction of samples that may change with every sample."""

from typing import Any

import numpy as np

from jaxdsp._boundary import (
    Kind,
    Signal,
    Track,
    as_operand,
    as_track,
    check_time_is_last,
    refuse_any,
    replayable,
    run,
)
from jaxdsp._boundary.parts import on_real_and_imag
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike
from jaxdsp._core.slicing import take_time
from jaxdsp._framing.blocks import block_size, map_blocks, slice_time
from jaxdsp._ops.elementwise.op import Elementwise

# Beyond this, a delay in single precision has no fraction left.
_LONGEST = 2**23


@replayable
def delay_line(x: Kind | ArrayLike, delay: Signal, *, max_delay: float) -> Kind:
    """`x` as it was `delay` samples earlier, with zeros beyond its ends.

    It reads between samples by the cubic of Catmull and Rom, so it is exact for whole delays, and
    its gradient in the delay is continuous. Half-way between samples, a tone at a tenth of the
    sample rate loses 0.03 dB, and one at a quarter 1.1 dB.

    Args:
        x: Shape `(..., samples)`.
        delay: In samples: a number, or `(..., samples)`. Leading axes broadcast with those of `x`.
        max_delay: The longest that `delay` may be. A traced one is clamped to between 0 and that.

    Returns:
        Shape `(..., samples)`.

    See Also:
        `speed` and `resample` read at an even pace, with no aliasing.

    References:
        J. Dattorro, "Effect design, part 2: delay-line modulation and chorus", 1997.

    Example:
        >>> dsp.delay_line(jnp.array([0.0, 2, 4, 6, 8]), jnp.array([0, 1, 2, 1.5, 2]), max_delay=2)
        Array([0., 0., 0., 3., 4.], dtype=float32)

        A flanger adds one copy whose short delay sweeps slowly. A chorus adds several, which are
        further behind and each waver at their own rate:

        >>> t = jnp.arange(16000) / 16000
        >>> x = jnp.sin(2 * jnp.pi * 440 * t)
        >>> sweep = 40 + 32 * jnp.sin(2 * jnp.pi * 0.25 * t)  # From 0.5 to 4.5 ms
        >>> flanger = (x + dsp.delay_line(x, sweep, max_delay=80)) / 2
        >>> voices = 400 + 48 * jnp.sin(2 * jnp.pi * jnp.array([[0.6], [0.8], [1.1]]) * t)
        >>> chorus = (x + dsp.delay_line(x, voices, max_delay=480).mean(0)) / 2
    """
    track = as_track(x, complex_ok=True)
    check_time_is_last(track)
    delays = as_operand("delay", delay, track, rank=0)
    delays = delays if delays.ndim else delays[None]
    checks.broadcast(x=track.data.shape[:-1], delay=delays.shape[:-1])
    checks.fits("delay", delays.shape[-1:], (track.size,))
    most = checks.number("max_delay", max_delay, 0, _LONGEST)
    y, stray, is_stray = run(_delay_line, track, delays, most)
    refuse_any(is_stray, f"delay must be from 0 to max_delay, {most:g}; got {{}}{{place}}", stray)
    return y


@Elementwise
def _catmull_rom(share: Array, a: Array, b: Array, c: Array, d: Array) -> Array:
    """The value that lies a share of the way from `b` to `c`."""
    cubic, square = 3 * (b - c) + (d - a), 2 * a + 4 * c - (5 * b + d)
    return b + 0.5 * share * (c - a + share * (square + share * cubic))


def _delay_line(x: Track, delay: Array, most: float) -> tuple[Track, Array, Array]:
    xp, data = x.xp, x.fill_padding()
    delay = xp.where(x.mask, delay, 0) if x.is_padded else delay
    low, high = (pick(x.runtime.stop_gradient(delay), -1, initial=0) for pick in (xp.min, xp.max))

    def block(first: Any, size: int) -> Array:
        own = delay if delay.shape[-1] == 1 else slice_time(delay, first, size)
        own = xp.where(own < 0, 0, xp.where(own > most, most, own))
        # Whole samples are counted apart, so that the fraction keeps its digits late in a signal.
        whole = xp.floor(xp.nan_to_num(own))
        latest = xp.arange(size, dtype=np.int32) + first - whole.astype(np.int32)

        def read(part: Array) -> Array:
            around = (take_time(part, latest - step) for step in range(-1, 3))
            return _catmull_rom(own - whole, *around, runtime=x.runtime)

        return on_real_and_imag(read, data)

    y = map_blocks(x.runtime, block, x.size, block_size(x.runtime, data.shape, 12))
    return x.broadcast_with(y), xp.where(low < 0, low, high), (low < 0) | (high > most)
