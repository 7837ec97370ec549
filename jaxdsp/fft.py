"""Discrete Fourier transforms of any length, with NumPy's arguments and values.

A `Padded` input transformed along time needs `n`, because its rows have no common length. Each row
is then cropped or zero-padded to `n`, and the result is a plain array. Along any other axis, a
`Padded` gives a `Padded`.
"""

import functools

import jax
import jax.numpy as jnp
import scipy

from jaxdsp._core import checks
from jaxdsp._core.dtypes import cast, complex_dtype
from jaxdsp._core.track import Signal, Track, resized
from jaxdsp._kernels.fft import transform
from jaxdsp._spectral.cosine import cosine_transform

__all__ = ["dct", "fft", "idct", "ifft", "irfft", "next_fast_len", "rfft"]

_LONGEST = 2**28


def fft(x: Signal, n: int | None = None, axis: int = -1, norm: str | None = None) -> Signal:
    """The discrete Fourier transform.

    Args:
        x: Real or complex.
        n: The length that `x` is cropped or zero-padded to; by default its own.
        axis: The axis to transform.
        norm: "backward" (or None), "ortho" or "forward": which direction carries the 1 / n.

    Returns:
        Complex, with `n` values along `axis`.

    Example:
        >>> dsp.fft.fft(jnp.ones(4)).real
        Array([4., 0., 0., 0.], dtype=float32)
    """
    return _checked("fft", x, n, axis, norm)


def ifft(x: Signal, n: int | None = None, axis: int = -1, norm: str | None = None) -> Signal:
    """The inverse of `fft`, with the same arguments and shapes.

    Example:
        >>> dsp.fft.ifft(jnp.array([4.0, 0, 0, 0])).real
        Array([1., 1., 1., 1.], dtype=float32)
    """
    return _checked("ifft", x, n, axis, norm)


def rfft(x: Signal, n: int | None = None, axis: int = -1, norm: str | None = None) -> Signal:
    """The non-negative frequencies of a real signal's transform. Arguments are as for `fft`.

    Returns:
        Complex, with `n // 2 + 1` values along `axis`.

    Example:
        >>> dsp.fft.rfft(jnp.ones((3, 400))).shape
        (3, 201)
    """
    return _checked("rfft", x, n, axis, norm)


def irfft(x: Signal, n: int | None = None, axis: int = -1, norm: str | None = None) -> Signal:
    """The inverse of `rfft`. `n` is the length of the result, by default `2 * (bins - 1)`.

    Returns:
        Real, with `n` values along `axis`.

    Example:
        >>> dsp.fft.irfft(jnp.array([3.0, 0]), n=3)
        Array([1., 1., 1.], dtype=float32)
    """
    return _checked("irfft", x, n, axis, norm)


def dct(
    x: Signal, type: int = 2, n: int | None = None, axis: int = -1, norm: str | None = None
) -> Signal:
    """The discrete cosine transform of type 1 to 4, as `scipy.fft.dct` gives it.

    `x` is real, and the other arguments are as for `fft`.

    Returns:
        Real, with `n` values along `axis`.

    Example:
        >>> dsp.fft.dct(jnp.ones(4), norm="ortho")[0].round(4)
        Array(2., dtype=float32)
    """
    return _checked("dct", x, n, axis, norm, checks.integer("type", type, 1, 4))


def idct(
    x: Signal, type: int = 2, n: int | None = None, axis: int = -1, norm: str | None = None
) -> Signal:
    """The inverse of `dct`, with the same arguments and shapes.

    Example:
        >>> dsp.fft.idct(jnp.array([2.0, 0, 0, 0]), norm="ortho").round(4)
        Array([1., 1., 1., 1.], dtype=float32)
    """
    return _checked("idct", x, n, axis, norm, (1, 3, 2, 4)[checks.integer("type", type, 1, 4) - 1])


def next_fast_len(target: int, real: bool = False) -> int:
    """The least length from `target` on that transforms quickly; `real` is for `rfft`.

    Example:
        >>> dsp.fft.next_fast_len(401, real=True)
        405
    """
    return int(
        scipy.fft.next_fast_len(checks.integer("target", target, 0), checks.flag("real", real))
    )


def _checked(
    kind: str, x: Signal, n: int | None, axis: int, norm: str | None, cosine: int = 0
) -> Signal:
    track = Track.of(x, complex_ok=kind != "rfft" and not cosine)
    rank = track.data.ndim
    axis = checks.integer("axis", axis, -rank, rank - 1) % rank
    if track.stated is not None:
        if axis < track.stated.ndim:
            raise ValueError(f"axis must not run across the clips of a Padded, got {axis}")
        if axis == rank - 1 and n is None:
            raise ValueError("n must be given to transform a Padded along time, got None")
    if n is None:
        size = track.data.shape[axis]
        n = 2 * (size - 1) if kind == "irfft" else size
    n = checks.integer("n", n, 1 + (cosine == 1), _LONGEST)
    norm = checks.choice("norm", norm, (None, "backward", "ortho", "forward"))
    divides = (norm == "forward") != kind.startswith("i")
    period = 2 * (n - (cosine == 1)) if cosine else n
    scale = period**-0.5 if norm == "ortho" else 1 / period if divides else 1
    return _transform(track, kind, n, axis, scale, cosine, norm == "ortho")


@functools.partial(jax.jit, static_argnums=(1, 2, 3, 4, 5, 6))
def _transform(
    x: Track, kind: str, n: int, axis: int, scale: float, cosine: int, ortho: bool
) -> Signal:
    data = resized(jnp.moveaxis(x.filled(), axis, -1), n // 2 + 1 if kind == "irfft" else n)
    if cosine:
        y = scale * cosine_transform(data, cosine, ortho)
    else:
        y = transform(
            data if kind == "rfft" else cast(data, complex_dtype(x.dtype)), kind, n, scale
        )
    y = jnp.moveaxis(y, -1, axis)
    return y if axis == y.ndim - 1 else x.with_data(y).signal()
