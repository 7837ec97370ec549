"""The z-transform along a spiral (Rabiner, Schafer and Rader, 1969)."""

import functools
from typing import Any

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
    return _chirp_transform(
        signal, count, None if w is None else _logarithm("w", w), _logarithm("a", a)
    )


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
    if is_traced(ends := checks.coefficients("fn", fn)) or ends.size not in (1, 2):
        raise ValueError(f"fn must be one or two concrete frequencies, got {fn!r:.80}")
    low, high = 2j * np.pi / checks.positive("fs", fs) * np.r_[0, ends.ravel()][-2:]
    steps = max(count - checks.flag("endpoint", endpoint), 1)
    return _chirp_transform(signal, count, (low - high) / steps, low)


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


def _chirp_transform(signal: TimeLast, count: int, log_w: complex | None, log_a: complex) -> Array:
    dtype, size = complex_dtype(signal.track.dtype), max(_SHORTEST_PIECE, 8 * count)
    if signal.track.size <= 4 * size:
        return signal.move_back(
            run(_bluestein, signal.track, *_tables(signal.track.size, count, log_w, log_a, dtype))
        )
    # A piece's transform is that of its samples alone, times the powers of z for its delay.
    log_z = log_a - np.arange(count) * (-2j * np.pi / count if log_w is None else log_w)
    with np.errstate(all="ignore"):
        delays = cast(np.exp(-np.arange(0, signal.track.size, size) * log_z[:, None]), dtype)
    tables = _tables(size, count, log_w, log_a, dtype)
    return signal.move_back(run(_by_pieces, signal.track, delays, *tables, size=size))


@functools.lru_cache(maxsize=2)
@np.errstate(all="ignore")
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
