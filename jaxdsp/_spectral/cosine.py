"""Cosine transforms, as Fourier transforms of about twice the length (Makhoul, 1980)."""

import functools
import math
from typing import Literal

import numpy as np

from jaxdsp._core.dtypes import Array, complex_dtype, complex_of
from jaxdsp._core.slicing import resize_time
from jaxdsp._ops.fft.op import dft
from jaxdsp._runtime import Runtime

Norm = Literal["backward", "ortho", "forward", None]


def cosine_transform(x: Array, kind: int, ortho: bool, runtime: Runtime) -> Array:
    """scipy's unscaled DCT of type `kind`; `ortho` reweights end terms to make it orthogonal."""
    n, transform = x.shape[-1], functools.partial(dft, runtime=runtime)
    ends = np.ones(n, x.dtype)
    ends[[0, -1 if kind == 1 else 0]] = 2**0.5 if ortho else 1
    if kind == 1:
        mirrored = runtime.xp.concatenate([x * ends, x[..., -2:0:-1]], axis=-1)
        return transform(mirrored, "rfft", 2 * n - 2).real / ends
    if kind == 4 and n % 2 == 0:
        return _dct4_by_half_fft(x, runtime)
    turns = _twiddles(n, 0, x.dtype)
    if kind == 2:
        return (transform(resize_time(x, 2 * n), "rfft", 2 * n, 2)[..., :n] * turns).real / ends
    if kind == 3:
        return transform(resize_time(x * ends * turns.conj(), n + 1), "irfft", 2 * n)[..., :n]
    spectrum = transform(resize_time(x * turns, 2 * n), "fft", 2 * n, 2)[..., :n]
    return (spectrum * _twiddles(n, 0.5, x.dtype)).real


def _dct4_by_half_fft(x: Array, runtime: Runtime) -> Array:
    """The even samples and the reversed odd ones are the parts of an FFT of half the length."""
    n, pairs = x.shape[-1], complex_of(x[..., ::2], x[..., ::-2])
    before, after = (_twiddles(n // 2, first, x.dtype) for first in (0.25, 0))
    spectrum = dft(pairs * before, "fft", n // 2, 2, runtime) * after
    return runtime.xp.stack([spectrum.real, -spectrum.imag[..., ::-1]], -1).reshape(x.shape)


def _twiddles(n: int, first: float, dtype: np.dtype) -> np.ndarray:
    """exp(-i pi (first + k) / 2n) for k < n, as a product of coarse and fine steps, for speed."""
    steps, unit = np.arange(math.isqrt(n) + 1), -1j * np.pi / (2 * n)
    table = np.exp(unit * len(steps) * steps)[:, None] * np.exp(unit * (first + steps))
    return table.reshape(-1)[:n].astype(complex_dtype(dtype))
