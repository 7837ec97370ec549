"""Harmonic and percussive separation by median filters (Fitzgerald, 2010)."""

import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array
from jaxdsp._core.extension import source_positions
from jaxdsp._core.framing import Framing
from jaxdsp._core.guarded import magnitude, quotient, raised
from jaxdsp._core.track import Signal, Track
from jaxdsp._core.windows import Window, checked_framing
from jaxdsp._kernels.framed import Analysis, framed
from jaxdsp._kernels.median import running_median
from jaxdsp._spectral.inverse import invert

_LARGEST_KERNEL = 127


def hpss(
    x: Signal,
    n_fft: int = 2048,
    hop_length: int | None = None,
    *,
    kernel_size: int | tuple[int, int] = 31,
    power: float = 2.0,
    margin: float | tuple[float, float] = 1.0,
    win_length: int | None = None,
    window: Window = "hann",
    center: bool = True,
    pad_mode: str = "constant",
) -> tuple[Signal, Signal]:
    """Splits audio into its harmonic and percussive parts, as `librosa.effects.hpss` does.

    Args:
        x: Shape `(..., samples)`. The other arguments are as for `hpss_spectrogram` and `stft`.

    Returns:
        The harmonic part and the percussive part, each shaped like `x`.

    Example:
        >>> harmonic, percussive = dsp.hpss(jnp.zeros(2000).at[1000].set(1), 64)
        >>> round(float(harmonic[1000]), 3), round(float(percussive[1000]), 3)
        (0.0, 1.0)
    """
    track = Track.of(x)
    framing = checked_framing(n_fft, hop_length, win_length, window, center, pad_mode, track.dtype)
    return _split_audio(track, *framing, _checked(kernel_size, margin, power))


def hpss_spectrogram(
    S: Signal,
    *,
    kernel_size: int | tuple[int, int] = 31,
    power: float = 2.0,
    margin: float | tuple[float, float] = 1.0,
    mask: bool = False,
) -> tuple[Signal, Signal]:
    """Splits a spectrogram into harmonic and percussive parts, as `librosa.decompose.hpss` does.

    Args:
        S: Magnitudes or a complex STFT, shape `(..., bins, frames)`.
        kernel_size: The medians' widths in frames and in bins, or one for both; up to 127.
        power: The exponent of the soft masks. With `math.inf` they are 0 or 1.
        margin: The factor, from 1, by which a part must exceed the other; or one for each. At 1
            the parts sum to `S`.
        mask: Whether to return the masks instead.

    Returns:
        The harmonic part and the percussive part, each shaped like `S`.

    Example:
        >>> dsp.hpss_spectrogram(jnp.zeros((3, 3)).at[1].set(2), kernel_size=3)[0][1]
        Array([2., 2., 2.], dtype=float32)
    """
    track = Track.of(S, "S", rank=2, complex_ok=True)
    parts = _split(track, _checked(kernel_size, margin, power), checks.flag("mask", mask))
    return parts[0].signal(), parts[1].signal()


def _pair(name: str, value: Any, check: Callable[..., Any], *limits: float) -> tuple[Any, ...]:
    values = value if isinstance(value, tuple | list) else (value, value)
    if len(values) != 2:
        raise ValueError(f"{name} must be one number or two, got {value!r}")
    return tuple(check(name, v, *limits) for v in values)


def _checked(kernel_size: Any, margin: Any, power: float) -> tuple[Any, ...]:
    return (
        _pair("kernel_size", kernel_size, checks.integer, 1, _LARGEST_KERNEL),
        _pair("margin", margin, checks.number, 1),
        power if power == math.inf else checks.positive("power", power),
    )


def _mask(own: Array, other: Array, power: float, tie: float) -> Array:
    if power == math.inf:
        return (own > other).astype(own.dtype)
    larger = jnp.maximum(own, other)
    own, other = (raised(quotient(part, larger), power) for part in (own, other))
    return jnp.where(own + other == 0, tie, quotient(own, own + other))


@jax.jit(static_argnums=(1, 2))
def _split(S: Track, options: tuple[Any, ...], masks_only: bool) -> list[Track]:
    (frames, bins), margins, power = options
    values = S.filled()
    sizes = S.with_data(magnitude(values))
    if not values.size:
        return [sizes if masks_only else S.with_data(values)] * 2
    along = Framing(frames, 1, frames // 2, mode="symmetric").extend(sizes, S.size)
    places = np.arange(values.shape[-2] + bins - 1, dtype=np.int32) - bins // 2
    across = sizes.data[..., source_positions(places, np.int32(values.shape[-2]), "symmetric"), :]
    steady = running_median(along, frames)
    sudden = running_median(jax.lax.collapse(across, -2), bins, S.size).reshape(values.shape)
    tie = 0.5 if margins == (1, 1) else 0.0
    masks = [
        _mask(steady, margins[0] * sudden, power, tie),
        _mask(sudden, margins[1] * steady, power, tie),
    ]
    return [S.with_data(S.with_data(m).filled() if masks_only else m * values) for m in masks]


@jax.jit(static_argnums=(1, 3))
def _split_audio(
    x: Track, framing: Framing, window: Array, options: tuple[Any, ...]
) -> tuple[Signal, Signal]:
    parts = _split(framed(x, Analysis(framing, None), window), options, False)
    harmonic, percussive = (invert(S, window, framing, x.size, x.lengths).signal() for S in parts)
    return harmonic, percussive
