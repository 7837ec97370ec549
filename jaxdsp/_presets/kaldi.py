"""Kaldi's filter-bank and cepstral features (Povey and others, 2011)."""

import dataclasses
from collections.abc import Mapping
from typing import Any, Literal, TypedDict, Unpack

import jax
import numpy as np
from jax.tree_util import Partial

from jaxdsp._boundary import Kind, Track, replayable
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike
from jaxdsp._core.safe_math import maximum_or_nan
from jaxdsp._framing.framing import MAX_FFT, Framing
from jaxdsp._ops.logarithm.op import Logarithm
from jaxdsp._ops.stft.transform import Analysis, FrameTransform
from jaxdsp._presets.recipe import Finish, Recipe, compute_features, warn_if_empty
from jaxdsp._spectral.features import cepstral_matrix
from jaxdsp._spectral.mel import htk_triangles, project_frames

_INT16_SCALE = 32768.0
_FLOOR = float(np.finfo(np.float32).eps)
_LOGS = Logarithm(np.array([_FLOOR]))
_WINDOWS: dict[str, Any] = {
    "povey": lambda n: np.hanning(n) ** 0.85,
    "hanning": np.hanning,
    "hamming": np.hamming,
    "blackman": np.blackman,
    "rectangular": np.ones,
}


WindowType = Literal["povey", "hanning", "hamming", "blackman", "rectangular"]


class FbankOptions(TypedDict, total=False):
    """What `kaldi_mfcc` passes to `kaldi_fbank`."""

    num_mel_bins: int
    snip_edges: bool
    frame_length: float
    frame_shift: float
    low_freq: float
    high_freq: float
    preemphasis_coefficient: float
    remove_dc_offset: bool
    window_type: WindowType
    round_to_power_of_two: bool
    energy_floor: float


@replayable
def kaldi_fbank(
    x: Kind | ArrayLike,
    sample_rate: float = 16000,
    *,
    num_mel_bins: int = 23,
    snip_edges: bool = True,
    use_energy: bool = False,
    dither: float = 0.0,
    key: jax.Array | None = None,
    input_scale: float = 32768.0,
    frame_length: float = 25.0,
    frame_shift: float = 10.0,
    low_freq: float = 20.0,
    high_freq: float = 0.0,
    preemphasis_coefficient: float = 0.97,
    remove_dc_offset: bool = True,
    window_type: WindowType = "povey",
    round_to_power_of_two: bool = True,
    energy_floor: float = 0.0,
) -> Kind:
    """The log filter-bank energies of Kaldi's `compute-fbank-feats`.

    Args:
        x: Audio at full scale 1.0, shape `(..., samples)`.
        sample_rate: In Hz.
        num_mel_bins: The number of filters.
        snip_edges: Whether to keep only whole frames, so that a shorter clip has none. Otherwise
            the ends are mirrored and there is a frame for each shift.
        use_energy: Whether to put the frame's log energy in a first row.
        dither: The deviation of noise to add, after scaling. It needs `key`.
        key: Draws the dither.
        input_scale: What `x` is multiplied by; Kaldi expects the range of int16. For int16 samples,
            pass 1.
        frame_length: In milliseconds.
        frame_shift: In milliseconds.
        low_freq: The filters' lower end in Hz.
        high_freq: Their upper end; 0 or less counts down from Nyquist.
        preemphasis_coefficient: The share of the previous sample to subtract, within each frame.
        remove_dc_offset: Whether to subtract each frame's mean.
        window_type: "povey", "hanning", "hamming", "blackman" or "rectangular".
        round_to_power_of_two: Whether to zero-pad frames to a power of two.
        energy_floor: The least energy for `use_energy`.

    Returns:
        Shape `(..., num_mel_bins + use_energy, frames)`.

    See Also:
        `kaldi_mfcc` goes on to cepstra, and `jaxdsp.cmvn` standardises the bands.

    References:
        D. Povey and others, "The Kaldi speech recognition toolkit", 2011.

    Example:
        >>> dsp.presets.kaldi_fbank(jnp.zeros(1600), num_mel_bins=80).shape
        (80, 8)
    """
    options = {name: value for name, value in locals().items() if name not in ("x", "key")}
    return compute_features(x, kaldi_recipe(**options), key, input_scale == _INT16_SCALE)


@replayable
def kaldi_mfcc(
    x: Kind | ArrayLike,
    sample_rate: float = 16000,
    *,
    num_ceps: int = 13,
    cepstral_lifter: float = 22.0,
    use_energy: bool = True,
    dither: float = 0.0,
    key: jax.Array | None = None,
    input_scale: float = 32768.0,
    **fbank_options: Unpack[FbankOptions],
) -> Kind:
    """The cepstra of Kaldi's `compute-mfcc-feats`.

    Args:
        x: Audio at full scale 1.0, shape `(..., samples)`.
        sample_rate: In Hz.
        num_ceps: How many coefficients; at most `num_mel_bins`.
        cepstral_lifter: The liftering constant, or 0 for none.
        use_energy: Whether the log energy replaces the first coefficient.
        dither: The deviation of noise to add, after scaling. It needs `key`.
        key: Draws the dither.
        input_scale: What `x` is multiplied by; Kaldi expects the range of int16. For int16 samples,
            pass 1.
        **fbank_options: Further arguments for `kaldi_fbank`, such as `num_mel_bins` and
            `snip_edges`.

    Returns:
        Shape `(..., num_ceps, frames)`.

    See Also:
        `jaxdsp.mfcc` has librosa's values.

    References:
        D. Povey and others, "The Kaldi speech recognition toolkit", 2011.

    Example:
        >>> dsp.presets.kaldi_mfcc(jnp.zeros(1600)).shape
        (13, 8)
    """
    options = {name: value for name, value in locals().items() if name not in ("x", "key")}
    options = checks.options(kaldi_fbank, options.pop("fbank_options")) | options
    return compute_features(x, kaldi_mfcc_recipe(**options), key, input_scale == _INT16_SCALE)


@checks.cached
def kaldi_recipe(**settings: Any) -> Recipe:
    """Takes all of `kaldi_fbank`'s settings by name."""
    return warn_if_empty(fbank_recipe(settings))


def fbank_recipe(settings: Mapping[str, Any]) -> Recipe:
    """`kaldi_recipe`, with no warning of empty filters."""
    rate = checks.positive("sample_rate", settings["sample_rate"])
    size, hop = (
        checks.integer(
            f"{name} in samples",
            int(rate * 0.001 * checks.positive(name, settings[name])),
            least,
            MAX_FFT,
        )
        for name, least in (("frame_length", 2), ("frame_shift", 1))
    )
    switches = "snip_edges", "use_energy", "remove_dc_offset", "round_to_power_of_two"
    flags = {name: checks.flag(name, settings[name]) for name in switches}
    left = size // 2 - hop // 2
    mirrored = Framing(size, hop, left, size - left + hop // 2 - hop, "symmetric")
    n_fft = 1 << (size - 1).bit_length() if flags["round_to_power_of_two"] else size
    analysis = Analysis(
        Framing(size, hop) if flags["snip_edges"] else mirrored,
        2.0,
        remove_mean=flags["remove_dc_offset"],
        energy=flags["use_energy"],
        preemphasis=checks.number(
            "preemphasis_coefficient", settings["preemphasis_coefficient"], 0, 1
        ),
        extra_zeros=n_fft - size,
    )
    # Scaling the window and the energy saves a pass over the signal.
    scale = checks.positive("input_scale", settings["input_scale"])
    window = scale * _WINDOWS[checks.choice("window_type", settings["window_type"], _WINDOWS)](size)
    floor = max(checks.number("energy_floor", settings["energy_floor"], 0), _FLOOR)
    filters = _filters(
        rate, n_fft, settings["num_mel_bins"], settings["low_freq"], settings["high_freq"]
    )
    finish = Partial(_logs_with_energy, scale=scale**2, floor=floor) if analysis.energy else _LOGS
    dither = checks.number("dither", settings["dither"], 0) / scale
    return Recipe(FrameTransform(window, analysis, filters), finish, dither=dither or None)


def _logs_with_energy(bands: Track, scale: float, floor: float) -> Track:
    """The frame's own energy has a scale and a floor, and moves to the first row."""
    first = maximum_or_nan(bands.data[..., -1:, :] * scale, floor)
    return _LOGS(bands.with_data(bands.xp.concatenate([first, bands.data[..., :-1, :]], axis=-2)))


def _filters(rate: float, n_fft: int, count: int, low: float, high: float) -> np.ndarray:
    """The Nyquist bin is not used."""
    count = checks.integer("num_mel_bins", count, 3, min(4096, 2**27 // n_fft))
    high = checks.number("high_freq", high, -rate / 2, rate / 2)
    high += rate / 2 if high <= 0 else 0
    if (low := checks.number("low_freq", low, 0)) >= high:
        raise ValueError(f"low_freq must be below high_freq ({high:g} Hz), got {low:g}")
    filters = htk_triangles(rate, n_fft, count, low, high)
    filters[:, -1] = 0
    return filters


@checks.cached
def kaldi_mfcc_recipe(num_ceps: int, cepstral_lifter: float, **options: Any) -> Recipe:
    """Takes `kaldi_fbank`'s settings too."""
    fbank = kaldi_recipe(**options)
    assert fbank.transform is not None
    bands = fbank.transform.rows
    count = checks.integer("num_ceps", num_ceps, 1, bands)
    lifter = checks.number("cepstral_lifter", cepstral_lifter, 0)
    matrix = cepstral_matrix(bands, count, 2, "ortho", lifter, 0)
    if fbank.transform.analysis.energy:
        matrix = np.pad(matrix[1:], [(1, 0), (1, 0)])
        matrix[0, 0] = 1
    return dataclasses.replace(fbank, finish=Partial(_cepstra, logs=fbank.finish, matrix=matrix))


def _cepstra(bands: Track, logs: Finish, matrix: Array) -> Track:
    return project_frames(logs(bands), matrix)
