"""Random speed and pitch."""

from typing import Any

import jax

from jaxdsp._augmenting.draws import Draws, Range, augmentation
from jaxdsp._core import checks
from jaxdsp._core.track import Signal, Track
from jaxdsp._effects import stretch


def speed(
    key: jax.Array,
    x: Signal,
    factor: Range = (0.9, 1.1),
    *,
    p: float = 1.0,
    channels: bool = False,
) -> Signal:
    """Plays each example faster or slower, by `jaxdsp.speed`.

    Args:
        factor: The range that is drawn from; above 1 is faster. The rest is as for `gain`.

    Returns:
        A `Padded`, with room for the slowest factor.

    Example:
        >>> dsp.augment.speed(jax.random.key(0), jnp.ones((2, 800)), (0.5, 2.0)).data.shape
        (2, 1600)
    """
    track, ends = Track.of(x), checks.interval("factor", factor, 1 / 16, 16)
    # An example that is left alone needs room too.
    room = ends if checks.number("p", p, 0, 1) == 1 else (min(ends[0], 1), ends[1])
    return _speed(key, track, p, track.example_rank(channels), ends=ends, room=room)


@augmentation
def _speed(draws: Draws, x: Track, *, ends: Any, room: Any) -> Signal:
    return stretch.speed(x.signal(), draws.uniform(0, ends), bounds=room)


def pitch_shift(
    key: jax.Array,
    x: Signal,
    sample_rate: float,
    n_steps: Range = (-2.0, 2.0),
    *,
    n_fft: int = 2048,
    hop_length: int | None = None,
    p: float = 1.0,
    channels: bool = False,
) -> Signal:
    """Transposes each example, by `jaxdsp.pitch_shift`.

    Args:
        sample_rate: In Hz.
        n_steps: The range that is drawn from, in semitones.
        n_fft: The vocoder's frame; about 30 ms suits speech. It and `hop_length` are as for `stft`,
            and the rest as for `gain`.

    Returns:
        The shape of `x`.

    Example:
        >>> dsp.augment.pitch_shift(jax.random.key(0), jnp.ones((2, 800)), 8000, n_fft=256).shape
        (2, 800)
    """
    track = Track.of(x)
    return _pitch_shift(
        key,
        track,
        p,
        track.example_rank(channels),
        sample_rate=checks.positive("sample_rate", sample_rate),
        bounds=checks.interval("n_steps", n_steps, -48, 48),
        n_fft=checks.integer("n_fft", n_fft),
        hop_length=None if hop_length is None else checks.integer("hop_length", hop_length),
    )


@augmentation
def _pitch_shift(draws: Draws, x: Track, **options: Any) -> Signal:
    return stretch.pitch_shift(x.signal(), n_steps=draws.uniform(0, options["bounds"]), **options)
