"""Per-channel energy normalisation."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, bounded, cast, coefficients, is_traced, namespace
from jaxdsp._core.track import Signal, Track
from jaxdsp._filters.time_varying import linear_recurrence


class Pcen(NamedTuple):
    """Checked settings, each `(..., 1)`."""

    b: Array
    gain: Array
    bias: Array
    power: Array
    eps: Array


def pcen(
    S: Signal,
    sample_rate: float = 22050,
    hop_length: int = 512,
    *,
    gain: Any = 0.98,
    bias: Any = 2.0,
    power: Any = 0.5,
    time_constant: Any = 0.4,
    eps: float = 1e-6,
    b: Any = None,
) -> Signal:
    """Computes `(S / (eps + M) ** gain + bias) ** power - bias ** power`, as librosa does.

    `M` is `S` smoothed over time, starting from 1. The settings may be traced, and may be arrays
    that broadcast to the axes of `S` before time, such as one value for each band.

    Args:
        S: Not negative, shape `(..., bins, frames)`. librosa's defaults expect audio scaled by 2³¹.
        sample_rate: Of the audio.
        hop_length: Of the frames.
        gain: The strength of the gain control, at least 0.
        bias: At least 0.
        power: The compression, at least 0; 0 takes `log1p` instead.
        time_constant: Of the smoother, in seconds.
        eps: Above 0.
        b: The smoother's coefficient from 0 to 1, in place of `time_constant`.

    Returns:
        The shape of `S`.

    Example:
        >>> dsp.pcen(jnp.ones((1, 2)), bias=3.0, power=1.0).round(3)
        Array([[1., 1.]], dtype=float32)
    """
    settings = checked_pcen(sample_rate, hop_length, gain, bias, power, time_constant, eps, b)
    return apply_pcen(Track.of(S, "S"), settings, None)[0]


def checked_pcen(
    sample_rate: float,
    hop_length: int,
    gain: Any,
    bias: Any,
    power: Any,
    time_constant: Any,
    eps: float,
    b: Any,
) -> Pcen:
    """Checks `pcen`'s settings."""
    frames = bounded("time_constant", time_constant, 0) * checks.positive(
        "sample_rate", sample_rate
    )
    frames /= checks.integer("hop_length", hop_length)
    b = 2 / (1 + namespace(frames).sqrt(1 + 4 * frames**2)) if b is None else b
    given = {"b": b, "gain": gain, "bias": bias, "power": power, "eps": checks.positive("eps", eps)}
    arrays = {name: coefficients(name, value) for name, value in given.items()}
    for name, array in arrays.items():
        if not is_traced(array) and ((array < 0).any() or (name == "b" and (array > 1).any())):
            allowed = "from 0 to 1" if name == "b" else "at least 0"
            raise ValueError(f"{name} must be {allowed}, got {given[name]}")
    return Pcen(*(array[..., None] for array in arrays.values()))


@jax.jit
def apply_pcen(S: Track, settings: Pcen, level: Array | None) -> tuple[Signal, Array]:
    """Returns the result, and the smoother's last value to pass as the next `level`."""
    leading = S.data.shape[:-1]
    for name, value in settings._asdict().items():
        if checks.broadcast(**{name: value.shape[:-1]}, S=leading) != leading:
            raise ValueError(f"{name} must broadcast to {leading}, got shape {value.shape[:-1]}")
    b, gain, bias, power, eps = (cast(value, S.dtype) for value in settings)
    data, level = S.filled(), np.ones((*leading, 1), S.dtype) if level is None else level
    smooth, level = linear_recurrence(1 - b, S.with_data(b * data).signal(), zi=level)
    ratio = data * (eps + Track.of(smooth).data) ** -gain
    # Each form is kept away from the values at which its own gradient is not finite.
    offset, bare = jnp.where(bias == 0, 1, bias), jnp.where((bias == 0) & (ratio > 0), ratio, 1)
    logarithm = jnp.log1p(ratio / jnp.where(power == 0, 1, offset))
    compressed = jnp.where(
        bias == 0,
        jnp.where(ratio == 0, 0, bare**power),
        offset**power * jnp.expm1(power * logarithm),
    )
    return S.with_data(jnp.where(power == 0, logarithm, compressed)).signal(), level
