"""Random gain, noise, rooms and equalisers."""

import math
import operator
from typing import Any

import jax
import numpy as np

from jaxdsp._augmenting.draws import Draws, Ends, Range, decibels_to_gain, run_augmentation
from jaxdsp._boundary import Kind, Signal, Track, as_track, check_time_is_last, with_rank
from jaxdsp._convolution.convolution import BY_FFT, convolution_span
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, cast, real_dtype
from jaxdsp._core.safe_math import safe_divide, safe_power
from jaxdsp._core.slicing import take_looped, take_run
from jaxdsp._design.cookbook import peaking
from jaxdsp._design.sections import Sections
from jaxdsp._filters.state_space import apply_sections, to_state_space
from jaxdsp._ops.elementwise.op import Elementwise
from jaxdsp._runtime import Runtime

_MOST_DB = 300
_HIGHEST_CENTRE = 0.5 - 2**-22  # Rounding must not carry a bell to Nyquist.


def gain(
    key: jax.Array,
    x: Kind | ArrayLike,
    gain_db: Range = (-6.0, 6.0),
    *,
    p: float = 1.0,
    channels: bool = False,
) -> Kind:
    """Scales each example.

    Args:
        key: One key for the whole batch.
        x: Shape `(..., samples)`. An example is an entry of a `Padded`'s lengths, or a row of a
            plain array.
        gain_db: The range that is drawn from, or one value.
        p: The probability that an example is changed at all.
        channels: Whether a plain array is `(..., channels, samples)`, and they share their draws.

    Returns:
        The shape of `x`.

    See Also:
        `jaxdsp.normalize_loudness` sets a level exactly.

    Example:
        >>> dsp.augment.gain(jax.random.key(0), jnp.ones(2), 20.0).round(3)
        Array([10., 10.], dtype=float32)
    """
    track = as_track(x, complex_ok=True)
    ends = checks.interval("gain_db", gain_db, -_MOST_DB, _MOST_DB)
    return run_augmentation(_gain, key, track, p, track.example_rank(channels), ends)


def _gain(x: Track, draws: Draws, ends: Ends) -> Track:
    factor = with_rank(draws.draw_settings(_draw_gain, ends), x.data.ndim)
    return x.with_data(_multiply(x.fill_padding(), factor, runtime=x.runtime))


def _draw_gain(draws: Draws, ends: Ends) -> Array:
    return decibels_to_gain(draws.uniform(0, ends))


_multiply = Elementwise(operator.mul)


def add_noise(
    key: jax.Array,
    x: Kind | ArrayLike,
    snr_db: Range = (5.0, 20.0),
    *,
    noise: Signal | None = None,
    p: float = 1.0,
    channels: bool = False,
) -> Kind:
    """Adds noise at an exact ratio of energies over the valid samples. Silence stays silent.

    Args:
        key: One key for the whole batch.
        x: Shape `(..., samples)`. An example is an entry of a `Padded`'s lengths, or a row of a
            plain array.
        snr_db: The range of the signal-to-noise ratio, or one value.
        noise: Recordings, `(samples,)` or `(count, samples)`, which may be a `Padded`. Each example
            gets one, looped from a random start. By default the noise is white.
        p: The probability that an example is changed at all.
        channels: Whether a plain array is `(..., channels, samples)`, and they share their draws.

    Returns:
        The shape of `x`.

    See Also:
        `reverb` adds a room.

    Example:
        >>> y = dsp.augment.add_noise(jax.random.key(0), jnp.ones(1000), 20.0)
        >>> round(float(((y - 1) ** 2).mean()), 4)
        0.01
    """
    track, ends = as_track(x), checks.interval("snr_db", snr_db, -_MOST_DB, _MOST_DB)
    bank = _checked_bank("noise", noise, track)
    check_time_is_last(track)
    return run_augmentation(_add_noise, key, track, p, track.example_rank(channels), bank, ends)


def _add_noise(x: Track, draws: Draws, bank: Track | None, ends: Ends) -> Track:
    noise = draws.noise(1, x.data) if bank is None else _loop_recordings(_as_rows(bank), draws, x)
    signal = x.fill_padding()
    noise = x.with_data(x.xp.broadcast_to(noise, x.data.shape)).fill_padding()
    ratio = safe_divide(*(_norm(v, len(draws.shape), x.runtime) for v in (signal, noise)))
    factor = ratio / with_rank(draws.draw_settings(_draw_gain, ends), signal.ndim)
    return x.with_data(_add_scaled(signal, factor, noise, runtime=x.runtime))


@Elementwise
def _add_scaled(signal: Array, factor: Array, noise: Array) -> Array:
    return signal + factor * noise


def _norm(x: Array, first: int, runtime: Runtime) -> Array:
    """The root of the sum of squares over the axes from `first` on, which are kept."""
    energy = _multiply.sums(x, x, runtime=runtime)
    return safe_power(energy.sum(tuple(range(first, x.ndim)), keepdims=True), 0.5)


def _loop_recordings(bank: Track, draws: Draws, x: Track) -> Array:
    """A recording for each example, repeated from a random start."""
    picked = draws.draw_settings(_draw_index, len(bank.data), number=1)
    lengths = x.xp.maximum(bank.lengths[picked], 1)
    starts = draws.draw_settings(_draw_index, each=[lengths], number=2)
    recordings = bank.fill_padding()
    return _align_with_rows(
        cast(take_looped(recordings, picked, starts, lengths, x.size), x.dtype), x, 1
    )


def _draw_index(draws: Draws, count: int | Array, *, number: int) -> Array:
    return draws.below(number, count)


def reverb(
    key: jax.Array,
    x: Kind | ArrayLike,
    sample_rate: float,
    rt60: Range = (0.2, 0.8),
    *,
    drr_db: Range = (0.0, 10.0),
    impulse_responses: Signal | None = None,
    p: float = 1.0,
    channels: bool = False,
) -> Kind:
    """Puts each example in a room. It keeps its length and its timing; the tail is cut off.

    The room's response has unit energy. It is an impulse followed by decaying noise.

    Args:
        key: One key for the whole batch.
        x: Shape `(..., samples)`. An example is an entry of a `Padded`'s lengths, or a row of a
            plain array.
        sample_rate: In Hz.
        rt60: The range of the seconds that the noise takes to fall by 60 dB.
        drr_db: The range of the impulse's energy over the noise's.
        impulse_responses: Measured rooms to pick from instead, `(taps,)` or `(count, taps)`, which
            may be a `Padded`. Each is scaled to unit energy and starts at its peak.
        p: The probability that an example is changed at all.
        channels: Whether a plain array is `(..., channels, samples)`, and they share their draws.

    Returns:
        The shape of `x`.

    See Also:
        `room` simulates the echoes, for several microphones too. `jaxdsp.convolve` applies one
        given response, and keeps the tail.

    References:
        J.-D. Polack, "Playing billiards in the concert hall", 1993.

    Example:
        >>> room = dsp.augment.reverb(jax.random.key(0), jnp.eye(1, 8000)[0], 8000, 0.5, drr_db=0.0)
        >>> round(float(room[0] ** 2), 3), round(float((room**2).sum()), 3)
        (0.5, 1.0)
    """
    track = as_track(x, complex_ok=True)
    rate = checks.number("sample_rate", sample_rate, 100, 10**6)
    decays = tuple(rate * seconds for seconds in checks.interval("rt60", rt60, 0.01, 30))
    ratios = checks.interval("drr_db", drr_db, -_MOST_DB, _MOST_DB)
    bank = _checked_bank("impulse_responses", impulse_responses, track)
    check_time_is_last(track)
    rank = track.example_rank(channels)
    taps = math.ceil(decays[1]) + 1 if bank is None else 0
    return run_augmentation(_reverb, key, track, p, rank, bank, decays, ratios, taps=taps)


def _unit_energy(h: Array, runtime: Runtime) -> Array:
    return safe_divide(h, _norm(h, h.ndim - 1, runtime))


def _draw_room(draws: Draws, decays: Ends, ratios: Ends) -> tuple[Array, Array]:
    return draws.uniform(0, decays, 1), decibels_to_gain(draws.uniform(2, ratios))[..., None]


def _reverb(
    x: Track, draws: Draws, bank: Track | None, decays: Ends, ratios: Ends, *, taps: int
) -> Track:
    if bank is None:
        times = np.arange(taps, dtype=draws.dtype)
        decay, direct = draws.draw_settings(_draw_room, decays, ratios)
        envelope = x.xp.exp(-math.log(1000) * times / decay) * (times > 0)
        h = _unit_energy(envelope * draws.noise(1, envelope), x.runtime) + (times == 0) * direct
    else:
        bank = _as_rows(bank)
        picked = draws.draw_settings(_draw_index, len(bank.data), number=0)
        h = cast(bank.fill_padding()[picked], draws.dtype)
        h = take_run(h, x.xp.abs(h).argmax(-1), bank.size)
    h = _align_with_rows(_unit_energy(h, x.runtime), x, 1)
    return x.with_data(
        convolution_span(x.fill_padding(), h[..., : x.size], 0, x.size, BY_FFT, x.runtime)
    )


def equalize(
    key: jax.Array,
    x: Kind | ArrayLike,
    sample_rate: float,
    gain_db: Range = (-6.0, 6.0),
    *,
    bands: int = 5,
    Q: Range = (0.7, 2.0),
    fmin: float = 60.0,
    fmax: float | None = None,
    p: float = 1.0,
    channels: bool = False,
) -> Kind:
    """Filters each example by random bells, one in each of `bands` equal spans of octaves.

    Args:
        key: One key for the whole batch.
        x: Shape `(..., samples)`. An example is an entry of a `Padded`'s lengths, or a row of a
            plain array.
        sample_rate: In Hz.
        gain_db: The range of each bell's gain.
        bands: The number of bells.
        Q: The range of each bell's sharpness.
        fmin: The lowest centre in Hz.
        fmax: The highest, by default 45% of the sample rate.
        p: The probability that an example is changed at all.
        channels: Whether a plain array is `(..., channels, samples)`, and they share their draws.

    Returns:
        The shape of `x`.

    See Also:
        `jaxdsp.equalizer_biquad` applies one given bell.

    Example:
        >>> dsp.augment.equalize(jax.random.key(0), jnp.ones((4, 100)), 16000).shape
        (4, 100)
    """
    track, rate = as_track(x, complex_ok=True), checks.positive("sample_rate", sample_rate)
    check_time_is_last(track)
    fmax = 0.45 * rate if fmax is None else checks.number("fmax", fmax, 0, rate / 2)
    fmin = checks.number("fmin", checks.positive("fmin", fmin), 0, fmax)
    edges = np.geomspace(fmin, fmax, checks.integer("bands", bands, 1, 64) + 1) / rate
    ranges = checks.interval("gain_db", gain_db, -100, 100), checks.interval("Q", Q, 0.01, 1000)
    logs = np.log(edges).astype(real_dtype(track.dtype))
    return run_augmentation(_equalize, key, track, p, track.example_rank(channels), logs, *ranges)


def _draw_bells(draws: Draws, log_edges: Array, gains: Ends, Q: Ends) -> Array:
    bands, logs = len(log_edges) - 1, (log_edges[:-1], log_edges[1:])
    centres = draws.runtime.xp.exp(draws.uniform(0, logs, bands)).clip(None, _HIGHEST_CENTRE)
    bells = peaking(1, centres, draws.uniform(1, gains, bands), draws.uniform(2, Q, bands))
    return bells.analog[..., 0, :]


def _equalize(x: Track, draws: Draws, *ranges: Any) -> Track:
    bells = _align_with_rows(draws.draw_settings(_draw_bells, *ranges), x, 2)
    return apply_sections(x, to_state_space(Sections(bells), x))


def _align_with_rows(values: Array, x: Track, core: int) -> Array:
    """Lines up `(*examples, *core)` with the leading axes of `x`."""
    return x.xp.expand_dims(values, tuple(range(values.ndim - core, x.data.ndim - 1)))


def _checked_bank(name: str, recordings: Signal | None, x: Track) -> Track | None:
    if recordings is None:
        return None
    bank = as_track(recordings, name, beside=x)
    if bank.data.ndim > 2 or not bank.data.size:
        raise ValueError(
            f"{name} must have shape (samples,) or (count, samples), got {bank.data.shape}"
        )
    return bank


def _as_rows(bank: Track) -> Track:
    """Recordings as `(count, samples)`, with a length for each."""
    return bank.with_data(bank.data.reshape(-1, bank.size)).with_length_rank(1)
