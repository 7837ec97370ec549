"""How far given peaks stand out, and how wide they are."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from jaxdsp._boundary import Padded, Signal, Track, answers_in_kind, as_operand, run
from jaxdsp._core import checks
from jaxdsp._core.checks import MAX_SAMPLES
from jaxdsp._core.dtypes import Array, as_array, cast, namespace
from jaxdsp._core.safe_math import maximum_or_nan
from jaxdsp._core.slicing import take_within
from jaxdsp._ops.elementwise.op import Elementwise
from jaxdsp._ops.peaks.op import bases, crossings
from jaxdsp._runtime import plain
from jaxdsp._signal.arguments import DOUBLE, unwrap_signal, with_time_last


@answers_in_kind
def peak_prominences(x: Signal, peaks: Signal, wlen: float | None = None) -> tuple[Any, Any, Any]:
    """How far each peak stands above the higher of its two bases.

    Args:
        x: Shape `(samples,)`, or `(..., samples)` if `peaks` has those leading axes too.
        peaks: Positions, as an array or as the `Padded` that `find_peaks` gives. Results are alike.
        wlen: The width of the window that is searched; by default all of `x`.

    Returns:
        The prominences, and the positions of the left and of the right bases.

    See Also:
        `find_peaks` finds the peaks, and `peak_widths` uses these results.

    Example:
        >>> dsp.signal.peak_prominences(jnp.array([0.0, 3, 1, 2, 0]), [1, 3])[0]
        Array([3., 1.], dtype=float32)
    """
    track = checked_signal(x)
    found = run(
        _prominences, track, _checked_positions("peaks", peaks, track), reach=checked_reach(wlen)
    )
    warn_of_zeros("prominence", found[0])
    return found


@answers_in_kind
def peak_widths(
    x: Signal,
    peaks: Signal,
    rel_height: float = 0.5,
    prominence_data: tuple[Any, Any, Any] | None = None,
    wlen: float | None = None,
) -> tuple[Any, Any, Any, Any]:
    """The width of each peak, part of the way down.

    Args:
        x: Shape `(samples,)`, or `(..., samples)` if `peaks` has those leading axes too.
        peaks: Positions, as an array or as the `Padded` that `find_peaks` gives. Results are alike.
        rel_height: The share of the prominence below the peak at which it is measured.
        prominence_data: What `peak_prominences` gave; by default it is computed.
        wlen: The width of the window that is searched; by default all of `x`.

    Returns:
        The widths in samples, the levels at which they were measured, and the left and the right
        ends.

    See Also:
        `find_peaks` can choose peaks by their widths.

    Example:
        >>> dsp.signal.peak_widths(jnp.array([0.0, 1, 2, 1, 0]), [2])[0]
        Array([2.], dtype=float32)
    """
    track = checked_signal(x)
    at = _checked_positions("peaks", peaks, track)
    share = checks.number("rel_height", rel_height, 0)
    known = None if prominence_data is None else _checked_prominences(prominence_data, track, at)
    found = run(_widths, track, at, known, share, reach=checked_reach(wlen))
    warn_of_zeros("width", found[0])
    return found


def checked_signal(x: Signal) -> Track:
    """The signal in double precision, where there is that."""
    return with_time_last(x, -1, DOUBLE, complex_ok=False).track


def checked_reach(wlen: float | None) -> int:
    """How far from a peak its bases may lie."""
    if wlen is not None and checks.number("wlen", wlen) <= 1:
        raise ValueError(f"wlen must be above 1, got {wlen}")
    return MAX_SAMPLES if wlen is None else min(math.ceil(wlen) // 2, MAX_SAMPLES)


def warn_of_zeros(name: str, values: Any) -> None:
    """Warns, where it costs no wait, of positions that are no peaks."""
    if not isinstance(values, Padded) and plain.is_local(values) and not np.asarray(values).all():
        checks.warn(
            f"a {name} is 0, so not all of peaks stand above their surroundings", RuntimeWarning
        )


def _checked_positions(name: str, value: Any, x: Track) -> Track:
    data = as_array(name, unwrap_signal(value))
    lengths = value.lengths if isinstance(value, Padded) else None
    if data.shape[:-1] != x.data.shape[:-1] or not data.ndim:
        raise ValueError(
            f"{name} must have one axis after the leading ones of x, {x.data.shape[:-1]}; "
            f"got shape {data.shape}"
        )
    if data.dtype.kind not in "iu" and data.size:
        raise TypeError(f"{name} must be integers, got dtype {data.dtype}")
    if lengths is None and plain.is_local(data) and data.size:
        for extreme in (np.min(values := np.asarray(data)), values.max()):
            checks.integer(f"each of {name}", extreme, 0, x.size - 1)
    return Track(plain.cast_argument(data, np.dtype(np.int32)), lengths, x.runtime)


def _checked_prominences(given: Any, x: Track, peaks: Track) -> tuple[Array, Array, Array]:
    if not isinstance(given, tuple | list) or len(given) != 3:
        raise ValueError(
            f"prominence_data must be the three results of peak_prominences, got {given!r:.80}"
        )
    sizes = as_operand("prominence_data", given[0], x)
    left, right = (_checked_positions("the bases in prominence_data", v, x).data for v in given[1:])
    if any(v.shape != peaks.data.shape for v in (sizes, left, right)):
        raise ValueError(
            f"prominence_data must be shaped like peaks, {peaks.data.shape}; "
            f"got {[v.shape for v in (sizes, left, right)]}"
        )
    at_hand = not peaks.is_padded and all(map(plain.is_local, ends := (left, peaks.data, right)))
    if at_hand and (np.diff([*map(np.asarray, ends)], axis=0) < 0).any():
        raise ValueError("prominence_data must have a base on either side of each peak")
    return sizes, left, right


def heights(x: Track, positions: Array) -> Array:
    """The samples at positions within `x`."""
    return take_within(x.fill_padding(), positions)


def as_indices(positions: Array, x: Track) -> Array:
    """Positions as results: int64 beside float64."""
    return cast(positions, np.dtype(np.int64 if x.dtype == np.float64 else np.int32))


def prominences(x: Track, peaks: Track, reach: int) -> tuple[Array, Array, Array]:
    """The prominences and the bases."""
    left, right = bases(x, peaks, reach)
    return heights(x, peaks.data) - maximum_or_nan(heights(x, left), heights(x, right)), left, right


def widths(x: Track, peaks: Track, known: Sequence[Array], share: float) -> tuple[Array, ...]:
    """The widths, their levels and their ends, from the prominences and the bases."""
    # `copysign` keeps a compiler from fusing the product with the difference. A level often falls
    # on a quantised sample, and its last bit then decides where the peak ends.
    levels = heights(x, peaks.data) - x.xp.copysign(known[0] * share, known[0])
    left, right = crossings(x, peaks, levels, *known[1:])

    def inwards(end: Array, step: int) -> Array:
        return _crossing_fraction(
            levels, heights(x, end), heights(x, end + step), runtime=x.runtime
        )

    early, late = inwards(left, 1), inwards(right, -1)
    # The whole parts are subtracted first, since float32 holds no fraction of a late position.
    sizes = (right - left).astype(x.dtype) - late - early
    return sizes, levels, left.astype(x.dtype) + early, right.astype(x.dtype) - late


@Elementwise
def _crossing_fraction(level: Array, outer: Array, inner: Array) -> Array:
    xp, below = namespace(level), (outer < level) & (inner != outer)
    return xp.where(below, (level - outer) / xp.where(below, inner - outer, 1), 0)


def _prominences(x: Track, peaks: Track, *, reach: int) -> tuple[Track, ...]:
    sizes, *ends = prominences(x, peaks, reach)
    return tuple(map(peaks.with_data, (sizes, *(as_indices(end, x) for end in ends))))


def _widths(
    x: Track, peaks: Track, known: Sequence[Array] | None, share: float, *, reach: int
) -> tuple[Track, ...]:
    return tuple(
        map(peaks.with_data, widths(x, peaks, known or prominences(x, peaks, reach), share))
    )
