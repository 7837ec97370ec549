"""Discrete Fourier transforms of any length, with NumPy's arguments and values.

A `Padded` input transformed along time needs `n`, because its rows have no common length. Each row
is then cropped or zero-padded to `n`, and the result is a plain array. Along any other axis, a
`Padded` gives a `Padded`.
"""

from typing import Any, NamedTuple

from jaxdsp._boundary import Kind, Signal, Track, as_track, replayable, run
from jaxdsp._boundary.parts import on_real_and_imag
from jaxdsp._core import checks
from jaxdsp._core.dtypes import ArrayLike, cast, complex_dtype
from jaxdsp._core.lazy import scipy
from jaxdsp._core.slicing import resize_time
from jaxdsp._ops.fft.op import dft
from jaxdsp._spectral.cosine import Norm, cosine_transform

__all__ = ["dct", "fft", "idct", "ifft", "irfft", "next_fast_len", "rfft"]

_LONGEST = 2**28


@replayable
def fft(x: Kind | ArrayLike, n: int | None = None, axis: int = -1, norm: Norm = None) -> Kind:
    """The discrete Fourier transform.

    Args:
        x: Real or complex.
        n: The length that `x` is cropped or zero-padded to; by default its own.
        axis: The axis to transform.
        norm: "backward" (or None), "ortho" or "forward": which direction carries the 1 / n.

    Returns:
        Complex, with `n` values along `axis`.

    See Also:
        `ifft` is the inverse, and `rfft` is faster for a real signal.

    Example:
        >>> dsp.fft.fft(jnp.ones(4)).real
        Array([4., 0., 0., 0.], dtype=float32)
    """
    return _check_and_run("fft", x, n, axis, norm)


@replayable
def ifft(x: Kind | ArrayLike, n: int | None = None, axis: int = -1, norm: Norm = None) -> Kind:
    """The inverse discrete Fourier transform.

    Args:
        x: Real or complex.
        n: The length that `x` is cropped or zero-padded to; by default its own.
        axis: The axis to transform.
        norm: "backward" (or None), "ortho" or "forward": which direction carries the 1 / n.

    Returns:
        Complex, with `n` values along `axis`.

    See Also:
        `fft`.

    Example:
        >>> dsp.fft.ifft(jnp.array([4.0, 0, 0, 0])).real
        Array([1., 1., 1., 1.], dtype=float32)
    """
    return _check_and_run("ifft", x, n, axis, norm)


@replayable
def rfft(x: Kind | ArrayLike, n: int | None = None, axis: int = -1, norm: Norm = None) -> Kind:
    """The non-negative frequencies of a real signal's transform.

    Args:
        x: Real.
        n: The length that `x` is cropped or zero-padded to; by default its own.
        axis: The axis to transform.
        norm: "backward" (or None), "ortho" or "forward": which direction carries the 1 / n.

    Returns:
        Complex, with `n // 2 + 1` values along `axis`.

    See Also:
        `irfft` is the inverse, and `jaxdsp.stft` transforms frame by frame.

    Example:
        >>> dsp.fft.rfft(jnp.ones((3, 400))).shape
        (3, 201)
    """
    return _check_and_run("rfft", x, n, axis, norm)


@replayable
def irfft(x: Kind | ArrayLike, n: int | None = None, axis: int = -1, norm: Norm = None) -> Kind:
    """The inverse of `rfft`.

    Args:
        x: The non-negative frequencies of a real signal.
        n: The length of the result; by default `2 * (bins - 1)`.
        axis: The axis to transform.
        norm: "backward" (or None), "ortho" or "forward": which direction carries the 1 / n.

    Returns:
        Real, with `n` values along `axis`.

    See Also:
        `rfft`.

    Example:
        >>> dsp.fft.irfft(jnp.array([3.0, 0]), n=3)
        Array([1., 1., 1.], dtype=float32)
    """
    return _check_and_run("irfft", x, n, axis, norm)


@replayable
def dct(
    x: Kind | ArrayLike, type: int = 2, n: int | None = None, axis: int = -1, norm: Norm = None
) -> Kind:
    """The discrete cosine transform of type 1 to 4, as `scipy.fft.dct` gives it.

    Args:
        x: Real or complex.
        type: Which of the four cosine transforms, from 1 to 4.
        n: The length that `x` is cropped or zero-padded to; by default its own.
        axis: The axis to transform.
        norm: "backward" (or None), "ortho" or "forward": which direction carries the 1 / n.

    Returns:
        `n` values along `axis`.

    See Also:
        `idct` is the inverse, and `jaxdsp.mdct` is the lapped form.

    References:
        J. Makhoul, "A fast cosine transform in one and two dimensions", 1980.

    Example:
        >>> dsp.fft.dct(jnp.ones(4), norm="ortho")[0].round(4)
        Array(2., dtype=float32)
    """
    return _check_and_run("dct", x, n, axis, norm, checks.integer("type", type, 1, 4))


@replayable
def idct(
    x: Kind | ArrayLike, type: int = 2, n: int | None = None, axis: int = -1, norm: Norm = None
) -> Kind:
    """The inverse of `dct`.

    Args:
        x: Real or complex.
        type: The type of the transform to undo, from 1 to 4.
        n: The length that `x` is cropped or zero-padded to; by default its own.
        axis: The axis to transform.
        norm: "backward" (or None), "ortho" or "forward": which direction carries the 1 / n.

    Returns:
        `n` values along `axis`.

    See Also:
        `dct`.

    Example:
        >>> dsp.fft.idct(jnp.array([2.0, 0, 0, 0]), norm="ortho").round(4)
        Array([1., 1., 1., 1.], dtype=float32)
    """
    inverse = (1, 3, 2, 4)[checks.integer("type", type, 1, 4) - 1]
    return _check_and_run("idct", x, n, axis, norm, inverse)


def next_fast_len(target: int, real: bool = False) -> int:
    """The least length from `target` on that transforms quickly.

    Args:
        target: The length that is needed.
        real: Whether it is for `rfft`.

    Returns:
        A length that has only small prime factors.

    See Also:
        `fft`, whose `n` pads a signal to it.

    Example:
        >>> dsp.fft.next_fast_len(401, real=True)
        405
    """
    target, real = checks.integer("target", target, 0), checks.flag("real", real)
    return int(scipy.fft.next_fast_len(target, real))


class _Plan(NamedTuple):
    kind: str
    n: int
    axis: int
    scale: float
    cosine: int  # The type of a DCT, or 0.
    ortho: bool


@checks.cached
def _checked_plan(
    kind: str, n: int | None, axis: int, norm: Norm, cosine: int, *shape: int
) -> _Plan:
    axis = checks.integer("axis", axis, -len(shape), len(shape) - 1) % len(shape)
    if n is None:
        n = 2 * (shape[axis] - 1) if kind == "irfft" else shape[axis]
    n, norm = checks.integer("n", n, 1 + (cosine == 1), _LONGEST), checks.choice("norm", norm, Norm)
    divides = (norm == "forward") != kind.startswith("i")
    period = 2 * (n - (cosine == 1)) if cosine else n
    scale = period**-0.5 if norm == "ortho" else 1 / period if divides else 1
    return _Plan(kind, n, axis, scale, cosine, norm == "ortho")


def _check_and_run(
    kind: str, x: Signal, n: int | None, axis: int, norm: Norm, cosine: int = 0
) -> Any:
    track = as_track(x, complex_ok=kind != "rfft", precise=True)
    plan = _checked_plan(kind, n, axis, norm, cosine, *track.data.shape)
    if track.is_padded:
        if plan.axis < track.clip_rank:
            raise ValueError(f"axis must not run across the clips of a Padded, got {plan.axis}")
        if plan.axis == track.data.ndim - 1 and n is None:
            raise ValueError("n must be given to transform a Padded along time, got None")
    return run(_transform, track, plan=plan)


def _transform(x: Track, *, plan: _Plan) -> Track:
    kind, n, axis, scale, cosine, ortho = plan
    along_time = axis == x.data.ndim - 1
    data = x.fill_padding() if along_time else x.xp.moveaxis(x.fill_padding(), axis, -1)
    data = resize_time(data, n // 2 + 1 if kind == "irfft" else n)
    if cosine:
        y = scale * on_real_and_imag(
            lambda part: cosine_transform(part, cosine, ortho, x.runtime), data
        )
    else:
        data = data if kind == "rfft" else cast(data, complex_dtype(x.dtype))
        y = dft(data, kind, n, scale, x.runtime)
    return x.unpadded_like(y) if along_time else x.with_data(x.xp.moveaxis(y, -1, axis))
