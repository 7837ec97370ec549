"""Harmonic and percussive separation by median filters (Fitzgerald, 2010)."""

import dataclasses
import math
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from jaxdsp._boundary import Kind, Track, as_track, replayable, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, namespace
from jaxdsp._core.safe_math import maximum_or_nan, safe_divide, safe_power
from jaxdsp._core.windows import Window
from jaxdsp._framing.blocks import map_segments
from jaxdsp._framing.extension import PadMode, source_positions
from jaxdsp._framing.framing import Framing
from jaxdsp._ops.elementwise.op import Elementwise, fused_magnitude
from jaxdsp._ops.median.op import running_median
from jaxdsp._ops.stft.op import transform_frames
from jaxdsp._ops.stft.transform import FrameTransform
from jaxdsp._spectral.inverse import inverse_stft
from jaxdsp._spectral.stft import stft_for

_LARGEST_KERNEL = 127


@replayable
def hpss(
    x: Kind | ArrayLike,
    n_fft: int = 2048,
    hop_length: int | None = None,
    *,
    kernel_size: int | tuple[int, int] = 31,
    power: float = 2.0,
    margin: float | tuple[float, float] = 1.0,
    win_length: int | None = None,
    window: Window = "hann",
    center: bool = True,
    pad_mode: PadMode = "constant",
) -> tuple[Kind, Kind]:
    """Splits audio into its harmonic and percussive parts, as `librosa.effects.hpss` does.

    Args:
        x: Shape `(..., samples)`.
        n_fft: The frame length, which is also that of the FFT.
        hop_length: The step between frames; by default a quarter of the window.
        kernel_size: The medians' widths in frames and in bins, or one for both; up to 127.
        power: The exponent of the soft masks. With `math.inf` they are 0 or 1.
        margin: The factor, from 1, by which a part must exceed the other; or one for each. At 1 the
            parts sum to `x`.
        win_length: The window's length, by default `n_fft`. A shorter window is centred.
        window: A name or tuple for `scipy.signal.get_window`, a function of the length, or the
            values.
        center: Whether to extend the signal so that frame `t` is centred on sample
            `t * hop_length`.
        pad_mode: How the ends are extended: "constant" (zeros), "reflect", "symmetric" or "edge".

    Returns:
        The harmonic part and the percussive part, each shaped like `x`.

    See Also:
        `hpss_spectrogram` takes a spectrogram, and can give the masks.

    References:
        D. Fitzgerald, "Harmonic/percussive separation using median filtering", 2010.

    Example:
        >>> harmonic, percussive = dsp.hpss(jnp.zeros(2000).at[1000].set(1), 64)
        >>> round(float(harmonic[1000]), 3), round(float(percussive[1000]), 3)
        (0.0, 1.0)
    """
    track = as_track(x)
    stft = stft_for(track, n_fft, hop_length, win_length, window, center, pad_mode)
    return run(_split_audio, track, stft, _checked_separation(kernel_size, margin, power))


@replayable
def hpss_spectrogram(
    S: Kind | ArrayLike,
    *,
    kernel_size: int | tuple[int, int] = 31,
    power: float = 2.0,
    margin: float | tuple[float, float] = 1.0,
    mask: bool = False,
) -> tuple[Kind, Kind]:
    """Splits a spectrogram into harmonic and percussive parts, as `librosa.decompose.hpss` does.

    Args:
        S: Magnitudes or a complex STFT, shape `(..., bins, frames)`.
        kernel_size: The medians' widths in frames and in bins, or one for both; up to 127.
        power: The exponent of the soft masks. With `math.inf` they are 0 or 1.
        margin: The factor, from 1, by which a part must exceed the other; or one for each. At 1 the
            parts sum to `S`.
        mask: Whether to return the masks instead.

    Returns:
        The harmonic part and the percussive part, each shaped like `S`.

    See Also:
        `hpss` takes and gives audio.

    References:
        D. Fitzgerald, "Harmonic/percussive separation using median filtering", 2010.

    Example:
        >>> dsp.hpss_spectrogram(jnp.zeros((3, 3)).at[1].set(2), kernel_size=3)[0][1]
        Array([2., 2., 2.], dtype=float32)
    """
    track = as_track(S, "S", rank=2, complex_ok=True)
    separation = _checked_separation(kernel_size, margin, power)
    return run(_split, track, separation, masks_only=checks.flag("mask", mask))


def _pair(name: str, value: Any, check: Callable[..., Any], *limits: float) -> tuple[Any, ...]:
    values = value if isinstance(value, tuple | list) else (value, value)
    if len(values) != 2:
        raise ValueError(f"{name} must be one number or two, got {value!r}")
    return tuple(check(name, v, *limits) for v in values)


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class _Separation:
    margins: tuple[float, ...]
    tie: float  # Each mask, where both medians are zero.
    widths: tuple[int, ...] = jax.tree.static()
    power: float = jax.tree.static()


def _checked_separation(kernel_size: object, margin: object, power: float) -> _Separation:
    margins = _pair("margin", margin, checks.number, 1)
    widths = _pair("kernel_size", kernel_size, checks.integer, 1, _LARGEST_KERNEL)
    return _Separation(margins, 0.5 * (margins == (1, 1)), widths, checks.exponent("power", power))


def _mask(own: Array, other: Array, power: float, tie: float) -> Array:
    if power == math.inf:
        return (own > other).astype(own.dtype)
    xp = namespace(own)
    most = maximum_or_nan(own, other)
    own, other = (safe_power(safe_divide(part, most), power) for part in (own, other))
    return xp.where(own + other == 0, tie, safe_divide(own, own + other))


@Elementwise
def _masked_parts(
    harmonic: Array,
    percussive: Array,
    S: Array,
    tie: float,
    *margins: float,
    power: float,
    masks: bool,
) -> tuple[Array, ...]:
    pairs = (harmonic, margins[0] * percussive), (percussive, margins[1] * harmonic)
    found = [_mask(own, other, power, tie) for own, other in pairs]
    return tuple(mask if masks else mask * S for mask in found)


def _split(S: Track, separation: _Separation, *, masks_only: bool) -> tuple[Track, ...]:
    (frames, bins), values = separation.widths, S.fill_padding()
    magnitudes = S.with_data(fused_magnitude(values, runtime=S.runtime))
    if 0 in values.shape:
        return (magnitudes if masks_only else S,) * 2
    along = Framing(frames, 1, frames // 2, mode="symmetric").extend(magnitudes, S.size)
    places = np.arange(values.shape[-2] + bins - 1, dtype=np.int32) - bins // 2
    mirrored = source_positions(places, np.asarray(values.shape[-2], np.int32), "symmetric")
    across = magnitudes.data[..., mirrored, :].reshape(*values.shape[:-2], len(places) * S.size)
    harmonic = running_median(along, ((frames, 1),), S.runtime)
    percussive = running_median(across, ((bins, S.size),), S.runtime).reshape(values.shape)
    operands = harmonic, percussive, values, separation.tie, *separation.margins
    parts = _masked_parts(*operands, runtime=S.runtime, power=separation.power, masks=masks_only)
    return tuple(map(S.with_data, parts))


def _split_audio(x: Track, stft: FrameTransform, separation: _Separation) -> tuple[Track, ...]:
    def separate(x: Track) -> list[Array]:
        parts = _split(transform_frames(x, stft), separation, masks_only=False)
        return [inverse_stft(S, stft, x.size, x.lengths).data for S in parts]

    size, hop = stft.framing.size, stft.framing.hop
    parts = map_segments(
        x, separate, hop, separation.widths[0] // 2 * hop + size + hop, -(-size // hop)
    )
    return tuple(x.with_data(y[..., : x.size]) for y in parts)
