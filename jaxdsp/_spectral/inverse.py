"""From spectra back to audio."""

import functools
from typing import Any

import jax
import numpy as np

from jaxdsp._boundary import Kind, Track, as_track, replayable, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import (
    Array,
    ArrayLike,
    as_array,
    cast,
    complex_dtype,
    is_traced,
    namespace,
    real_dtype,
)
from jaxdsp._core.slicing import resize_time
from jaxdsp._core.windows import Window
from jaxdsp._framing.extension import PadMode
from jaxdsp._framing.framing import Center, Framing
from jaxdsp._ops.elementwise.op import Elementwise, subtract_scaled
from jaxdsp._ops.noise.op import Key, noise_like
from jaxdsp._ops.stft.op import transform_frames
from jaxdsp._ops.stft.transform import FrameTransform
from jaxdsp._ops.synthesis.op import synthesis
from jaxdsp._ops.synthesis.window_power import window_power
from jaxdsp._runtime import Runtime
from jaxdsp._spectral.stft import checked_stft
from jaxdsp._spectral.two_sided import two_sided_synthesis


@replayable
def istft(
    X: Kind | ArrayLike,
    n_fft: int | None = None,
    hop_length: int | None = None,
    *,
    win_length: int | None = None,
    window: Window = "hann",
    center: Center = True,
    length: ArrayLike | None = None,
    onesided: bool = True,
) -> Kind:
    """The least-squares inverse of `stft`, which must be given the same framing and window.

    A sample that no window covers comes out as zero.

    Args:
        X: Complex, shape `(..., bins, frames)`.
        n_fft: By default `2 * (bins - 1)`, so it must be given if it was odd.
        hop_length: The step between frames; by default a quarter of the window.
        win_length: The window's length, by default `n_fft`. A shorter window is centred.
        window: A name or tuple for `scipy.signal.get_window`, a function of the length, or the
            values.
        center: "same" gives `hop_length` samples for each frame, as the head of Vocos does.
        length: The exact number of samples; by default what the frames span. For a `Padded` it may
            also be one length for each clip, such as the original signal's `lengths`.
        onesided: False for the STFT of a complex signal, whose `n_fft` is its number of bins.

    Returns:
        Shape `(..., samples)`.

    See Also:
        `griffinlim` estimates the phases, if there are only magnitudes.

    References:
        D. Griffin and J. Lim, "Signal estimation from modified short-time Fourier transform", 1984.

    Example:
        >>> x = jnp.sin(jnp.arange(1000.0))
        >>> bool(abs(dsp.istft(dsp.stft(x, 128), length=1000) - x).max() < 1e-5)
        True
    """
    track = as_track(X, "X", rank=2, complex_ok=True)
    options = hop_length, win_length, window, center, "constant"
    stft = _checked_forward(track, "X", n_fft, *options, onesided=checks.flag("onesided", onesided))
    lengths = None if length is None else as_array("length", length)
    if lengths is None or (lengths.ndim == 0 and not is_traced(lengths)):
        return run(
            _istft, track, stft, None, length=_checked_length(length), onesided=bool(onesided)
        )
    if (
        not track.is_padded
        or lengths.shape != track.lengths.shape
        or lengths.dtype.kind not in "iu"
    ):
        raise ValueError(
            f"length must be a concrete integer, or shaped like a Padded's lengths; got {length}"
        )
    return run(_istft, track, stft, lengths, length=None, onesided=bool(onesided))


@replayable
def griffinlim(
    S: Kind | ArrayLike,
    n_fft: int | None = None,
    hop_length: int | None = None,
    *,
    n_iter: int = 32,
    momentum: float = 0.99,
    key: jax.Array | None = None,
    win_length: int | None = None,
    window: Window = "hann",
    center: Center = True,
    pad_mode: PadMode = "constant",
    length: int | None = None,
) -> Kind:
    """Estimates audio from STFT magnitudes by the fast Griffin-Lim algorithm.

    Args:
        S: Magnitudes, shape `(..., bins, frames)`.
        n_fft: The frame length; by default `2 * (bins - 1)`.
        hop_length: The step between frames; by default a quarter of the window.
        n_iter: The number of projections.
        momentum: From 0, the classical algorithm, to 1.
        key: Draws the starting phases. Without one they are zero.
        win_length: The window's length, by default `n_fft`. A shorter window is centred.
        window: A name or tuple for `scipy.signal.get_window`, a function of the length, or the
            values.
        center: Whether to extend the signal so that frame `t` is centred on sample
            `t * hop_length`.
        pad_mode: How the ends are extended: "constant" (zeros), "reflect", "symmetric" or "edge".
        length: The exact number of samples.

    Returns:
        Shape `(..., samples)`.

    See Also:
        `istft` is the exact inverse, if the phases are known.

    References:
        D. Griffin and J. Lim, "Signal estimation from modified short-time Fourier transform", 1984.

        N. Perraudin, P. Balazs and P. L. Søndergaard, "A fast Griffin-Lim algorithm", 2013.

    Example:
        >>> S = dsp.spectrogram(jnp.sin(jnp.arange(1024.0)), 128, power=1.0)
        >>> dsp.griffinlim(S, key=jax.random.key(0)).shape
        (1024,)
    """
    track = as_track(S, "S", rank=2)
    stft = _checked_forward(track, "S", n_fft, hop_length, win_length, window, center, pad_mode)
    n_iter, length = checks.integer("n_iter", n_iter, 0, 10**6), _checked_length(length)
    momentum = checks.number("momentum", momentum, 0, 1)
    seed = None if key is None else track.runtime.checked_key(key)
    inertia = momentum / (1 + momentum)
    return run(_griffinlim, track, stft, seed, inertia, length=length, n_iter=n_iter)


def _checked_length(length: object) -> int | None:
    return None if length is None else checks.integer("length", length, 0)


def _checked_forward(
    X: Track, name: str, n_fft: int | None, *options: Any, onesided: bool = True
) -> FrameTransform:
    """The STFT that would have given `X`."""
    bins = X.data.shape[-2]
    n_fft = (2 * (bins - 1) if onesided else bins) if n_fft is None else n_fft
    stft = checked_stft(real_dtype(X.dtype), n_fft, *options)
    if (expected := stft.framing.bins if onesided else stft.framing.size) != bins:
        raise ValueError(f"{name} must have {expected} bins for n_fft={n_fft}, got {bins}")
    checks.integer("the inverse's length", stft.framing.span(X.size), 0)
    return stft


def divide_by_window_power(y: Array, power: Array, window: Array, runtime: Runtime) -> Array:
    """Divides by the window power. Where that is at rounding level, the result is zero."""
    return _divide_where_covered(
        y, power, (8 * np.finfo(power.dtype).eps) ** 2 * (window**2).max(), runtime=runtime
    )


@Elementwise
def _divide_where_covered(y: Array, power: Array, least: Array) -> Array:
    xp, covered = namespace(power), power > least
    return y * xp.where(covered, 1 / xp.where(covered, power, 1), 0)


def inverse_stft(
    X: Track, stft: FrameTransform, size: int, lengths: Array, onesided: bool = True
) -> Track:
    """The inverse STFT, as `lengths` valid samples padded to `size`."""
    counts, framing, window = X.per_row(X.lengths, 2), stft.framing, stft.window
    frames_at = Framing(framing.size, framing.hop, framing.left)
    scaled_window = window / framing.size
    spectra = cast(X.data, complex_dtype(X.dtype))
    add = synthesis if onesided else two_sided_synthesis
    y = add(spectra, X.per_row(lengths, 2), counts, scaled_window, frames_at, size, X.runtime)
    return X.with_data(finish_inverse(y, stft, counts, X.size, X.runtime), lengths)


def finish_inverse(
    y: Array, stft: FrameTransform, counts: Array, frames: int, runtime: Runtime
) -> Array:
    """Completes the inverse, from the sum of the first `counts` of so many windowed frames."""
    power = window_power(stft.window, counts, frames, stft.framing.hop, runtime=runtime)
    return divide_by_window_power(
        y, resize_time(power[..., stft.framing.left :], y.shape[-1]), stft.window, runtime
    )


def inverse_lengths(X: Track, framing: Framing, length: int | None) -> tuple[int, Array]:
    """The `size` and `lengths` for `inverse_stft`: the frames' own, unless `length` is given."""
    if length is None:
        return framing.span(X.size), framing.span(X.xp.asarray(X.lengths))
    return length, X.xp.full_like(X.lengths, length)


def _istft(
    X: Track, stft: FrameTransform, lengths: Array | None, *, length: int | None, onesided: bool
) -> Track:
    if lengths is None:
        return inverse_stft(X, stft, *inverse_lengths(X, stft.framing, length), onesided)
    size = stft.framing.span(X.size + 1)  # The longest signal that has so many frames fits.
    return inverse_stft(X, stft, size, X.xp.clip(lengths.astype(np.int32), 0, size), onesided)


def _griffinlim(
    S: Track,
    stft: FrameTransform,
    key: Key | None,
    inertia: float,
    *,
    length: int | None,
    n_iter: int,
) -> Track:
    magnitudes, extent = S.fill_padding(), inverse_lengths(S, stft.framing, length)

    with_magnitudes = functools.partial(_with_phase_of, magnitudes, runtime=S.runtime)

    def audio(spectra: Array) -> Track:
        return inverse_stft(S.with_data(spectra), stft, *extent)

    def project(signals: tuple[Array, Array], step: Any) -> tuple[Array, Array]:
        # The STFT is linear, so momentum is applied to the audio, which is smaller. The starting
        # phases are no estimate, so it begins with the second projection.
        ahead = start.with_data(
            subtract_scaled(signals[0], inertia * (step > 0), signals[1], runtime=S.runtime)
        )
        return audio(
            with_magnitudes(resize_time(transform_frames(ahead, stft).data, S.size))
        ).data, signals[0]

    ones = S.xp.broadcast_to(
        S.xp.ones_like(magnitudes[..., :1], complex_dtype(S.dtype)), magnitudes.shape
    )
    start = audio(with_magnitudes(ones if key is None else noise_like(key, ones, S.runtime)))
    return start.with_data(S.runtime.for_each(range(n_iter), project, (start.data, start.data))[0])


@Elementwise
def _with_phase_of(magnitudes: Array, direction: Array) -> Array:
    xp, power = namespace(magnitudes), direction.real**2 + direction.imag**2
    audible = ~(power <= np.finfo(power.dtype).tiny ** 0.5)
    return direction * xp.where(audible, magnitudes / xp.sqrt(xp.where(audible, power, 1)), 0)
