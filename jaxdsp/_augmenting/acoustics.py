"""Random gain, noise, rooms and equalisers."""

import math
import operator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._augmenting.draws import Draws, Ends, Range, amplitude, augmented
from jaxdsp._convolution.convolution import BY_FFT, convolved
from jaxdsp._core import checks
from jaxdsp._core.audio import check_time_is_last
from jaxdsp._core.boundary import as_track
from jaxdsp._core.dtypes import Array, ArrayLike, cast, real_dtype
from jaxdsp._core.padded import Kind, Signal, with_rank
from jaxdsp._core.runtime import Runtime
from jaxdsp._core.safe_math import quotient, safe_power
from jaxdsp._core.slicing import take_run
from jaxdsp._core.track import Track
from jaxdsp._design.cookbook import peaking
from jaxdsp._design.sections import Sections
from jaxdsp._filters.realisation import filtered, realised
from jaxdsp._kernels.elementwise import Elementwise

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

    Example:
        >>> dsp.augment.gain(jax.random.key(0), jnp.ones(2), 20.0).round(3)
        Array([10., 10.], dtype=float32)
    """
    track, ends = (
        as_track(x, complex_ok=True),
        checks.interval("gain_db", gain_db, -_MOST_DB, _MOST_DB),
    )
    return augmented(_gain, key, track, p, track.example_rank(channels), ends)


def _gain(x: Track, draws: Draws, ends: Ends) -> Track:
    factor = with_rank(draws.chosen(_factor, ends), x.data.ndim)
    return x.with_data(_times(x.runtime, x.filled(), factor))


def _factor(draws: Draws, ends: Ends) -> Array:
    return amplitude(draws.uniform(0, ends))


_times = Elementwise(operator.mul)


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
        snr_db: The range of the signal-to-noise ratio, or one value.
        noise: Recordings, `(samples,)` or `(count, samples)`, which may be a `Padded`. Each example
            gets one, looped from a random start. By default the noise is white. The other
            arguments are as for `gain`.

    Returns:
        The shape of `x`.

    Example:
        >>> y = dsp.augment.add_noise(jax.random.key(0), jnp.ones(1000), 20.0)
        >>> round(float(((y - 1) ** 2).mean()), 4)
        0.01
    """
    track, ends = as_track(x), checks.interval("snr_db", snr_db, -_MOST_DB, _MOST_DB)
    bank = _checked_bank("noise", noise, track)
    check_time_is_last(track)
    return augmented(_add_noise, key, track, p, track.example_rank(channels), bank, ends)


def _add_noise(x: Track, draws: Draws, bank: Track | None, ends: Ends) -> Track:
    noise = draws.noise(1, x.data) if bank is None else _looped(_by_rows(bank), draws, x)
    signal, noise = x.filled(), x.with_data(x.xp.broadcast_to(noise, x.data.shape)).filled()
    ratio = quotient(*(_norm(v, len(draws.shape), x.runtime) for v in (signal, noise)))
    factor = ratio / with_rank(draws.chosen(_factor, ends), signal.ndim)
    return x.with_data(_mixed(x.runtime, signal, factor, noise))


@Elementwise
def _mixed(signal: Array, factor: Array, noise: Array) -> Array:
    return signal + factor * noise


def _norm(x: Array, first: int, runtime: Runtime) -> Array:
    """The root of the sum of squares over the axes from `first` on, which are kept."""
    energy = _times.sums(runtime, x, x)
    return safe_power(energy.sum(tuple(range(first, x.ndim)), keepdims=True), 0.5)


def _looped(bank: Track, draws: Draws, x: Track) -> Array:
    """A recording for each example, repeated from a random start."""
    picked = draws.chosen(_pick, len(bank.data), number=1)
    lengths = x.xp.maximum(bank.lengths[picked], 1)
    starts, recordings = draws.chosen(_pick, each=[lengths], number=2), bank.filled()
    if x.runtime.threads:
        rows = np.empty((*draws.shape, x.size), x.dtype)
        for i, start in np.ndenumerate(starts):
            whole = recordings[picked[i], : lengths[i]]
            head = whole[start : start + x.size]
            rest = np.resize(whole[: x.size], x.size - len(head))
            rows[i][: len(head)], rows[i][len(head) :] = head, rest
        return _beside_channels(rows, x, 1)
    which, start, period = (with_rank(v, x.data.ndim) for v in (picked, starts, lengths))
    return cast(recordings[which, (start + jnp.arange(x.size)) % period], x.dtype)


def _pick(draws: Draws, count: int | Array, *, number: int) -> Array:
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

    The room's response has unit energy. It is an impulse followed by decaying noise (Polack, 1993).

    Args:
        sample_rate: In Hz.
        rt60: The range of the seconds that the noise takes to fall by 60 dB.
        drr_db: The range of the impulse's energy over the noise's.
        impulse_responses: Measured rooms to pick from instead, `(taps,)` or `(count, taps)`, which
            may be a `Padded`. Each is scaled to unit energy and starts at its peak. The other
            arguments are as for `gain`.

    Returns:
        The shape of `x`.

    Example:
        >>> room = dsp.augment.reverb(jax.random.key(0), jnp.eye(1, 8000)[0], 8000, 0.5, drr_db=0.0)
        >>> round(float(room[0] ** 2), 3), round(float((room**2).sum()), 3)
        (0.5, 1.0)
    """
    track, rate = (
        as_track(x, complex_ok=True),
        checks.number("sample_rate", sample_rate, 100, 10**6),
    )
    decays = tuple(rate * seconds for seconds in checks.interval("rt60", rt60, 0.01, 30))
    ratios = checks.interval("drr_db", drr_db, -_MOST_DB, _MOST_DB)
    bank = _checked_bank("impulse_responses", impulse_responses, track)
    check_time_is_last(track)
    rank = track.example_rank(channels)
    taps = math.ceil(decays[1]) + 1 if bank is None else 0
    return augmented(_reverb, key, track, p, rank, bank, decays, ratios, taps=taps)


def _unit_energy(h: Array, runtime: Runtime) -> Array:
    return quotient(h, _norm(h, h.ndim - 1, runtime))


def _room(draws: Draws, decays: Ends, ratios: Ends) -> tuple[Array, Array]:
    return draws.uniform(0, decays, 1), amplitude(draws.uniform(2, ratios))[..., None]


def _reverb(
    x: Track, draws: Draws, bank: Track | None, decays: Ends, ratios: Ends, *, taps: int
) -> Track:
    if bank is None:
        times, (decay, direct) = (
            np.arange(taps, dtype=draws.dtype),
            draws.chosen(_room, decays, ratios),
        )
        envelope = x.xp.exp(-math.log(1000) * times / decay) * (times > 0)
        h = _unit_energy(envelope * draws.noise(1, envelope), x.runtime) + (times == 0) * direct
    else:
        bank = _by_rows(bank)
        h = cast(bank.filled()[draws.chosen(_pick, len(bank.data), number=0)], draws.dtype)
        h = take_run(h, x.xp.abs(h).argmax(-1), bank.size)
    h = _beside_channels(_unit_energy(h, x.runtime), x, 1)
    pair = x.plain(x.filled()), x.plain(h[..., : x.size])
    return x.with_data(
        convolved(*pair, mode="full", methods=BY_FFT, flip=False).data[..., : x.size]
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
        sample_rate: In Hz.
        gain_db: The range of each bell's gain.
        Q: The range of their sharpness.
        fmin: The lowest centre in Hz.
        fmax: The highest, by default 45% of the sample rate. The rest is as for `gain`.

    Returns:
        The shape of `x`.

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
    return augmented(_equalize, key, track, p, track.example_rank(channels), logs, *ranges)


def _bells(draws: Draws, log_edges: Array, gains: Ends, Q: Ends) -> Array:
    bands, logs = len(log_edges) - 1, (log_edges[:-1], log_edges[1:])
    centres = draws.runtime.xp.exp(draws.uniform(0, logs, bands)).clip(None, _HIGHEST_CENTRE)
    bells = peaking(1, centres, draws.uniform(1, gains, bands), draws.uniform(2, Q, bands))
    return bells.analog[..., 0, :]


def _equalize(x: Track, draws: Draws, *ranges: Any) -> Track:
    bells = _beside_channels(draws.chosen(_bells, *ranges), x, 2)
    return filtered(x, realised(Sections(bells), x))


def _beside_channels(values: Array, x: Track, core: int) -> Array:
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


def _by_rows(bank: Track) -> Track:
    """Recordings as `(count, samples)`, with a length for each."""
    return bank.with_data(bank.data.reshape(-1, bank.size)).padded(1)
