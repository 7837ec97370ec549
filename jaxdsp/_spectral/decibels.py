"""Conversions to and from decibels."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, cast, coefficients, real_dtype
from jaxdsp._core.runtime import xp
from jaxdsp._core.track import Signal, Track

Reference = float | Array | Callable[..., Array]
Axes = str | int | Sequence[int] | None

# Statistics that can leave out padding, which they are given as NaN.
_SKIPPING_NAN = {
    getattr(module, name): getattr(jnp, "nan" + name.removeprefix("a"))
    for module in (np, jnp)
    for name in ("max", "amax", "min", "amin", "mean", "median")
}


def power_to_db(
    S: Signal,
    *,
    ref: Reference = 1.0,
    amin: float = 1e-10,
    top_db: float | None = 80.0,
    axes: Axes = "auto",
) -> Signal:
    """Computes `10 * log10(S / ref)`, with librosa's floors applied to each example on its own.

    Args:
        S: Power, usually `(..., bins, frames)`. The magnitude of complex values is taken.
        ref: The power of 0 dB: a number, an array that broadcasts to `S`, or a statistic of each
            example such as `np.max`, `np.mean` or `np.median`. For a plain array it may be any JAX
            function that takes `axis` and `keepdims`.
        amin: The least power, for `S` and `ref` alike.
        top_db: Nothing is lower than this far below an example's peak. None turns it off.
        axes: The axes of one example. "auto" is the last two, less any that a `Padded`'s lengths
            cover. Pass -1 for a plain batch of curves, `(batch, time)`.

    Returns:
        The shape of `S`.

    Example:
        >>> dsp.power_to_db(jnp.array([100.0, 1.0, 0.0])).round()
        Array([ 20.,   0., -60.], dtype=float32)
    """
    return _checked_to_db(S, ref, amin, top_db, axes, 10)


def amplitude_to_db(
    S: Signal,
    *,
    ref: Reference = 1.0,
    amin: float = 1e-5,
    top_db: float | None = 80.0,
    axes: Axes = "auto",
) -> Signal:
    """Computes `20 * log10(abs(S) / ref)`. Arguments and shapes are as for `power_to_db`.

    Example:
        >>> dsp.amplitude_to_db(jnp.array([10.0, -0.1]), ref=np.max).round()
        Array([  0., -40.], dtype=float32)
    """
    return _checked_to_db(S, ref, amin, top_db, axes, 20)


def db_to_power(S_db: Signal, *, ref: float | Array = 1.0) -> Signal:
    """Computes `ref * 10 ** (S_db / 10)`, in the shape of `S_db`.

    Example:
        >>> dsp.db_to_power(jnp.array([0.0, 20.0])).round()
        Array([  1., 100.], dtype=float32)
    """
    track = Track.of(S_db, "S_db", rank=0)
    return _from_db(track, _checked_level(ref, track), 10)


def db_to_amplitude(S_db: Signal, *, ref: float | Array = 1.0) -> Signal:
    """Computes `ref * 10 ** (S_db / 20)`, in the shape of `S_db`.

    Example:
        >>> dsp.db_to_amplitude(jnp.array([0.0, 20.0])).round()
        Array([ 1., 10.], dtype=float32)
    """
    track = Track.of(S_db, "S_db", rank=0)
    return _from_db(track, _checked_level(ref, track), 20)


def _checked_level(ref: Any, S: Track) -> Array:
    level = cast(coefficients("ref", ref), real_dtype(S.dtype))
    if level.ndim and checks.broadcast(ref=level.shape, S=S.data.shape) != S.data.shape:
        raise ValueError(f"ref must broadcast to shape {S.data.shape}, got {level.shape}")
    return level


def _checked_axes(axes: Axes, S: Track) -> tuple[int, ...]:
    rank, clips = S.data.ndim, 0 if S.stated is None else S.stated.ndim
    if axes is None or isinstance(axes, str):
        checks.choice("axes", axes, ("auto", None))
        return tuple(range(clips if axes is None else max(clips, rank - 2), rank))
    listed = axes if isinstance(axes, Sequence) else [axes]
    checked = {checks.integer("axes", axis, -rank, rank - 1) % rank for axis in listed}
    if min(checked, default=rank) < clips:
        raise ValueError(f"axes must not run across the clips of a Padded, got {axes}")
    return tuple(sorted(checked))


def _checked_to_db(
    S: Signal, ref: Reference, amin: float, top_db: float | None, axes: Axes, factor: int
) -> Signal:
    track = Track.of(S, "S", rank=0, complex_ok=True)
    if callable(ref) and track.stated is not None and ref not in _SKIPPING_NAN:
        raise ValueError(f"ref for a Padded must be a value, max, min, mean or median; got {ref!r}")
    return to_db(
        track,
        None if callable(ref) else _checked_level(ref, track),
        statistic=ref if callable(ref) else None,
        amin=checks.positive("amin", amin),
        top_db=None if top_db is None else checks.number("top_db", top_db, 0),
        axes=_checked_axes(axes, track),
        factor=factor,
    )


def floored(S: Track, least: float, ratio: float, axes: tuple[int, ...]) -> Array:
    """Raises non-negative values to `least`, and to `ratio` times their example's peak.

    Doing this before the logarithm leaves one elementwise pass. The padding must be zero.
    """
    floor = max(least, float(np.finfo(S.dtype).tiny))
    if not ratio:
        return xp.maximum(S.data, floor)
    peak = xp.max(S.data, axes, keepdims=True, initial=0)
    return xp.maximum(S.data, xp.maximum(peak * ratio, floor))


@functools.partial(jax.jit, static_argnames=("statistic", "amin", "top_db", "axes", "factor"))
def to_db(
    S: Track,
    level: Array | None,
    *,
    statistic: Callable[..., Array] | None,
    amin: float,
    top_db: float | None,
    axes: tuple[int, ...],
    factor: int,
) -> Signal:
    """`factor * log10(S / level)` for checked arguments."""
    values = S.filled()
    S = S.with_data(jnp.abs(values) if factor == 20 or values.dtype.kind == "c" else values)
    if not S.data.size:
        return S.signal()
    if statistic in _SKIPPING_NAN:
        level = _SKIPPING_NAN[statistic](_nan_padded(S), axis=axes, keepdims=True)
    elif statistic is not None:
        level = statistic(S.data, axis=axes, keepdims=True)
    values = floored(S, amin, 0 if top_db is None else 10 ** (-top_db / factor), axes)
    reference = floored(Track(jnp.abs(level), None), amin, 0, ())  # type: ignore[arg-type]
    return S.with_data(factor / math.log(10) * (jnp.log(values) - jnp.log(reference))).zeroed()


def _nan_padded(S: Track) -> Array:
    if S.stated is None:
        return S.data
    # An empty clip keeps one step, because a statistic of nothing would have a NaN gradient.
    return S.with_data(S.data, jnp.maximum(S.lengths, 1)).filled(np.nan)


@functools.partial(jax.jit, static_argnums=2)
def _from_db(S_db: Track, level: Array, factor: int) -> Signal:
    return S_db.with_data(level * 10 ** (S_db.filled() / factor)).zeroed()
