"""Conversions to and from decibels."""

import math
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeAlias

import jax.numpy as jnp
import numpy as np

from jaxdsp._boundary import Kind, Signal, Track, as_track, replayable, run
from jaxdsp._boundary.calls import run_on_own_runtime
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, cast, is_complex, namespace, real_dtype
from jaxdsp._core.safe_math import maximum_or_nan, nan_statistic, peak_or_nan
from jaxdsp._ops.elementwise.op import Elementwise
from jaxdsp._ops.logarithm.op import Logarithm

Reference: TypeAlias = ArrayLike | Callable[..., Any]
Axes: TypeAlias = Literal["auto"] | int | Sequence[int] | None

_AMIN, _TOP_DB = 1e-10, 80.0
# Statistics that can leave out padding, which they are given as NaN.
_STATISTICS = {
    getattr(module, name): name.removeprefix("a")
    for module in (np, jnp)
    for name in ("max", "amax", "min", "amin", "mean", "median")
}


@replayable
def power_to_db(
    S: Kind | ArrayLike,
    *,
    ref: Reference = 1.0,
    amin: float = _AMIN,
    top_db: float | None = _TOP_DB,
    axes: Axes = "auto",
) -> Kind:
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

    See Also:
        `amplitude_to_db` takes magnitudes, and `db_to_power` is the inverse.

    Example:
        >>> dsp.power_to_db(jnp.array([100.0, 1.0, 0.0])).round()
        Array([ 20.,   0., -60.], dtype=float32)
    """
    return _to_db(S, ref, amin, top_db, axes, 10)


@replayable
def amplitude_to_db(
    S: Kind | ArrayLike,
    *,
    ref: Reference = 1.0,
    amin: float = 1e-5,
    top_db: float | None = _TOP_DB,
    axes: Axes = "auto",
) -> Kind:
    """Computes `20 * log10(abs(S) / ref)`.

    Args:
        S: Magnitudes or complex values, usually `(..., bins, frames)`.
        ref: The amplitude of 0 dB: a number, an array that broadcasts to `S`, or a statistic of
            each example such as `np.max`.
        amin: The least amplitude, for `S` and `ref` alike.
        top_db: Nothing is lower than this far below an example's peak. None turns it off.
        axes: The axes of one example. "auto" is the last two, less any that a `Padded`'s lengths
            cover. Pass -1 for a plain batch of curves, `(batch, time)`.

    Returns:
        The shape of `S`.

    See Also:
        `power_to_db` takes squared magnitudes, and `db_to_amplitude` is the inverse.

    Example:
        >>> dsp.amplitude_to_db(jnp.array([10.0, -0.1]), ref=np.max).round()
        Array([  0., -40.], dtype=float32)
    """
    return _to_db(S, ref, amin, top_db, axes, 20)


@replayable
def db_to_power(S_db: Kind | ArrayLike, *, ref: ArrayLike = 1.0) -> Kind:
    """Computes `ref * 10 ** (S_db / 10)`.

    Args:
        S_db: Decibels, of any shape.
        ref: The power of 0 dB: a number, or an array that broadcasts to `S_db`.

    Returns:
        The shape of `S_db`.

    See Also:
        `power_to_db` is the inverse.

    Example:
        >>> dsp.db_to_power(jnp.array([0.0, 20.0])).round()
        Array([  1., 100.], dtype=float32)
    """
    track = as_track(S_db, "S_db", rank=0, symbolic_ok=True)
    return run(_from_db, track, _checked_level(ref, track), factor=10)


@replayable
def db_to_amplitude(S_db: Kind | ArrayLike, *, ref: ArrayLike = 1.0) -> Kind:
    """Computes `ref * 10 ** (S_db / 20)`.

    Args:
        S_db: Decibels, of any shape.
        ref: The amplitude of 0 dB: a number, or an array that broadcasts to `S_db`.

    Returns:
        The shape of `S_db`.

    See Also:
        `amplitude_to_db` is the inverse.

    Example:
        >>> dsp.db_to_amplitude(jnp.array([0.0, 20.0])).round()
        Array([ 1., 10.], dtype=float32)
    """
    track = as_track(S_db, "S_db", rank=0, symbolic_ok=True)
    return run(_from_db, track, _checked_level(ref, track), factor=20)


def _checked_level(ref: ArrayLike, S: Track) -> Array:
    level = cast(checks.coefficients("ref", ref), real_dtype(S.dtype))
    checks.fits("ref", level.shape, S.data.shape)
    return level


def _checked_axes(axes: Axes, S: Track) -> tuple[int, ...]:
    rank, clips = S.data.ndim, S.clip_rank
    if axes is None or isinstance(axes, str):
        checks.choice("axes", axes, ("auto", None))
        return tuple(range(clips if axes is None else max(clips, rank - 2), rank))
    listed = axes if isinstance(axes, Sequence) else [axes]
    checked = {checks.integer("axes", axis, -rank, rank - 1) % rank for axis in listed}
    if min(checked, default=rank) < clips:
        raise ValueError(f"axes must not run across the clips of a Padded, got {axes}")
    return tuple(sorted(checked))


@checks.cached
def checked_floors(
    dtype: np.dtype, top_db: float | None = _TOP_DB, amin: float = _AMIN, factor: int = 10
) -> np.ndarray:
    """The least value and, with a `top_db`, the least share of the peak."""
    least = max(checks.positive("amin", amin), float(np.finfo(dtype).tiny))
    share = [] if top_db is None else [10 ** (-checks.number("top_db", top_db, 0) / factor)]
    return np.array([least, *share], real_dtype(dtype))


def _to_db(
    S: Signal, ref: Reference, amin: float, top_db: float | None, axes: Axes, factor: int
) -> Any:
    track = as_track(S, "S", rank=0, complex_ok=True, symbolic_ok=True)
    floors, over = checked_floors(track.dtype, top_db, amin, factor), _checked_axes(axes, track)
    if not callable(ref):
        level = None if type(ref) is float and ref == 1 else _checked_level(ref, track)
        rank, is_power = track.data.ndim, factor == 10 and not is_complex(track)
        if is_power and level is None and floors[0] <= 1 and over == (rank - 2, rank - 1):
            return run(_decibels_of_bands, track, floors)
        return run(decibels, track, floors, level, axes=over, factor=factor)
    if ref in _STATISTICS:
        return run(decibels, track, floors, statistic=ref, axes=over, factor=factor)
    if track.is_padded:
        raise ValueError(f"ref for a Padded must be a value, max, min, mean or median; got {ref!r}")
    # Any other function may need a JAX array.
    return run_on_own_runtime(decibels, track, floors, statistic=ref, axes=over, factor=factor)


def _floor_of(S: Track, floors: Array, axes: tuple[int, ...]) -> Array:
    """What `checked_floors` raises non-negative values to; it broadcasts to them."""
    if len(floors) == 1:
        return floors[0]
    return maximum_or_nan(peak_or_nan(S.fill_padding(), axes) * floors[1], floors[0])


def decibels(
    S: Track,
    floors: Array,
    level: Array | None = None,
    *,
    statistic: Callable[..., Array] | None = None,
    axes: tuple[int, ...] | None = None,
    factor: int = 10,
) -> Track:
    """`factor * log10(S / level)`. The level is 1 unless it, or its `statistic`, is given."""
    xp, values, axes = S.xp, S.fill_padding(), _checked_axes("auto", S) if axes is None else axes
    S = S.with_data(xp.abs(values) if factor == 20 or S.dtype.kind == "c" else values, zeroed=True)
    if 0 in values.shape:
        return S
    if statistic in _STATISTICS:
        level = _statistic_of_valid_steps(_STATISTICS[statistic], S, axes)
    elif statistic is not None:
        level = statistic(S.data, axis=axes, keepdims=True)
    reference = maximum_or_nan(floors[0], 1 if level is None else namespace(level).abs(level))
    floor = _floor_of(S, floors, axes)
    return S.with_data(_decibels(S.data, floor, reference, runtime=S.runtime, factor=factor))


def power_in_decibels(floors: Array) -> Logarithm:
    """`10 log10` of bands, above `checked_floors`."""
    return Logarithm(floors, 10 / math.log(10))


def _decibels_of_bands(S: Track, floors: Array) -> Track:
    """The usual case of `decibels`, for which there is a kernel."""
    return power_in_decibels(floors)(S.with_data(S.fill_padding(), zeroed=True))


@Elementwise
def _decibels(S: Array, floor: Array, reference: Array, *, factor: int) -> Array:
    xp = namespace(S)
    return factor / math.log(10) * (xp.log(maximum_or_nan(S, floor)) - xp.log(reference))


def clamped_log(S: Track, least: float) -> Track:
    """The natural logarithm of `(..., bands, frames)`, or of `least` for anything less."""
    return Logarithm(S.xp.asarray([least], S.dtype))(S)


def offset_log(S: Track, offset: float) -> Track:
    """The natural logarithm, after `offset` is added."""
    return S.with_data(_offset_log(S.data, offset, runtime=S.runtime))


@Elementwise
def _offset_log(S: Array, offset: float) -> Array:
    return namespace(S).log(S + offset)


def _statistic_of_valid_steps(statistic: str, S: Track, axes: tuple[int, ...]) -> Array:
    # An empty clip keeps one step, because a statistic of nothing would have a NaN gradient.
    values = S.with_data(S.data, S.xp.maximum(S.lengths, 1)).fill_padding(np.nan)
    return nan_statistic(statistic, values, axes)


def _from_db(S_db: Track, level: Array, *, factor: int) -> Track:
    return S_db.with_data(
        _undo_decibels(S_db.fill_padding(), level, runtime=S_db.runtime, factor=factor)
    )


@Elementwise
def _undo_decibels(S_db: Array, level: Array, *, factor: int) -> Array:
    return level * 10 ** (S_db / factor)
