"""The modified discrete cosine transform (Princen and Bradley, 1986), as a fold and a DCT-IV."""

from typing import Literal, TypeAlias

import numpy as np

from jaxdsp._boundary import Kind, Track, as_track, check_time_is_last, replayable, run
from jaxdsp._boundary.parts import on_real_and_imag
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, cast, is_complex, real_dtype
from jaxdsp._core.slicing import pad_time, resize_time
from jaxdsp._core.windows import window_values
from jaxdsp._framing.framing import MAX_FFT
from jaxdsp._ops.swap_axes.op import swap_last_axes
from jaxdsp._spectral.cosine import cosine_transform

LappedWindow: TypeAlias = Literal["sine", "vorbis", "kbd"] | ArrayLike


@replayable
def mdct(x: Kind | ArrayLike, frame_length: int, *, window: LappedWindow = "sine") -> Kind:
    """The orthonormal MDCT of frames that overlap by half. It keeps the signal's energy.

    With `N = frame_length // 2`, coefficient `k` of frame `t` is `sqrt(2 / N)` times the sum over
    `n` of `window[n] x[(t - 1) N + n] cos(pi / N (n + (N + 1) / 2) (k + 1 / 2))`.

    Args:
        x: Shape `(..., samples)`. It is zero beyond its ends.
        frame_length: The window's length, a multiple of 4.
        window: "sine" as in MP3, "vorbis", "kbd" as in AAC's long frames, or `frame_length` values,
            which may be traced. For `imdct` to undo it, they must be symmetric, and their squares
            `N` apart must sum to 1.

    Returns:
        Shape `(..., N, ceil(samples / N) + 1)`.

    See Also:
        `imdct` is the inverse, and `pqmf` is another critically sampled bank.

    References:
        J. Princen and A. Bradley, "Analysis/synthesis filter bank design based on time domain
        aliasing cancellation", 1986.

    Example:
        >>> dsp.mdct(jnp.ones(1000), 256).shape
        (128, 9)
    """
    track = as_track(x, complex_ok=True, precise=True)
    size = checks.integer("frame_length", frame_length, 4, MAX_FFT)
    if size % 4:
        raise ValueError(f"frame_length must be a multiple of 4, got {size}")
    check_time_is_last(track, size)
    return run(_mdct, track, _checked_window(window, size, real_dtype(track.dtype)))


@replayable
def imdct(X: Kind | ArrayLike, *, length: int | None = None, window: LappedWindow = "sine") -> Kind:
    """The inverse of `mdct`, and its transpose.

    Args:
        X: Shape `(..., N, frames)`, with an even `N`.
        length: The exact number of samples; by default `(frames - 1) * N`.
        window: The one that `mdct` was given.

    Returns:
        Shape `(..., samples)`.

    See Also:
        `mdct`, which has the formula.

    References:
        J. Princen and A. Bradley, "Analysis/synthesis filter bank design based on time domain
        aliasing cancellation", 1986.

    Example:
        >>> x = jnp.sin(jnp.arange(1000.0))
        >>> bool(abs(dsp.imdct(dsp.mdct(x, 256), length=1000) - x).max() < 1e-5)
        True
    """
    track = as_track(X, "X", rank=2, complex_ok=True)
    if (bins := checks.integer("the number of bins in X", track.data.shape[-2], 2, MAX_FFT)) % 2:
        raise ValueError(f"X must have an even number of bins, got shape {track.data.shape}")
    checks.integer("the inverse's length", bins * track.size, 0)
    length = None if length is None else checks.integer("length", length, 0)
    values = _checked_window(window, 2 * bins, real_dtype(track.dtype))
    return run(_imdct, track, values, length=length)


@checks.cached
def _checked_window(window: LappedWindow, size: int, dtype: np.dtype) -> Array:
    if not isinstance(window, str):
        return window_values(checks.coefficients("window", window), size, size, dtype)
    values = np.sin(np.pi * (np.arange(size) + 0.5) / size)
    if checks.choice("window", window, ("sine", "vorbis", "kbd")) == "vorbis":
        values = np.sin(np.pi / 2 * values**2)
    elif window == "kbd":
        sums = np.kaiser(size // 2 + 1, 4 * np.pi).cumsum()
        values = np.sqrt(np.concatenate([sums[:-1], sums[-2::-1]]) / sums[-1])
    return cast(values, dtype)


def _mdct(x: Track, window: Array) -> Track:
    if is_complex(x):
        return on_real_and_imag(lambda part: _mdct(part, window), x)
    bins, half = len(window) // 2, len(window) // 4
    count, window = -(-x.size // bins) + 1, window * (2 * bins) ** -0.5
    hops = pad_time(x.fill_padding(), bins, count * bins - x.size)
    hops = hops.reshape(*hops.shape[:-1], count + 1, bins)
    early, late = hops[..., :-1, :] * window[:bins], hops[..., 1:, :] * window[bins:]
    # The quarters a, b, c, d fold into -c reversed - d, and a - b reversed.
    folded = [
        -late[..., :half][..., ::-1] - late[..., half:],
        early[..., :half] - early[..., half:][..., ::-1],
    ]
    X = cosine_transform(x.xp.concatenate(folded, -1), 4, False, x.runtime)
    return x.with_data(swap_last_axes(X, x.runtime), -(-x.lengths // bins) + 1)


def _imdct(X: Track, window: Array, *, length: int | None) -> Track:
    if is_complex(X):
        return on_real_and_imag(lambda part: _imdct(part, window, length=length), X)
    xp, bins, half = X.xp, len(window) // 2, len(window) // 4
    folded = cosine_transform(swap_last_axes(X.fill_padding(), X.runtime), 4, False, X.runtime)
    # A hop has the late half of one frame and the early half of the next, if there is one.
    late, window = folded[..., :half], window * (2 * bins) ** -0.5
    early = xp.concatenate([folded[..., 1:, half:], xp.zeros_like(late[..., :1, :])], -2)
    hops = [
        early * window[:half] - late[..., ::-1] * window[bins:-half],
        -early[..., ::-1] * window[half:bins] - late * window[-half:],
    ]
    y = xp.concatenate(hops, -1).reshape(*X.data.shape[:-2], X.size * bins)
    if length is None:
        return X.with_data(y[..., : max(X.size - 1, 0) * bins], xp.maximum(X.lengths - 1, 0) * bins)
    return X.with_data(resize_time(y, length), xp.full_like(X.lengths, length))
