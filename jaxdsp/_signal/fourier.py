"""Functions that take a whole signal as one period."""

from collections.abc import Sequence
from typing import Any, Literal, overload

import numpy as np

from jaxdsp._boundary import Signal, SignalKind, Track, answers_in_kind, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, cast, complex_dtype, real_dtype
from jaxdsp._core.safe_math import magnitude_power
from jaxdsp._core.slicing import resize_time, stack_arrays
from jaxdsp._core.windows import Window, hashable_window, is_named, named_window, window_values
from jaxdsp._ops.elementwise.formula import complex_in_formula
from jaxdsp._ops.elementwise.op import Elementwise, fused_magnitude_power
from jaxdsp._ops.fft.op import dft
from jaxdsp._ops.swap_axes.op import move_axis
from jaxdsp._signal.arguments import checked_axis, with_time_last
from jaxdsp._spectral.hilbert import hilbert_track, quadrature
from jaxdsp._spectral.periodic import FourierSeries, fourier_sums

Residual = Literal["lowpass", "all", None]
_LONGEST = 2**28


@answers_in_kind
def hilbert(x: SignalKind | ArrayLike, N: int | None = None, axis: int = -1) -> SignalKind:
    """The analytic signal of a real one.

    Args:
        x: The signal, which is real.
        N: A length to crop or zero-pad it to first; by default its own.
        axis: The axis of time. For a `Padded` it must be the last.

    Returns:
        Complex, with `N` values along `axis`.

    See Also:
        `envelope` gives its magnitude within a band.

    References:
        S. L. Marple, "Computing the discrete-time analytic signal via FFT", 1999.

    Example:
        >>> abs(dsp.signal.hilbert(jnp.cos(jnp.pi / 2 * jnp.arange(4)))).round(4)
        Array([1., 1., 1., 1.], dtype=float32)
    """
    signal = with_time_last(x, axis, complex_ok=False)
    return signal.move_back(hilbert_track(signal.track, N))


@answers_in_kind
def hilbert2(
    x: SignalKind | ArrayLike,
    N: int | Sequence[int] | None = None,
    axes: Sequence[int] = (-2, -1),
) -> SignalKind:
    """The analytic signal over two axes, which has no negative frequency along either.

    Args:
        x: The signal, which is real.
        N: A size for each of the axes, or one for both, to crop or zero-pad it to first. A `Padded`
            needs it.
        axes: The two axes. For a `Padded` the second must be the last.

    Returns:
        Complex, with `N` values along `axes`.

    See Also:
        `hilbert` works along one axis.

    References:
        S. L. Hahn, "Multidimensional complex signals with single-orthant spectra", 1992.

    Example:
        >>> wave = jnp.cos(jnp.pi / 2 * jnp.arange(4))
        >>> abs(dsp.signal.hilbert2(jnp.outer(wave, wave)))[0].round(4)
        Array([1., 1., 1., 1.], dtype=float32)
    """
    track = with_time_last(x, -1, complex_ok=False).track
    shape = (1,) * (2 - track.data.ndim) + track.data.shape
    chosen = tuple(checked_axis("axes", axis, len(shape)) for axis in np.ravel(axes).tolist())
    if len(chosen) != 2 or chosen[0] == chosen[1]:
        raise ValueError(f"axes must be two different integers, got {axes!r}")
    if track.is_padded and (
        N is None or chosen[1] != len(shape) - 1 or chosen[0] < track.clip_rank
    ):
        raise ValueError(
            "for a Padded, N must be given, and axes must be one within its clips and then the "
            f"last; got N={N} and axes={axes}"
        )
    sizes = [shape[axis] for axis in chosen] if N is None else np.asarray(N).tolist()
    if len(sizes := sizes if isinstance(sizes, list) else [sizes] * 2) != 2:
        raise ValueError(f"N must be one size or two, got {N!r}")
    sizes = tuple(checks.integer("N", size, 1, _LONGEST) for size in sizes)
    return run(_hilbert2, track, axes=chosen, sizes=sizes)


def _hilbert2(x: Track, *, axes: tuple[int, ...], sizes: tuple[int, ...]) -> Track:
    z = cast(x.xp.atleast_2d(x.fill_padding()), complex_dtype(x.dtype))
    for axis, n in zip(axes, sizes, strict=True):
        k = np.arange(n)
        gains = ((1 + (k > 0)) * (2 * k < n)).astype(x.dtype)
        spectra = dft(resize_time(move_axis(z, axis, -1, x.runtime), n), "fft", n, 1, x.runtime)
        z = move_axis(dft(spectra * gains, "ifft", n, 1 / n, x.runtime), -1, axis, x.runtime)
    return x.with_data(z, x.xp.full_like(x.lengths, sizes[1]))


@overload
def resample(
    x: SignalKind | ArrayLike,
    num: int,
    t: None = None,
    axis: int = ...,
    window: Window | None = ...,
    domain: Literal["time", "freq"] = ...,
) -> SignalKind: ...
@overload
def resample(
    x: SignalKind | ArrayLike,
    num: int,
    t: ArrayLike,
    axis: int = ...,
    window: Window | None = ...,
    domain: Literal["time", "freq"] = ...,
) -> tuple[SignalKind, np.ndarray]: ...
@answers_in_kind
def resample(
    x: SignalKind | ArrayLike,
    num: int,
    t: ArrayLike | None = None,
    axis: int = 0,
    window: Any = None,
    domain: Literal["time", "freq"] = "time",
) -> Any:
    """Resamples one period to `num` samples, by cropping or extending its spectrum.

    A `Padded` takes none of `t`, `window` and `domain`, which depend on the length. To change a
    rate, see `jaxdsp.resample`.

    Args:
        x: The signal.
        num: The number of samples in the result.
        t: The evenly spaced times of `x`.
        axis: The axis of time. For a `Padded` it must be the last.
        window: A taper for the spectrum: a name, a function of the frequencies, or the values.
        domain: "time", or "freq" if `x` is a spectrum already.

    Returns:
        `num` values along `axis`; and with `t`, also their times.

    See Also:
        `resample_poly` does not take the signal for periodic.

    Example:
        >>> dsp.signal.resample(jnp.array([3.0, 1.0]), 4).round(4)
        Array([3., 2., 1., 2.], dtype=float32)
    """
    signal, num = with_time_last(x, axis), checks.integer("num", num, 1, _LONGEST)
    track, size = signal.track, checks.integer("the length of x", signal.track.size, 1, _LONGEST)
    is_spectrum = checks.choice("domain", domain, ("time", "freq")) == "freq"
    if track.is_padded and (is_spectrum or t is not None or window is not None):
        raise ValueError(
            "t, window and domain must be left out for a Padded, whose rows differ in length"
        )
    if is_named(window):
        window = np.fft.fftshift(named_window(hashable_window(window), size))
    elif callable(window):
        window = window(np.fft.fftfreq(size))
    weights = (
        None if window is None else window_values(window, size, size, track.dtype, complex_ok=True)
    )
    y = signal.move_back(run(_resample, track, weights, num=num, is_spectrum=is_spectrum))
    if t is None:
        return y
    if (times := checks.coefficients("t", t)).ndim != 1 or len(times) < 2:
        raise ValueError(f"t must hold at least two times, got shape {times.shape}")
    return y, times[0] + (times[1] - times[0]) * (size / num) * np.arange(num, dtype=times.dtype)


def _resample(x: Track, window: Array | None, *, num: int, is_spectrum: bool) -> Track:
    series = FourierSeries(x, is_spectrum)
    if window is None:
        return series.resample(num)

    def weights(k: Array) -> Array:
        return (window[k] + window[-k]) / 2 if series.real else window[k]

    return series.resample(num, weights)


@answers_in_kind
def envelope(
    z: Signal,
    bp_in: tuple[int | None, int | None] = (1, None),
    *,
    n_out: int | None = None,
    squared: bool = False,
    residual: Residual = "lowpass",
    axis: int = -1,
) -> Array | Any:
    """The magnitude of the analytic signal in the bins `bp_in`, and what lies outside them.

    For a level with attack and release, see `jaxdsp.envelope`.

    Args:
        z: The signal, real or complex.
        bp_in: The first bin of the band and the bin after its last. None is as far as there are
            bins.
        n_out: The number of samples in the result; by default that of `z`.
        squared: Whether to give the square of the magnitude.
        residual: "lowpass" for what lies below the band, "all" for all that lies outside it, or
            None.
        axis: The axis of time. For a `Padded` it must be the last.

    Returns:
        The envelope and the residual, stacked along a new first axis, or as a pair of `Padded`s.
        With `residual=None`, just the envelope.

    See Also:
        `hilbert` gives the analytic signal itself.

    Example:
        >>> dsp.signal.envelope(3 + jnp.cos(jnp.pi / 2 * jnp.arange(4)))[:, 0].round(4)
        Array([1., 3.], dtype=float32)
    """
    signal = with_time_last(z, axis, name="z")
    size = checks.integer("the length of z", signal.track.size, 1, _LONGEST)
    if not isinstance(bp_in, tuple | list) or len(bp_in) != 2:
        raise ValueError(f"bp_in must be two bin numbers, or None for either; got {bp_in!r}")
    least, most = -(size // 2), (size + 1) // 2
    low = (
        least
        if bp_in[0] is None
        else max(checks.integer("bp_in[0]", bp_in[0], -size // 2, most - 1), least)
    )
    high = most if bp_in[1] is None else checks.integer("bp_in[1]", bp_in[1], low + 1, most)
    y = run(
        _envelope,
        signal.track,
        band=(low, high),
        size=None if n_out is None else checks.integer("n_out", n_out, 1, _LONGEST),
        power=2.0 if checks.flag("squared", squared) else 1.0,
        residual=checks.choice("residual", residual, Residual),
    )
    return signal.move_back(y, before=residual is not None)


def _envelope(
    x: Track, *, band: tuple[int, int], size: int | None, power: float, residual: Residual
) -> Any:
    xp = x.xp
    series = FourierSeries(x)
    dtype = real_dtype(x.dtype)
    n = x.size if size is None else size
    lengths = series.lengths
    low, high = xp.maximum(band[0], -(lengths // 2)), xp.minimum(band[1], (lengths + 1) // 2)
    periods = lengths if size is None else np.asarray(n, np.int32)

    def outside(k: Array) -> Array:
        k = xp.where(2 * k == lengths, -k, k)
        return (k < low) | ((k >= high) & (residual == "all"))

    rest = None if residual is None else series.resample(size, outside)
    high_pass = band[0] > 0 and band[1] == (n + 1) // 2
    if rest is not None and high_pass and series.real and n == x.size and not x.is_padded:
        return stack_arrays(_high_pass_envelope(series, band[0], rest.data, power), rest.data)
    k = xp.arange(*band, dtype=np.int32)
    unit, inner = 1 / lengths.astype(dtype), (k >= low) & (k < xp.minimum(high, low + periods))
    if series.real:
        unit = (
            xp.where(k > 0, 2 * unit, unit * ((k == 0) | (-2 * k == lengths)))
            if band[0] < 1
            else 2 * unit
        )
    gains = xp.where(inner, unit, 0)
    # The band is moved down to 0 Hz, which leaves its magnitude as it is.
    inside = series.bins(band[0], len(k)) * gains
    if x.is_padded:
        shifted = fourier_sums(x.unpadded_like(inside), 0, 0, n, periods, 1)
    else:
        shifted = dft(resize_time(inside, n), "ifft", n, 1, x.runtime)
    level = fused_magnitude_power(shifted, runtime=x.runtime, power=power)
    result = x.with_data(level, None if size is None else xp.full_like(x.lengths, n))
    if rest is None:
        return result
    return (result, rest) if x.is_padded else stack_arrays(level, rest.data)


def _high_pass_envelope(series: FourierSeries, low: int, rest: Array, power: float) -> Array:
    """The real part is what the residual leaves, so a real inverse does for a complex one."""
    x = series.x
    k = x.xp.arange(x.size // 2 + 1, dtype=np.int32)
    imaginary = quadrature(series.bins(0, len(k)), x.size, x.runtime, (k >= low).astype(x.dtype))
    return _level(x.data, rest, imaginary, runtime=x.runtime, power=power)


@Elementwise
def _level(x: Array, rest: Array, imaginary: Array, *, power: float) -> Array:
    return magnitude_power(complex_in_formula(x - rest, imaginary), power)
