"""The log-mel spectrogram that is made with `tf.signal`."""

from typing import Any

from jax.tree_util import Partial

from jaxdsp._boundary import Kind, replayable
from jaxdsp._core import checks
from jaxdsp._core.dtypes import ArrayLike
from jaxdsp._core.windows import named_window
from jaxdsp._framing.framing import MAX_FFT, Framing
from jaxdsp._ops.stft.transform import Analysis, FrameTransform
from jaxdsp._presets.recipe import Recipe, compute_features, warn_if_empty
from jaxdsp._spectral.decibels import offset_log
from jaxdsp._spectral.mel import htk_triangles


@replayable
def tf_logmel(
    x: Kind | ArrayLike,
    sample_rate: float = 16000,
    *,
    frame_length: int = 400,
    frame_step: int = 160,
    fft_length: int | None = None,
    num_mel_bins: int = 64,
    lower_edge_hertz: float = 125.0,
    upper_edge_hertz: float = 7500.0,
    power: float = 1.0,
    log_offset: float = 0.001,
    pad_end: bool = False,
) -> Kind:
    """`log(abs(tf.signal.stft(x)) ** power @ linear_to_mel_weight_matrix(...) + log_offset)`.

    The arguments have TensorFlow's names, and YAMNet's values by default. YAMNet also pads its
    input to a whole number of patches of 96 frames, which is left to the caller.

    Args:
        x: Audio at full scale 1.0, shape `(..., samples)`.
        sample_rate: In Hz.
        frame_length: The samples under the Hann window, which is periodic only if they are even.
        frame_step: The step between frames.
        fft_length: By default the least power of two that holds a frame.
        num_mel_bins: The number of bands.
        lower_edge_hertz: The lowest corner of the filters.
        upper_edge_hertz: The highest corner of the filters.
        power: The exponent of the magnitudes.
        log_offset: Keeps silence finite.
        pad_end: Whether to add zeros, so that a frame starts at every step within the clip.

    Returns:
        Shape `(..., num_mel_bins, frames)`.

    See Also:
        `jaxdsp.melspectrogram` has librosa's conventions.

    Example:
        >>> dsp.presets.tf_logmel(jnp.zeros(15600)).shape
        (64, 96)
    """
    options = {name: value for name, value in locals().items() if name != "x"}
    return compute_features(x, tf_recipe(**options))


@checks.cached
def tf_recipe(**settings: Any) -> Recipe:
    """Takes all of `tf_logmel`'s settings by name."""
    rate = checks.positive("sample_rate", settings["sample_rate"])
    size = checks.integer("frame_length", settings["frame_length"], 1, MAX_FFT)
    n_fft = (
        1 << (size - 1).bit_length() if settings["fft_length"] is None else settings["fft_length"]
    )
    n_fft = checks.integer("fft_length", n_fft, size, MAX_FFT)
    hop = checks.integer("frame_step", settings["frame_step"])
    padded = checks.flag("pad_end", settings["pad_end"])
    framing = Framing(size, hop, right=padded * (size - 1))
    analysis = Analysis(
        framing, checks.positive("power", settings["power"]), extra_zeros=n_fft - size
    )
    count = checks.integer("num_mel_bins", settings["num_mel_bins"], 1, min(4096, 2**27 // n_fft))
    high = checks.number("upper_edge_hertz", settings["upper_edge_hertz"], 0, rate / 2)
    if (low := checks.number("lower_edge_hertz", settings["lower_edge_hertz"], 0)) >= high:
        raise ValueError(f"lower_edge_hertz must be below upper_edge_hertz ({high:g}), got {low:g}")
    window = named_window("hann", size, periodic=size % 2 == 0)
    transform = FrameTransform(window, analysis, htk_triangles(rate, n_fft, count, low, high))
    finish = Partial(offset_log, offset=checks.positive("log_offset", settings["log_offset"]))
    return warn_if_empty(Recipe(transform, finish))
