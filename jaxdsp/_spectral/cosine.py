"""Cosine transforms, as Fourier transforms (Makhoul, 1980)."""

import functools
import math
from typing import Literal

import numpy as np

from jaxdsp._core.dtypes import Array, complex_dtype, complex_of
from jaxdsp._core.slicing import pad_time, resize_time
from jaxdsp._ops.fft.op import dft
from jaxdsp._runtime import Runtime

Norm = Literal["backward", "ortho", "forward", None]


def cosine_transform(x: Array, kind: int, ortho: bool, runtime: Runtime) -> Array:
    """scipy's unscaled DCT of type `kind`; `ortho` reweights end terms to make it orthogonal."""
    n, transform = x.shape[-1], functools.partial(dft, runtime=runtime)
    if kind in (2, 3):
        return (_dct2 if kind == 2 else _dct3)(x, 2**0.5 if ortho else 1, runtime)
    if kind == 1:
        ends = np.ones(n, x.dtype)
        ends[[0, -1]] = 2**0.5 if ortho else 1
        mirrored = runtime.xp.concatenate([x * ends, x[..., -2:0:-1]], axis=-1)
        return transform(mirrored, "rfft", 2 * n - 2).real / ends
    if n % 2 == 0:
        return _dct4_by_half_fft(x, runtime)
    spectrum = transform(resize_time(x * _twiddles(n, 0, x.dtype), 2 * n), "fft", 2 * n, 2)
    return (spectrum[..., :n] * _twiddles(n, 0.5, x.dtype)).real


def _dct2(x: Array, first_weight: float, runtime: Runtime) -> Array:
    """With the even samples and then the odd ones reversed, bin k gives terms k and n - k."""
    n, xp = x.shape[-1], runtime.xp
    turns = _twiddles(n, 0, x.dtype, n // 2 + 1)
    turns[0] /= first_weight
    reordered = xp.concatenate([x[..., ::2], x[..., 1::2][..., ::-1]], axis=-1)
    z = dft(reordered, "rfft", n, 2, runtime) * turns
    return xp.concatenate([z.real, -z.imag[..., (n - 1) // 2 : 0 : -1]], axis=-1)


def _dct3(x: Array, first_weight: float, runtime: Runtime) -> Array:
    """The steps of `_dct2` backwards."""
    n, xp, half = x.shape[-1], runtime.xp, (x.shape[-1] + 1) // 2
    turns = _twiddles(n, 0, x.dtype, n // 2 + 1).conj()
    turns[0] *= first_weight
    z = complex_of(x[..., : n // 2 + 1], pad_time(-x[..., : half - 1 : -1], 1, 0))
    y = dft(z * turns, "irfft", n, runtime=runtime)
    pairs = xp.stack([y[..., :half], y[..., ::-1][..., :half]], axis=-1)
    return pairs.reshape(*x.shape[:-1], 2 * half)[..., :n]


def _dct4_by_half_fft(x: Array, runtime: Runtime) -> Array:
    """The even samples and the reversed odd ones are the parts of an FFT of half the length."""
    n, pairs = x.shape[-1], complex_of(x[..., ::2], x[..., ::-2])
    before, after = (_twiddles(n // 2, first, x.dtype) for first in (0.25, 0))
    spectrum = dft(pairs * before, "fft", n // 2, 2, runtime) * after
    return runtime.xp.stack([spectrum.real, -spectrum.imag[..., ::-1]], -1).reshape(x.shape)


def _twiddles(n: int, first: float, dtype: np.dtype, count: int | None = None) -> np.ndarray:
    """exp(-i pi (first + k) / 2n) for k below `count` or n. Coarse and fine steps make it quick."""
    count = count or n
    steps, unit = np.arange(math.isqrt(count) + 1), -1j * np.pi / (2 * n)
    table = np.exp(unit * len(steps) * steps)[:, None] * np.exp(unit * (first + steps))
    return table.reshape(-1)[:count].astype(complex_dtype(dtype))
