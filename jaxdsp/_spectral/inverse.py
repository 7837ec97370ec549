"""From spectra back to audio."""

import functools

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, cast, complex_dtype, real_dtype
from jaxdsp._core.framing import Framing, add_frames
from jaxdsp._core.randomness import checked_key, noise_like
from jaxdsp._core.track import Signal, Track, resized
from jaxdsp._core.windows import Window, checked_framing
from jaxdsp._kernels.framed import Analysis, framed
from jaxdsp._kernels.synthesis import synthesis


def istft(
    X: Signal,
    n_fft: int | None = None,
    hop_length: int | None = None,
    *,
    win_length: int | None = None,
    window: Window = "hann",
    center: bool = True,
    length: int | Array | None = None,
) -> Signal:
    """The least-squares inverse of `stft`, whose arguments it takes.

    A sample that no window covers comes out as zero.

    Args:
        X: Complex, shape `(..., bins, frames)`.
        n_fft: By default `2 * (bins - 1)`, so it must be given if it was odd.
        length: The exact number of samples; by default what the frames span. For a `Padded` it may
            also be one length for each clip, such as the original signal's `lengths`.

    Returns:
        Shape `(..., samples)`.

    Example:
        >>> x = jnp.sin(jnp.arange(1000.0))
        >>> bool(abs(dsp.istft(dsp.stft(x, 128), length=1000) - x).max() < 1e-5)
        True
    """
    track = Track.of(X, "X", rank=2, complex_ok=True)
    framing, values = _checked(
        track, "X", n_fft, hop_length, win_length, window, center, "constant"
    )
    if length is None or (np.ndim(length) == 0 and not isinstance(length, jax.core.Tracer)):
        return _istft(track, values, None, framing, _checked_length(length))
    lengths = jnp.asarray(length)
    if (
        track.stated is None
        or lengths.shape != track.stated.shape
        or lengths.dtype.kind not in "iu"
    ):
        raise ValueError(
            f"length must be a known integer, or shaped like a Padded's lengths; got {length}"
        )
    return _istft(track, values, lengths, framing, None)


def griffinlim(
    S: Signal,
    n_fft: int | None = None,
    hop_length: int | None = None,
    *,
    n_iter: int = 32,
    momentum: float = 0.99,
    key: jax.Array | None = None,
    win_length: int | None = None,
    window: Window = "hann",
    center: bool = True,
    pad_mode: str = "constant",
    length: int | None = None,
) -> Signal:
    """Estimates audio from STFT magnitudes by the fast Griffin-Lim algorithm.

    Args:
        S: Magnitudes, shape `(..., bins, frames)`.
        n_iter: The number of projections.
        momentum: From 0, the classical algorithm, to 1.
        key: Draws the starting phases. Without one they are zero.
        length: The exact number of samples. The other arguments are as for `stft` and `istft`.

    Returns:
        Shape `(..., samples)`.

    Example:
        >>> S = dsp.spectrogram(jnp.sin(jnp.arange(1024.0)), 128, power=1.0)
        >>> dsp.griffinlim(S, key=jax.random.key(0)).shape
        (1024,)
    """
    track = Track.of(S, "S", rank=2)
    framing, values = _checked(track, "S", n_fft, hop_length, win_length, window, center, pad_mode)
    n_iter, momentum = (
        checks.integer("n_iter", n_iter, 0, 10**6),
        checks.number("momentum", momentum, 0, 1),
    )
    key = None if key is None else checked_key(key)
    return _griffinlim(track, values, key, framing, _checked_length(length), n_iter, momentum)


def _checked_length(length: int | None) -> int | None:
    return None if length is None else checks.integer("length", length, 0)


def _checked(
    X: Track,
    name: str,
    n_fft: int | None,
    hop: int | None,
    width: int | None,
    window: Window,
    center: bool,
    mode: str,
) -> tuple[Framing, Array]:
    bins = X.data.shape[-2]
    n_fft = 2 * (bins - 1) if n_fft is None else n_fft
    framing, values = checked_framing(n_fft, hop, width, window, center, mode, real_dtype(X.dtype))
    if framing.bins != bins:
        raise ValueError(f"{name} must have {framing.bins} bins for n_fft={n_fft}, got {bins}")
    checks.integer("the inverse's length", framing.span(X.size), 0)
    return framing, values


def window_power(window: Array, counts: Array, frames: int, hop: int) -> Array:
    """The overlap-added squares of the first `counts` windows."""
    valid = jnp.arange(frames)[:, None] < counts[..., None, None]
    return add_frames(jnp.where(valid, window**2, 0), hop)


def normalised(y: Array, power: Array, window: Array) -> Array:
    """Divides by the window power. Where that is at rounding level, the result is zero."""
    covered = power > (8 * np.finfo(power.dtype).eps) ** 2 * (window**2).max()
    return y * jnp.where(covered, 1 / jnp.where(covered, power, 1), 0)


def invert(X: Track, window: Array, framing: Framing, size: int, lengths: Array) -> Track:
    """The inverse STFT, as `lengths` valid samples in room for `size`."""
    counts = X.per_row(X.lengths, 2)
    placed = Framing(framing.size, framing.hop, framing.left)
    spectra = cast(X.data, complex_dtype(X.dtype))
    y = synthesis(spectra, X.per_row(lengths, 2), counts, window / framing.size, placed, size)
    power = window_power(window, counts, X.size, framing.hop)
    return X.with_data(normalised(y, resized(power[..., framing.left :], size), window), lengths)


def _extent(X: Track, framing: Framing, length: int | None) -> tuple[int, Array]:
    if length is None:
        return framing.span(X.size), framing.span(jnp.asarray(X.lengths))
    return length, jnp.full_like(X.lengths, length)


@functools.partial(jax.jit, static_argnums=(3, 4))
def _istft(
    X: Track, window: Array, lengths: Array | None, framing: Framing, length: int | None
) -> Signal:
    if lengths is None:
        return invert(X, window, framing, *_extent(X, framing, length)).signal()
    size = framing.span(X.size + 1)  # Room for the longest signal that has so many frames.
    return invert(X, window, framing, size, jnp.clip(lengths.astype(np.int32), 0, size)).signal()


@functools.partial(jax.jit, static_argnums=(3, 4, 5, 6))
def _griffinlim(
    S: Track,
    window: Array,
    key: Array | None,
    framing: Framing,
    length: int | None,
    n_iter: int,
    momentum: float,
) -> Signal:
    magnitudes, extent = S.filled(), _extent(S, framing, length)

    def audio(direction: Array) -> Track:
        power = direction.real**2 + direction.imag**2
        audible = power > np.finfo(power.dtype).tiny ** 0.5
        scale = jnp.where(audible, magnitudes * jax.lax.rsqrt(jnp.where(audible, power, 1)), 0)
        return invert(S.with_data(direction * scale), window, framing, *extent)

    def project(carry: tuple[Array, Array], _: None) -> tuple[tuple[Array, Array], None]:
        direction, previous = carry
        rebuilt = resized(framed(audio(direction), Analysis(framing, None), window).data, S.size)
        return (rebuilt - momentum / (1 + momentum) * previous, rebuilt), None

    rest = jnp.zeros_like(magnitudes, complex_dtype(S.dtype))
    start = rest + (1 if key is None else noise_like(key, rest))
    (direction, _), _ = jax.lax.scan(project, (start, rest), length=n_iter)
    return audio(direction).signal()
