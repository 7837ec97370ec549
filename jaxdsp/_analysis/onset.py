"""Spectral flux, with the maximum filter of Böck and Widmer (2013)."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any, Unpack

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._analysis.events import FrameUnits
from jaxdsp._boundary import Kind, Signal, Track, replayable, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike
from jaxdsp._core.safe_math import maximum_or_nan
from jaxdsp._core.slicing import shift_time
from jaxdsp._filters.state_space import apply_sections, to_state_space
from jaxdsp._ops.elementwise.op import Elementwise
from jaxdsp._ops.log_stft.op import log_bands
from jaxdsp._ops.median.op import running_median
from jaxdsp._ops.stft.transform import FrameTransform
from jaxdsp._runtime import Runtime
from jaxdsp._spectral.decibels import checked_floors, power_in_decibels
from jaxdsp._spectral.mel import MelNorm, MelOptions, checked_mel, melspectrogram
from jaxdsp._spectral.sources import audio_or_features

_N_FFT = 2048


class OnsetOptions(MelOptions, total=False):
    """What `onset_strength` passes to `melspectrogram`."""

    norm: MelNorm


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Flux:
    """The steps of `onset_strength`. Without `mel`, it starts from bands in dB."""

    mel: FrameTransform | None
    shift: int = jax.tree.static()
    median: bool = jax.tree.static()
    lag: int = jax.tree.static(default=1)
    max_size: int = jax.tree.static(default=1)
    detrend: bool = jax.tree.static(default=False)


@replayable
def onset_strength(
    x: Kind | ArrayLike | None = None,
    sample_rate: float | None = None,
    n_fft: int = _N_FFT,
    hop_length: int = 512,
    *,
    S: Kind | ArrayLike | None = None,
    lag: int = 1,
    max_size: int = 1,
    detrend: bool = False,
    center: bool = True,
    aggregate: Callable[..., Any] | None = None,
    **mel_options: Unpack[OnsetOptions],
) -> Kind:
    """The mean rise of the mel bands in dB, with librosa's values.

    Args:
        x: Shape `(..., samples)`.
        sample_rate: In Hz.
        n_fft: The frame length, which is also that of the FFT.
        hop_length: The step between frames, in samples.
        S: Bands in dB, `(..., bands, frames)`, in place of `x` and `sample_rate`.
        lag: The number of frames over which a rise is measured.
        max_size: A rise is measured from the loudest of this many neighbouring bands, which
            suppresses vibrato.
        detrend: Whether to remove the result's slowly varying mean.
        center: Whether to delay the result by `n_fft // (2 * hop_length)` frames. The frames
            themselves are always centred.
        aggregate: `np.mean`, the default, or `np.median`.
        **mel_options: Further arguments for `melspectrogram`, such as `n_mels`, `fmax` and
            `window`.

    Returns:
        Shape `(..., frames)`.

    See Also:
        `onset_detect` picks its peaks, and `beat_track` finds a pulse in it.

    References:
        S. Böck and G. Widmer, "Maximum filter vibrato suppression for onset detection", 2013.

    Example:
        >>> int(dsp.onset_strength(jnp.zeros(16000).at[8192].set(1), 16000).argmax())
        17
    """
    track, hop = audio_or_features(x, S), checks.integer("hop_length", hop_length)
    own = {"sample_rate": sample_rate, "n_fft": n_fft, "hop_length": hop}
    options = checks.options(melspectrogram, mel_options) | own
    if aggregate not in (None, np.mean, jnp.mean, np.median, jnp.median):
        raise ValueError(f"aggregate must be np.mean or np.median, got {aggregate!r:.80}")
    flux = Flux(
        checked_mel(track, options) if S is None else None,
        checks.flag("center", center) * (checks.integer("n_fft", n_fft) // (2 * hop)),
        aggregate in (np.median, jnp.median),
        checks.integer("lag", lag),
        checks.integer("max_size", max_size, 1, 255),
        checks.flag("detrend", detrend),
    )
    return run(onset_envelope_of, track, flux)


def checked_onsets(
    x: Signal | None, onset_envelope: Signal | None, clock: FrameUnits, median: bool = False
) -> tuple[Track, Flux | None]:
    """The arguments of `onset_envelope_of`, for a function that takes audio or an envelope."""
    track = audio_or_features(x, onset_envelope, "onset_envelope", rank=1)
    if onset_envelope is not None:
        return track, None
    own = {"sample_rate": clock.sample_rate, "n_fft": _N_FFT, "hop_length": clock.hop}
    return track, Flux(checked_mel(track, own), _N_FFT // (2 * clock.hop), median)


@Elementwise
def _rise_above(level: Array, before: Array) -> Array:
    return maximum_or_nan(level - before, 0)


def _median(bands: Array, runtime: Runtime) -> Array:
    *batch, count, frames = bands.shape
    if not frames:
        return bands.sum(-2)
    flat = bands.reshape(*batch, count * frames)
    upper, lower = (running_median(v, ((count, frames),), runtime) for v in (flat, -flat))
    return (upper - lower) / 2


def onset_envelope_of(x: Track, flux: Flux | None) -> Track:
    """The envelope, `(..., frames)`. Without `flux`, that is what `x` holds."""
    if flux is None:
        return x
    if flux.mel is None:
        S = x.with_data(x.fill_padding())
    else:
        S = log_bands(x, flux.mel, power_in_decibels(checked_floors(x.dtype)))
    xp, bands, lag, size = x.xp, S.data.shape[-2], min(flux.lag, S.size), flux.max_size
    # `jnp.pad`'s "edge" fails under explicit sharding.
    nearest = np.arange(-(size // 2), bands + size // 2).clip(0, bands - 1)
    wide = S.data[..., nearest, :] if size > 1 else S.data
    loudest = functools.reduce(maximum_or_nan, (wide[..., i : i + bands, :] for i in range(size)))
    rises = _rise_above(S.data, shift_time(loudest, lag), runtime=x.runtime)
    rise = _median(rises, x.runtime) if flux.median else rises.mean(-2)
    y = S.with_data(shift_time(xp.where(xp.arange(S.size) < lag, 0, rise), flux.shift))
    return apply_sections(y, to_state_space([1, -1, 0, 1, -0.99, 0], y)) if flux.detrend else y
