"""Per-channel energy normalisation (Wang and others, 2017)."""

from typing import Any, NamedTuple

import numpy as np

from jaxdsp._boundary import Kind, Track, as_track, replayable, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, cast, namespace
from jaxdsp._filters.time_varying import run_allpole, run_allpole_with_state
from jaxdsp._ops.elementwise.op import Elementwise


class PcenSettings(NamedTuple):
    """Checked settings, each `(..., 1)`."""

    b: Array
    gain: Array
    bias: Array
    power: Array
    eps: Array


@replayable
def pcen(
    S: Kind | ArrayLike,
    sample_rate: float = 22050,
    hop_length: int = 512,
    *,
    gain: ArrayLike = 0.98,
    bias: ArrayLike = 2.0,
    power: ArrayLike = 0.5,
    time_constant: ArrayLike = 0.4,
    eps: float = 1e-6,
    b: ArrayLike | None = None,
) -> Kind:
    """Computes `(S / (eps + M) ** gain + bias) ** power - bias ** power`, as librosa does.

    `M` is `S` smoothed over time, starting from 1. The settings may be traced, and may be arrays
    that broadcast to the axes of `S` before time, such as one value for each band.

    Args:
        S: Not negative, shape `(..., bins, frames)`. librosa's defaults expect audio scaled by 2³¹.
        sample_rate: The audio's sample rate in Hz.
        hop_length: The samples between the frames of `S`.
        gain: The strength of the gain control, at least 0.
        bias: What is added before the compression; at least 0.
        power: The compression, at least 0; 0 takes `log1p` instead.
        time_constant: The smoother's time constant, in seconds.
        eps: Keeps the gain finite in silence; above 0.
        b: The smoother's coefficient from 0 to 1, in place of `time_constant`.

    Returns:
        The shape of `S`.

    See Also:
        `power_to_db` is the static alternative, and `stream.pcen` takes chunks.

    References:
        Y. Wang and others, "Trainable frontend for robust and far-field keyword spotting", 2017.

    Example:
        >>> dsp.pcen(jnp.ones((1, 2)), bias=3.0, power=1.0).round(3)
        Array([[1., 1.]], dtype=float32)
    """
    settings = checked_pcen(sample_rate, hop_length, gain, bias, power, time_constant, eps, b)
    return run(apply_pcen, as_track(S, "S"), settings, None)


def checked_pcen(
    sample_rate: float,
    hop_length: int,
    gain: ArrayLike,
    bias: ArrayLike,
    power: ArrayLike,
    time_constant: ArrayLike,
    eps: float,
    b: ArrayLike | None,
) -> PcenSettings:
    """Checks `pcen`'s settings."""
    rate = checks.positive("sample_rate", sample_rate)
    frames = checks.bounded("time_constant", time_constant, 0) * rate
    frames /= checks.integer("hop_length", hop_length)
    b = 2 / (1 + (1 + 4 * frames**2) ** 0.5) if b is None else b
    given = {"gain": gain, "bias": bias, "power": power, "eps": checks.positive("eps", eps)}
    arrays = [checks.within("b", b, 0, 1), *(checks.within(k, v, 0) for k, v in given.items())]
    return PcenSettings(*(array[..., None] for array in arrays))


def apply_pcen(S: Track, settings: PcenSettings, level: Array | None) -> Any:
    """The result; and given a `level`, the smoother's last value to pass as the next one."""
    leading = S.data.shape[:-1]
    for name, value in settings._asdict().items():
        checks.fits(name, value.shape[:-1], leading)
    b, gain, bias, power, eps = (cast(value, S.dtype) for value in settings)
    drive, poles = S.with_data(b * S.fill_padding(), zeroed=True), (b - 1)[..., None]
    if level is None:
        smooth = run_allpole(drive, poles, np.ones(1, S.dtype))
    else:
        smooth, level = run_allpole_with_state(drive, poles, level)
    energies = S.fill_padding(), smooth.fill_padding()
    y = S.with_data(_compress(*energies, gain, bias, power, eps, runtime=S.runtime))
    return y if level is None else (y, level)


@Elementwise
def _compress(S: Array, smooth: Array, gain: Array, bias: Array, power: Array, eps: Array) -> Array:
    xp = namespace(S)
    ratio = S * xp.exp(-gain * xp.log(eps + smooth))
    # Each form is kept away from the values at which its own gradient is not finite.
    offset, bare = xp.where(bias == 0, 1, bias), xp.where((bias == 0) & (ratio > 0), ratio, 1)
    logarithm = xp.log1p(ratio / xp.where(power == 0, 1, offset))
    compressed = xp.where(
        bias == 0,
        xp.where(ratio == 0, 0, xp.exp(power * xp.log(bare))),
        offset**power * xp.expm1(power * logarithm),
    )
    return xp.where(power == 0, logarithm, compressed)
