"""Random speed and pitch."""

from collections.abc import Collection, Set

import jax
import numpy as np

from jaxdsp._augmenting.draws import Draws, Ends, Range, augmented
from jaxdsp._core import checks
from jaxdsp._core.audio import check_time_is_last
from jaxdsp._core.boundary import as_track
from jaxdsp._core.dtypes import Array, ArrayLike
from jaxdsp._core.padded import Kind, Padded, Signal, with_rank
from jaxdsp._core.products import total
from jaxdsp._core.slicing import resized
from jaxdsp._core.track import Track
from jaxdsp._effects.rate import Rate, checked_rate, checked_transposition
from jaxdsp._effects.stretch import played, transposed
from jaxdsp._kernels.framed import FrameTransform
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
        factor: Above 1 is faster. A pair is a range to draw from. A set, or a sequence of three or
            more such as Kaldi's `(0.9, 1.0, 1.1)`, is a choice; each is then as likely, and is
            played exactly as by `jaxdsp.speed`. The rest is as for `gain`.

    Returns:
        A `Padded`, as long as the slowest factor needs.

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
        return augmented(_chosen_speed, key, track, p, rank, rates=rates, fits=fits)
    ends = checks.interval("factor", factor, 1 / 16, 16)
    # An example that is left alone must fit too.
    bounds = ends if checks.number("p", p, 0, 1) == 1 else (min(ends[0], 1), ends[1])
    return augmented(_speed, key, track, p, track.example_rank(channels), ends=ends, bounds=bounds)


def _chosen_speed(x: Track, draws: Draws, *, rates: tuple[Rate, ...], fits: bool) -> Track:
    """With `fits`, the result has room for an example that is left alone."""
    x, choice = x.padded(len(draws.shape)), draws.chosen(_choice, count=len(rates))
    versions = [played(x, rate) for rate in rates]
    size = max(versions[0].size, x.size * fits)
    data = resized(versions[0].data, size)
    for i, version in enumerate(versions[1:], 1):
        data = x.xp.where(with_rank(choice == i, data.ndim), resized(version.data, size), data)
    return x.with_data(data, total((choice == i) * v.lengths for i, v in enumerate(versions)))


def _choice(draws: Draws, *, count: int) -> Array:
    return draws.below(0, count)


def _speed(x: Track, draws: Draws, *, ends: Ends, bounds: Ends) -> Track:
    return played(x, draws.chosen(_factor, ends=ends, bounds=bounds))


def _factor(draws: Draws, *, ends: Ends, bounds: Ends) -> Rate:
    return checked_rate("factor", _clipped(draws, ends), bounds, draws.shape)


def _clipped(draws: Draws, ends: Ends) -> Array:
    """On the host a draw is concrete, and would be refused if rounding carried it past an end."""
    values = draws.uniform(0, ends)
    return values.astype(np.float64).clip(*ends) if draws.runtime.threads else values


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
        sample_rate: In Hz.
        n_steps: The range that is drawn from, in semitones.
        phase_lock: As for `jaxdsp.time_stretch`.
        n_fft: The vocoder's frame; about 30 ms suits speech. It and `hop_length` are as for `stft`,
            and the rest as for `gain`.

    Returns:
        The shape of `x`.

    Example:
        >>> dsp.augment.pitch_shift(jax.random.key(0), jnp.ones((2, 800)), 8000, n_fft=256).shape
        (2, 800)
    """
    track, ends = as_track(x), checks.interval("n_steps", n_steps, -48, 48)
    checks.positive("sample_rate", sample_rate)
    transform = checked_spectrogram(track, n_fft, hop_length, None, {})
    rank, locked = track.example_rank(channels), checks.flag("phase_lock", phase_lock)
    return augmented(_shifted, key, track, p, rank, transform, ends=ends, locked=locked)


def _shifted(
    x: Track, draws: Draws, transform: FrameTransform, *, ends: Ends, locked: bool
) -> Track:
    return transposed(x, transform, draws.chosen(_interval, ends=ends), locked=locked)


def _interval(draws: Draws, *, ends: Ends) -> Rate:
    return checked_transposition(_clipped(draws, ends), ends, draws.shape, 12)
