"""The z-transform along a spiral (Rabiner, Schafer and Rader, 1969)."""

import cmath
import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from jaxdsp._boundary import Signal, Track, answers_in_kind, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, cast, complex_dtype, is_traced
from jaxdsp._core.lazy import scipy
from jaxdsp._core.slicing import resize_time, split_time
from jaxdsp._framing.blocks import block_size, slice_time, sum_blocks
from jaxdsp._ops.fft.op import dft
from jaxdsp._signal.arguments import DOUBLE, TimeLast, with_time_last

_LONGEST = 2**26
_SHORTEST_PIECE = 2**15


class _Spiral(NamedTuple):
    """The `m` points a w^-k. With no `log_w` they are the DFT's, whose chirp can be exact."""

    m: int
    log_w: complex | None
    log_a: complex

    @property
    def step(self) -> complex:
        return -2j * np.pi / self.m if self.log_w is None else self.log_w

    def log_points(self) -> np.ndarray:
        return self.log_a - np.arange(self.m) * self.step


class _Plan(NamedTuple):
    """The tables for `piece` samples, and for a longer signal the delay of each piece."""

    tables: list[Array]
    delays: Array | None
    piece: int


@answers_in_kind
def czt(
    x: Signal,
    m: int | None = None,
    w: complex | None = None,
    a: complex = 1 + 0j,
    *,
    axis: int = -1,
) -> Array:
    """The z-transform at the `m` points `a * w ** -k`; by default, the DFT.

    Args:
        x: The signal, real or complex.
        m: The number of points; by default the length of `x`. A `Padded` needs it, and gives an
            array.
        w: The concrete ratio between points; by default `exp(-2j * pi / m)`.
        a: The concrete first point.
        axis: The axis of time. For a `Padded` it must be the last.

    Returns:
        Complex, with `m` values along `axis`.

    See Also:
        `zoom_fft` chooses the points by frequency.

    References:
        L. Rabiner, R. Schafer and C. Rader, "The chirp z-transform algorithm", 1969.

    Example:
        >>> abs(dsp.signal.czt(jnp.ones(3), 1, a=0.5)).round(4)
        Array([7.], dtype=float32)
    """
    signal, count = _checked_signal(x, m, axis)
    return _transform(signal, _recent_plan, _checked_spiral(count, w, a))


@answers_in_kind
def zoom_fft(
    x: Signal,
    fn: ArrayLike,
    m: int | None = None,
    *,
    fs: float = 2,
    endpoint: bool = False,
    axis: int = -1,
) -> Array:
    """The DFT at `m` frequencies from `fn[0]`, or from 0, to `fn[-1]`.

    Args:
        x: The signal, real or complex.
        fn: The concrete ends of the band, or its upper end alone.
        m: The number of points; by default the length of `x`. A `Padded` needs it, and gives an
            array.
        fs: The sample rate, in the unit of `fn`.
        endpoint: Whether the last frequency is the upper end itself.
        axis: The axis of time. For a `Padded` it must be the last.

    Returns:
        Complex, with `m` values along `axis`.

    See Also:
        `czt` leaves the unit circle.

    References:
        L. Rabiner, R. Schafer and C. Rader, "The chirp z-transform algorithm", 1969.

    Example:
        >>> tone = jnp.exp(0.25j * jnp.pi * jnp.arange(64))
        >>> int(abs(dsp.signal.zoom_fft(tone, [0.2, 0.3], 10)).argmax())
        5
    """
    signal, count = _checked_signal(x, m, axis)
    return _transform(signal, _recent_plan, _checked_band(count, fn, fs, endpoint))


class CZT:
    """`czt` for signals of one length, as an object that keeps its tables.

    Args:
        n: The length of the signals, or the padded length of a `Padded`.
        m: The number of points; by default `n`.
        w: The concrete ratio between points; by default `exp(-2j * pi / m)`.
        a: The concrete first point.

    Example:
        >>> abs(dsp.signal.CZT(3, 1, a=0.5)(jnp.ones(3))).round(4)
        Array([7.], dtype=float32)
    """

    def __init__(
        self, n: int, m: int | None = None, w: complex | None = None, a: complex = 1 + 0j
    ) -> None:
        self.n = checks.integer("n", n, 1, _LONGEST)
        self.m = self.n if m is None else checks.integer("m", m, 1, _LONGEST)
        self._spiral = _checked_spiral(self.m, w, a)
        self.w, self.a = cmath.exp(self._spiral.step) if w is None else w, a
        self._plans: dict[np.dtype, _Plan] = {}

    @answers_in_kind
    def __call__(self, x: Signal, *, axis: int = -1) -> Array:
        """The transform of `x`, with `m` values in place of the `n` along `axis`."""
        signal = with_time_last(x, axis, DOUBLE)
        if signal.track.size != self.n:
            raise ValueError(f"x must have {self.n} samples along axis, got {signal.track.size}")
        return _transform(signal, self._kept_plan, self._spiral)

    def points(self) -> np.ndarray:
        """The values of z at which the transform is taken.

        Returns:
            Shape `(m,)`.

        Example:
            >>> dsp.signal.CZT(3, w=0.5).points().real.round(9)
            array([1., 2., 4.])
        """
        return scipy.signal.czt_points(self.m, self.w, self.a)

    def _kept_plan(self, spiral: _Spiral, size: int, dtype: np.dtype) -> _Plan:
        if dtype not in self._plans:
            self._plans[dtype] = _plan(spiral, size, dtype)
        return self._plans[dtype]


class ZoomFFT(CZT):
    """`zoom_fft` for signals of one length, as an object that keeps its tables.

    Args:
        n: The length of the signals, or the padded length of a `Padded`.
        fn: The concrete ends of the band, or its upper end alone.
        m: The number of points; by default `n`.
        fs: The sample rate, in the unit of `fn`.
        endpoint: Whether the last frequency is the upper end itself.

    Example:
        >>> tone = jnp.exp(0.25j * jnp.pi * jnp.arange(64))
        >>> int(abs(dsp.signal.ZoomFFT(64, [0.2, 0.3], 10)(tone)).argmax())
        5
    """

    def __init__(
        self, n: int, fn: ArrayLike, m: int | None = None, *, fs: float = 2, endpoint: bool = False
    ) -> None:
        super().__init__(n, m)
        self._spiral = _checked_band(self.m, fn, fs, endpoint)
        self.w, self.a = cmath.exp(self._spiral.step), cmath.exp(self._spiral.log_a)
        (self.f1, self.f2), self.fs = np.r_[0, np.asarray(fn).ravel()][-2:], fs


def _checked_spiral(count: int, w: complex | None, a: complex) -> _Spiral:
    return _Spiral(count, None if w is None else _logarithm("w", w), _logarithm("a", a))


def _checked_band(count: int, fn: ArrayLike, fs: float, endpoint: bool) -> _Spiral:
    if is_traced(ends := checks.coefficients("fn", fn)) or ends.size not in (1, 2):
        raise ValueError(f"fn must be one or two concrete frequencies, got {fn!r:.80}")
    low, high = 2j * np.pi / checks.positive("fs", fs) * np.r_[0, ends.ravel()][-2:]
    return _Spiral(count, (low - high) / max(count - checks.flag("endpoint", endpoint), 1), low)


def _checked_signal(x: Signal, m: int | None, axis: int) -> tuple[TimeLast, int]:
    signal = with_time_last(x, axis, DOUBLE)
    if signal.track.is_padded and m is None:
        raise ValueError("m must be given for a Padded, got None")
    size = checks.integer("the length of x", signal.track.size, 1, _LONGEST)
    return signal, size if m is None else checks.integer("m", m, 1, _LONGEST)


def _logarithm(name: str, value: Any) -> complex:
    number = checks.coefficients(name, value, complex_ok=True)
    if is_traced(number) or number.ndim or number == 0:
        raise ValueError(f"{name} must be one concrete number other than 0, got {value!r:.80}")
    return complex(np.log(complex(number)))


def _transform(signal: TimeLast, plan: Callable[..., _Plan], spiral: _Spiral) -> Array:
    x = signal.track
    tables, delays, piece = plan(spiral, x.size, complex_dtype(x.dtype))
    if delays is None:
        return signal.move_back(run(_bluestein, x, *tables))
    return signal.move_back(run(_by_pieces, x, delays, *tables, size=piece))


@np.errstate(all="ignore")
def _plan(spiral: _Spiral, size: int, dtype: np.dtype) -> _Plan:
    if size <= 4 * (piece := max(_SHORTEST_PIECE, 8 * spiral.m)):
        return _Plan(_tables(size, *spiral, dtype), None, size)
    # A piece's transform is that of its samples alone, times the powers of z for its delay.
    delays = np.exp(-np.arange(0, size, piece) * spiral.log_points()[:, None])
    return _Plan(_tables(piece, *spiral, dtype), cast(delays, dtype), piece)


_recent_plan = functools.lru_cache(maxsize=2)(_plan)


def _tables(
    size: int, count: int, log_w: complex | None, log_a: complex, dtype: np.dtype
) -> list[Array]:
    """What the signal, its spectrum and the result are multiplied by."""
    k = np.arange(max(size, count))
    exponents = -1j * np.pi / count * (k**2 % (2 * count)) if log_w is None else log_w / 2 * k**2
    chirp = np.exp(exponents)
    gaps = np.zeros(scipy.fft.next_fast_len(size + count - 1), complex)
    gaps[:count], gaps[len(gaps) - size + 1 :] = 1 / chirp[:count], 1 / chirp[size - 1 : 0 : -1]
    before = chirp[:size] * np.exp(-log_a * k[:size]) if log_a else chirp[:size]
    return [
        cast(table, dtype)
        for table in (resize_time(before, len(gaps)), scipy.fft.fft(gaps), chirp[:count])
    ]


def _by_pieces(x: Track, delays: Array, *tables: Array, size: int) -> Array:
    # The last piece is taken apart, since completing it would copy the whole signal.
    data, whole = x.fill_padding(), delays.shape[-1] - 1
    pieces = split_time(data[..., : whole * size], size).swapaxes(-1, -2)
    last = _bluestein(x.unpadded_like(data[..., whole * size :]), *tables) * delays[:, -1]

    def block(first: Any, count: int) -> Array:
        spectra = _bluestein(
            x.unpadded_like(slice_time(pieces, first, count).swapaxes(-1, -2)), *tables
        )
        return (spectra * slice_time(delays, first, count).T).sum(-2)

    together = block_size(x.runtime, (*data.shape[:-1], whole), 4 * size)
    return sum_blocks(x.runtime, block, whole, together) + last


def _bluestein(x: Track, before: Array, gaps: Array, after: Array) -> Array:
    n = len(gaps)
    spectrum = dft(resize_time(x.fill_padding(), n) * before, "fft", n, 1, x.runtime)
    spectrum *= gaps
    return dft(spectrum, "ifft", n, 1 / n, x.runtime)[..., : len(after)] * after
