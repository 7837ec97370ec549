"""Random gain, noise, rooms and equalisers."""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._augmenting.draws import Draws, Range, amplitude, augmentation
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, cast
from jaxdsp._core.guarded import quotient, raised
from jaxdsp._core.padded import with_rank
from jaxdsp._core.randomness import noise_like
from jaxdsp._core.track import Signal, Track, take_run
from jaxdsp._filters.convolution import fftconvolve
from jaxdsp._filters.cookbook import peaking
from jaxdsp._filters.sections import Sections
from jaxdsp._filters.sosfilt import sosfilt

_MOST_DB = 300


def gain(
    key: jax.Array,
    x: Signal,
    gain_db: Range = (-6.0, 6.0),
    *,
    p: float = 1.0,
    channels: bool = False,
) -> Signal:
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
    track, ends = Track.of(x), checks.interval("gain_db", gain_db, -_MOST_DB, _MOST_DB)
    return _gain(key, track, p, track.example_rank(channels), ends=ends)


@augmentation
def _gain(draws: Draws, x: Track, *, ends: tuple[float, float]) -> Signal:
    return x.with_data(x.filled() * amplitude(draws.uniform(0, ends), x.data.ndim)).signal()


def add_noise(
    key: jax.Array,
    x: Signal,
    snr_db: Range = (5.0, 20.0),
    *,
    noise: Signal | None = None,
    p: float = 1.0,
    channels: bool = False,
) -> Signal:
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
    track, ends = Track.of(x), checks.interval("snr_db", snr_db, -_MOST_DB, _MOST_DB)
    return _add_noise(key, track, p, track.example_rank(channels), _bank("noise", noise), ends=ends)


@augmentation
def _add_noise(draws: Draws, x: Track, bank: Track | None, *, ends: tuple[float, float]) -> Signal:
    if bank is None:
        noise = noise_like(draws.stream(1), x.data)
    else:
        picked = draws.below(1, len(bank.data))
        lengths = jnp.maximum(bank.lengths[picked], 1)
        which, start, period = (
            with_rank(v, x.data.ndim) for v in (picked, draws.below(2, lengths), lengths)
        )
        noise = cast(bank.filled()[which, (start + jnp.arange(x.size)) % period], x.dtype)
    signal, noise = x.filled(), x.with_data(jnp.broadcast_to(noise, x.data.shape)).filled()
    axes = tuple(range(len(draws.shape), signal.ndim))
    ratio = quotient(*(raised((v * v).sum(axes, keepdims=True), 0.5) for v in (signal, noise)))
    factor = ratio * amplitude(-draws.uniform(0, ends), signal.ndim)
    return x.with_data(signal + factor * noise).zeroed()


def reverb(
    key: jax.Array,
    x: Signal,
    sample_rate: float,
    rt60: Range = (0.2, 0.8),
    *,
    drr_db: Range = (0.0, 10.0),
    impulse_responses: Signal | None = None,
    p: float = 1.0,
    channels: bool = False,
) -> Signal:
    """Puts each example in a room. It keeps its length and its timing; the tail is cut off.

    The room's response has unit energy. It is an impulse followed by decaying noise.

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
    track, rate = Track.of(x), checks.number("sample_rate", sample_rate, 100, 10**6)
    decays = tuple(rate * seconds for seconds in checks.interval("rt60", rt60, 0.01, 30))
    ratios = checks.interval("drr_db", drr_db, -_MOST_DB, _MOST_DB)
    bank = _bank("impulse_responses", impulse_responses)
    return _reverb(key, track, p, track.example_rank(channels), bank, decays=decays, ratios=ratios)


def _unit_energy(h: Array) -> Array:
    return quotient(h, raised((h * h).sum(-1, keepdims=True), 0.5))


@augmentation
def _reverb(
    draws: Draws,
    x: Track,
    bank: Track | None,
    *,
    decays: tuple[float, float],
    ratios: tuple[float, float],
) -> Signal:
    if bank is None:
        times = np.arange(math.ceil(decays[1]) + 1, dtype=x.dtype)
        envelope = jnp.exp(-math.log(1000) * times / draws.uniform(0, decays, 1)) * (times > 0)
        tail = _unit_energy(envelope * noise_like(draws.stream(1), envelope))
        h = tail + (times == 0) * amplitude(draws.uniform(2, ratios), tail.ndim)
    else:
        h = cast(bank.filled(), x.dtype)[draws.below(0, len(bank.data))]
        h = take_run(h, abs(h).argmax(-1), bank.size)
    h = _beside_channels(_unit_energy(h), x, 1)
    return x.with_data(fftconvolve(x.filled(), h[..., : x.size])[..., : x.size]).zeroed()


def equalize(
    key: jax.Array,
    x: Signal,
    sample_rate: float,
    gain_db: Range = (-6.0, 6.0),
    *,
    bands: int = 5,
    Q: Range = (0.7, 2.0),
    fmin: float = 60.0,
    fmax: float | None = None,
    p: float = 1.0,
    channels: bool = False,
) -> Signal:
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
    track, rate = Track.of(x), checks.positive("sample_rate", sample_rate)
    fmax = 0.45 * rate if fmax is None else checks.number("fmax", fmax, 0, rate / 2)
    fmin = checks.number("fmin", checks.positive("fmin", fmin), 0, fmax)
    return _equalize(
        key,
        track,
        p,
        track.example_rank(channels),
        edges=tuple(np.geomspace(fmin, fmax, checks.integer("bands", bands, 1, 64) + 1) / rate),
        gains=checks.interval("gain_db", gain_db, -100, 100),
        Q=checks.interval("Q", Q, 0.01, 1000),
    )


@augmentation
def _equalize(
    draws: Draws,
    x: Track,
    *,
    edges: tuple[float, ...],
    gains: tuple[float, float],
    Q: tuple[float, float],
) -> Signal:
    logs, bands = np.log(edges).astype(x.dtype), len(edges) - 1
    centres = jnp.exp(draws.uniform(0, (logs[:-1], logs[1:]), bands))
    bells = peaking(1, centres, draws.uniform(1, gains, bands), draws.uniform(2, Q, bands))
    return sosfilt(Sections(_beside_channels(bells.analog[..., 0, :], x, 2)), x.signal())


def _beside_channels(values: Array, x: Track, core: int) -> Array:
    """Lines up `(*examples, *core)` with the leading axes of `x`."""
    return jnp.expand_dims(values, range(values.ndim - core, x.data.ndim - 1))


def _bank(name: str, recordings: Any) -> Track | None:
    """Recordings as `(count, samples)`, with a length for each."""
    if recordings is None:
        return None
    bank = Track.of(recordings, name)
    if bank.data.ndim > 2 or not bank.data.size:
        raise ValueError(
            f"{name} must have shape (samples,) or (count, samples), got {bank.data.shape}"
        )
    return bank._replace(data=bank.data.reshape(-1, bank.size)).padded(1)
