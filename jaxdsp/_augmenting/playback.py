"""Random speed and pitch."""

from collections.abc import Collection, Set

import jax

from jaxdsp._augmenting.draws import Draws, Ends, Range, run_augmentation
from jaxdsp._boundary import Kind, Padded, Signal, Track, as_track, check_time_is_last, with_rank
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, to_double
from jaxdsp._core.products import add_all
from jaxdsp._core.slicing import resize_time
from jaxdsp._effects.rate import Rate, checked_rate, checked_transposition
from jaxdsp._effects.stretch import change_pitch, change_speed
from jaxdsp._ops.stft.transform import FrameTransform
from jaxdsp._spectral.stft import checked_spectrogram

_MOST_CHOICES = 32


def speed(
    key: jax.Array,
    x: Signal,
    factor: Range | Collection[float] = (0.9, 1.1),
    *,
    p: float = 1.0,
    channels: bool = False,
) -> Padded:
    """Plays each example faster or slower, by `jaxdsp.speed`.

    Args:
        key: One key for the whole batch.
        x: Shape `(..., samples)`. An example is an entry of a `Padded`'s lengths, or a row of a
            plain array.
        factor: Above 1 is faster. A pair is a range to draw from. A set, or a sequence of three or
            more such as Kaldi's `(0.9, 1.0, 1.1)`, is a choice; each is then as likely, and is
            played exactly as by `jaxdsp.speed`.
        p: The probability that an example is changed at all.
        channels: Whether a plain array is `(..., channels, samples)`, and they share their draws.

    Returns:
        A `Padded`, as long as the slowest factor needs.

    See Also:
        `pitch_shift` keeps the duration.

    References:
        T. Ko and others, "Audio augmentation for speech recognition", 2015.

    Example:
        >>> dsp.augment.speed(jax.random.key(0), jnp.ones((2, 800)), (0.5, 2.0)).data.shape
        (2, 1600)
    """
    track = as_track(x, complex_ok=True)
    check_time_is_last(track)
    if isinstance(factor, Set) or (isinstance(factor, tuple | list) and len(factor) > 2):
        checks.integer("the number of factors", len(factor), 1, _MOST_CHOICES)
        factors = sorted(checks.number("factor", value, 1 / 16, 16) for value in factor)
        rates = tuple(checked_rate("factor", value, None, ()) for value in factors)
        rank, fits = track.example_rank(channels), checks.number("p", p, 0, 1) < 1
        return run_augmentation(_chosen_speed, key, track, p, rank, rates=rates, fits=fits)
    ends = checks.interval("factor", factor, 1 / 16, 16)
    # An example that is left alone must fit too.
    bounds = ends if checks.number("p", p, 0, 1) == 1 else (min(ends[0], 1), ends[1])
    return run_augmentation(
        _speed, key, track, p, track.example_rank(channels), ends=ends, bounds=bounds
    )


def _chosen_speed(x: Track, draws: Draws, *, rates: tuple[Rate, ...], fits: bool) -> Track:
    """Plays each example at a drawn speed. With `fits`, one that is left alone has room too."""
    x = x.with_length_rank(len(draws.shape))
    choice = draws.draw_settings(_draw_choice, count=len(rates))
    versions = [change_speed(x, rate) for rate in rates]
    size = max(versions[0].size, x.size * fits)
    data = resize_time(versions[0].data, size)
    for i, version in enumerate(versions[1:], 1):
        data = x.xp.where(with_rank(choice == i, data.ndim), resize_time(version.data, size), data)
    return x.with_data(data, add_all((choice == i) * v.lengths for i, v in enumerate(versions)))


def _draw_choice(draws: Draws, *, count: int) -> Array:
    return draws.below(0, count)


def _speed(x: Track, draws: Draws, *, ends: Ends, bounds: Ends) -> Track:
    return change_speed(x, draws.draw_settings(_draw_factor, ends=ends, bounds=bounds))


def _draw_factor(draws: Draws, *, ends: Ends, bounds: Ends) -> Rate:
    return checked_rate("factor", _draw_within(draws, ends), bounds, draws.shape)


def _draw_within(draws: Draws, ends: Ends) -> Array:
    """A uniform draw that rounding has not carried past an end, where a check would refuse it."""
    return to_double(draws.uniform(0, ends)).clip(*ends)


def pitch_shift(
    key: jax.Array,
    x: Kind | ArrayLike,
    sample_rate: float,
    n_steps: Range = (-2.0, 2.0),
    *,
    phase_lock: bool = True,
    n_fft: int = 2048,
    hop_length: int | None = None,
    p: float = 1.0,
    channels: bool = False,
) -> Kind:
    """Transposes each example, by `jaxdsp.pitch_shift`.

    Args:
        key: One key for the whole batch.
        x: Shape `(..., samples)`. An example is an entry of a `Padded`'s lengths, or a row of a
            plain array.
        sample_rate: In Hz.
        n_steps: The range that is drawn from, in semitones.
        phase_lock: Whether the bins around each peak keep their relative phases, which keeps a
            note's level.
        n_fft: The vocoder's frame length; about 30 ms suits speech.
        hop_length: The step between frames; by default a quarter of the window.
        p: The probability that an example is changed at all.
        channels: Whether a plain array is `(..., channels, samples)`, and they share their draws.

    Returns:
        The shape of `x`.

    See Also:
        `speed` changes the duration too, and is much cheaper.

    Example:
        >>> dsp.augment.pitch_shift(jax.random.key(0), jnp.ones((2, 800)), 8000, n_fft=256).shape
        (2, 800)
    """
    track, ends = as_track(x), checks.interval("n_steps", n_steps, -48, 48)
    checks.positive("sample_rate", sample_rate)
    transform = checked_spectrogram(track, n_fft, hop_length, None, {})
    rank, locked = track.example_rank(channels), checks.flag("phase_lock", phase_lock)
    return run_augmentation(_pitch_shift, key, track, p, rank, transform, ends=ends, locked=locked)


def _pitch_shift(
    x: Track, draws: Draws, transform: FrameTransform, *, ends: Ends, locked: bool
) -> Track:
    return change_pitch(x, transform, draws.draw_settings(_draw_interval, ends=ends), locked=locked)


def _draw_interval(draws: Draws, *, ends: Ends) -> Rate:
    return checked_transposition(_draw_within(draws, ends), ends, draws.shape, 12)
