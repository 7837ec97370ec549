"""Changes of speed, of duration alone, and of pitch alone."""

import dataclasses
import functools
import math
from fractions import Fraction
from typing import Any, overload

import numpy as np

from jaxdsp._boundary import (
    Kind,
    Padded,
    Signal,
    Track,
    as_track,
    check_time_is_last,
    replayable,
    run,
)
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, cast, complex_dtype, real_dtype
from jaxdsp._core.fractions import nearest_length, resampled_length, scale_divmod
from jaxdsp._core.slicing import resize_time, take_run
from jaxdsp._core.windows import Window
from jaxdsp._effects.rate import Bounds, Rate, checked_rate, checked_transposition
from jaxdsp._framing.blocks import block_size
from jaxdsp._framing.extension import PadMode
from jaxdsp._framing.framing import Framing
from jaxdsp._ops.resample.polyphase import Polyphase
from jaxdsp._ops.stft.op import transform_frames
from jaxdsp._ops.stft.transform import FrameTransform
from jaxdsp._ops.synthesis.op import synthesis
from jaxdsp._ops.varispeed.op import read_at_speed
from jaxdsp._ops.vocoder.op import vocoder
from jaxdsp._resampling.resample import apply_polyphase, checked_filter
from jaxdsp._spectral.inverse import finish_inverse, inverse_stft
from jaxdsp._spectral.stft import stft_for

# A concrete ratio is resampled by a fraction with terms this small, which is several times quicker,
# if that is within a part in a million.
_SMALL_TERMS = 4096


@overload
def phase_vocoder(
    X: Kind | ArrayLike, rate: ArrayLike, *, bounds: None = None, phase_lock: bool = ...
) -> Kind: ...
@overload
def phase_vocoder(
    X: Signal, rate: ArrayLike, *, bounds: tuple[float, float], phase_lock: bool = ...
) -> Padded: ...
@replayable
def phase_vocoder(
    X: Kind | ArrayLike, rate: ArrayLike, *, bounds: Bounds = None, phase_lock: bool = True
) -> Any:
    """Stretches an STFT in time. Rounding does not build up in the phase.

    Args:
        X: Complex, shape `(..., bins, frames)`.
        rate: From 1/16 to 16; above 1 is faster.
        bounds: The least and the greatest rate. With them, `rate` may be traced, and may be an
            array for some leading axes of `X`.
        phase_lock: Whether the bins around each peak keep their phases relative to it (Laroche and
            Dolson, 1999). That keeps a note's level. False gives librosa's values, in which a note
            that starts after silence can lose 15 dB.

    Returns:
        Shape `(..., bins, ceil(frames / rate))`; with `bounds`, a `Padded`.

    See Also:
        `time_stretch` takes and gives audio.

    References:
        J. Laroche and M. Dolson, "Improved phase vocoder time-scale modification of audio", 1999.

    Example:
        >>> turning = dsp.phase_vocoder(jnp.array([[1, 1j, -1, -1j]]), 2.0)
        >>> jnp.angle(turning, deg=True).round()
        Array([[ 0., 90.]], dtype=float32)
    """
    track = as_track(X, "X", rank=2, complex_ok=True)
    checked = checked_rate("rate", rate, bounds, track.data.shape[:-2])
    return run(_vocode, track, checked, locked=checks.flag("phase_lock", phase_lock))


@overload
def time_stretch(
    x: Kind | ArrayLike,
    rate: ArrayLike,
    *,
    bounds: None = None,
    phase_lock: bool = ...,
    n_fft: int = ...,
    hop_length: int | None = ...,
    win_length: int | None = ...,
    window: Window = ...,
    center: bool = ...,
    pad_mode: PadMode = ...,
) -> Kind: ...
@overload
def time_stretch(
    x: Signal,
    rate: ArrayLike,
    *,
    bounds: tuple[float, float],
    phase_lock: bool = ...,
    n_fft: int = ...,
    hop_length: int | None = ...,
    win_length: int | None = ...,
    window: Window = ...,
    center: bool = ...,
    pad_mode: PadMode = ...,
) -> Padded: ...
@replayable
def time_stretch(
    x: Kind | ArrayLike,
    rate: ArrayLike,
    *,
    bounds: Bounds = None,
    phase_lock: bool = True,
    n_fft: int = 2048,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Window = "hann",
    center: bool = True,
    pad_mode: PadMode = "constant",
) -> Any:
    """Changes duration but not pitch.

    Args:
        x: Shape `(..., samples)`.
        rate: From 1/16 to 16; above 1 is faster. Under `jit`, each concrete rate compiles anew.
        bounds: The least and the greatest rate. With them, `rate` may be traced, and may be an
            array for some leading axes of `x`, as a `Padded`'s lengths are. It is then clamped to
            the bounds and rounded to a multiple of 2**-20, and has no gradient.
        phase_lock: Whether the bins around each peak keep their phases relative to it (Laroche and
            Dolson, 1999). That keeps a note's level. False gives librosa's values, in which a note
            that starts after silence can lose 15 dB.
        n_fft: The frame length, which is also that of the FFT.
        hop_length: The step between frames; by default a quarter of the window.
        win_length: The window's length, by default `n_fft`. A shorter window is centred.
        window: A name or tuple for `scipy.signal.get_window`, a function of the length, or the
            values.
        center: Whether to extend the signal so that frame `t` is centred on sample
            `t * hop_length`.
        pad_mode: How the ends are extended: "constant" (zeros), "reflect", "symmetric" or "edge".

    Returns:
        Shape `(..., round(samples / rate))`. With `bounds`, a `Padded` as long as the slowest.

    See Also:
        `speed` changes the pitch too, and `phase_vocoder` works on an STFT.

    References:
        J. Laroche and M. Dolson, "Improved phase vocoder time-scale modification of audio", 1999.

    Example:
        >>> dsp.time_stretch(jnp.ones((2, 9000)), [1.0, 1.5], bounds=(0.9, 1.5)).lengths
        Array([9000, 6000], dtype=int32)
    """
    track = as_track(x)
    stft = stft_for(track, n_fft, hop_length, win_length, window, center, pad_mode)
    checked = checked_rate("rate", rate, bounds, track.data.shape[:-1])
    return run(_stretch, track, stft, checked, locked=checks.flag("phase_lock", phase_lock))


@overload
def speed(x: Kind | ArrayLike, factor: ArrayLike, *, bounds: None = None) -> Kind: ...
@overload
def speed(x: Signal, factor: ArrayLike, *, bounds: tuple[float, float]) -> Padded: ...
@replayable
def speed(x: Kind | ArrayLike, factor: ArrayLike, *, bounds: Bounds = None) -> Any:
    """Plays faster or slower, which changes duration and pitch together.

    Args:
        x: Shape `(..., samples)`.
        factor: From 1/16 to 16; above 1 is faster. The quality is `resample`'s "high", or with
            `bounds` its "medium".
        bounds: The least and the greatest factor. With them, `factor` may be traced, and may be an
            array for some leading axes of `x`.

    Returns:
        Shape `(..., ceil(samples / factor))`; with `bounds`, a `Padded`.

    See Also:
        `time_stretch` and `pitch_shift` change one of the two, and `augment.speed` draws the
        factor.

    Example:
        >>> dsp.speed(jnp.ones(1100), 1.1).shape
        (1000,)
    """
    track = as_track(x, complex_ok=True)
    check_time_is_last(track)
    return run(change_speed, track, checked_rate("factor", factor, bounds, track.data.shape[:-1]))


@replayable
def pitch_shift(
    x: Kind | ArrayLike,
    sample_rate: float,
    n_steps: ArrayLike,
    *,
    bounds: Bounds = None,
    phase_lock: bool = True,
    bins_per_octave: int = 12,
    n_fft: int = 2048,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Window = "hann",
    center: bool = True,
    pad_mode: PadMode = "constant",
) -> Kind:
    """Changes pitch but not duration: `time_stretch`, then `speed`.

    Args:
        x: Shape `(..., samples)`.
        sample_rate: In Hz. The result does not depend on it.
        n_steps: How far up, within four octaves; it may be fractional or negative.
        bounds: The least and the greatest `n_steps`, which may then vary as in `time_stretch`.
        phase_lock: Whether the bins around each peak keep their relative phases, which keeps a
            note's level. False gives librosa's values.
        bins_per_octave: Steps in an octave.
        n_fft: The frame length, which is also that of the FFT.
        hop_length: The step between frames; by default a quarter of the window.
        win_length: The window's length, by default `n_fft`. A shorter window is centred.
        window: A name or tuple for `scipy.signal.get_window`, a function of the length, or the
            values.
        center: Whether to extend the signal so that frame `t` is centred on sample
            `t * hop_length`.
        pad_mode: How the ends are extended: "constant" (zeros), "reflect", "symmetric" or "edge".

    Returns:
        The shape and the kind of `x`.

    See Also:
        `augment.pitch_shift` draws the interval.

    References:
        J. Laroche and M. Dolson, "Improved phase vocoder time-scale modification of audio", 1999.

    Example:
        >>> a3 = np.sin(2 * np.pi * 220 / 8000 * np.arange(8000))
        >>> int(abs(dsp.fft.rfft(dsp.pitch_shift(a3, 8000, 12))).argmax())
        440
    """
    track = as_track(x)
    checks.positive("sample_rate", sample_rate)
    stft = stft_for(track, n_fft, hop_length, win_length, window, center, pad_mode)
    octave = checks.integer("bins_per_octave", bins_per_octave, 1, 1200)
    faster = checked_transposition(n_steps, bounds, track.data.shape[:-1], octave)
    return run(change_pitch, track, stft, faster, locked=checks.flag("phase_lock", phase_lock))


def _positions(X: Track, rate: Rate, steps: Array) -> tuple[Array, Array]:
    """The input frame at or before each of these outputs, and how far past it the output lies."""
    top, bottom = rate.terms(X.data.ndim - 1)
    frames, remainders = scale_divmod(steps, top, bottom)
    return frames, cast(remainders.astype(real_dtype(X.dtype)) / bottom, real_dtype(X.dtype))


def _vocode(X: Track, rate: Rate, *, locked: bool) -> Track:
    X = rate.with_lengths_for(X)
    size, counts = rate.lengths(X, resampled_length)
    spectra = cast(X.data, complex_dtype(X.dtype))
    valid = (X.per_row(X.lengths, 2), X.per_row(counts, 2))
    positions = _positions(X, rate, X.xp.arange(size, dtype=np.int32))
    y, _ = vocoder(spectra, valid, *positions, None, locked, X.runtime)
    return X.with_data(y, counts, zeroed=True)


def _stretch(x: Track, stft: FrameTransform, rate: Rate, *, locked: bool) -> Track:
    xp, x, framing = x.xp, rate.with_lengths_for(x), stft.framing
    have = framing.count(x.lengths)
    grid = x.with_data(np.empty((0, framing.count(x.size))), have)
    total, counts = rate.lengths(grid, resampled_length)
    size, lengths = rate.lengths(x, nearest_length)
    together = block_size(
        x.runtime, (*x.data.shape[:-1], total), math.ceil(max(rate.fastest, 1)) * framing.size
    )
    if together == total:
        return inverse_stft(
            _vocode(transform_frames(x, stft), rate, locked=locked), stft, size, lengths
        )
    bare = stft.with_framing(Framing(framing.size, framing.hop))
    samples = framing.extend(x, grid.size)

    def block(first: Any, count: int, phases: Array | None) -> tuple[Array, Array]:
        steps = first + xp.arange(count, dtype=np.int32)
        frames, shares = _positions(x.with_data(x.data[..., None, :]), rate, steps)
        start, reach = frames[..., 0], math.ceil(count * rate.fastest) + 2
        X = transform_frames(
            x.unpadded_like(take_run(samples, start * framing.hop, bare.framing.span(reach))), bare
        ).data
        valid = (
            xp.clip(x.per_row(have) - start, 0, reach),
            xp.clip(x.per_row(counts) - first, 0, count),
        )
        Y, phases = vocoder(X, valid, frames - frames[..., :1], shares, phases, locked, x.runtime)
        span, window = bare.framing.span(count), stft.window / framing.size
        return synthesis(
            Y, np.asarray(span, np.int32), valid[1], window, bare.framing, span, x.runtime
        ), phases

    y = framing.overlap_add_blocks(x.runtime, block, None, total, together)[..., framing.left :]
    return x.with_data(
        finish_inverse(resize_time(y, size), stft, x.per_row(counts), total, x.runtime), lengths
    )


def change_speed(x: Track, rate: Rate) -> Track:
    """`x` at another speed."""
    x = rate.with_lengths_for(x)
    size, lengths = rate.lengths(x, resampled_length)
    if rate.steps is not None:
        steps = x.per_row(rate.steps)
        return read_at_speed(x, steps, rate.unit, rate.most / rate.unit, size, lengths)
    # The zeros let a clip run to the exact fraction's length.
    longer = x.unpadded_like(resize_time(x.fill_padding(), x.size + x.size // 2**16 + 1))
    y = apply_polyphase(longer, filter_=_filter(rate.least, rate.unit)).data
    return x.with_data(resize_time(y, size), lengths)


@functools.lru_cache(maxsize=64)
def _filter(top: int, bottom: int) -> Polyphase:
    near = (exact := Fraction(top, bottom)).limit_denominator(_SMALL_TERMS)
    ratio = near if abs(near / exact - 1) < 1e-6 else exact.limit_denominator(2**18)
    return checked_filter(*ratio.as_integer_ratio(), "high")


def change_pitch(x: Track, stft: FrameTransform, faster: Rate, *, locked: bool) -> Track:
    """`x` at another pitch."""
    slowed = _stretch(x, stft, dataclasses.replace(faster, inverted=True), locked=locked)
    return x.with_data(resize_time(change_speed(slowed, faster).fill_padding(), x.size))
