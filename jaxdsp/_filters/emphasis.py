"""First-order pre-emphasis and its inverse, with librosa's values."""

from typing import Any

import jax
import jax.numpy as jnp

from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, as_array, cast, coefficients, namespace
from jaxdsp._core.track import Signal, Track, resized
from jaxdsp._filters.lfilter import lfilter


def preemphasis(x: Signal, *, coef: Any = 0.97, zi: Any = None, return_zf: bool = False) -> Any:
    """Computes `x[n] - coef * x[n - 1]`.

    Args:
        x: Shape `(..., samples)`.
        coef: A number, or an array that broadcasts with the leading axes of `x`; it may be traced.
        zi: What is added to the first sample, as a number or `(..., 1)`. By default librosa's
            `2 * x[0] - x[1]`; pass 0 to keep the first sample, as torchaudio does.
        return_zf: Whether to return the `zi` for the next chunk as well.

    Returns:
        Shape `(..., samples)`, and with `return_zf` the state `(..., 1)`.

    Example:
        >>> dsp.preemphasis(jnp.array([2.0, 2.0, 4.0]), coef=0.5, zi=0)
        Array([2., 1., 3.], dtype=float32)
    """
    return _emphasise(x, coef, zi, return_zf, inverse=False)


def deemphasis(x: Signal, *, coef: Any = 0.97, zi: Any = None, return_zf: bool = False) -> Any:
    """Undoes `preemphasis`, whose arguments and shapes it has. The default starts match.

    Example:
        >>> dsp.deemphasis(jnp.array([2.0, 1.0, 3.0]), coef=0.5, zi=0)
        Array([2., 2., 4.], dtype=float32)
    """
    return _emphasise(x, coef, zi, return_zf, inverse=True)


def _emphasise(x: Signal, coef: Any, zi: Any, return_zf: bool, inverse: bool) -> Any:
    track, coef = Track.of(x), coefficients("coef", coef)
    batch = checks.broadcast(coef=coef.shape, x=track.data.shape[:-1])
    zi = (
        _extrapolated(track, cast(coef, track.dtype), inverse) if zi is None else as_array("zi", zi)
    )
    zi = zi.reshape((1,) * (len(batch) + 1 - zi.ndim) + zi.shape)
    xp = namespace(coef)
    taps = xp.stack([xp.ones_like(coef), -coef], axis=-1)
    y, zf = lfilter(1, taps, x, zi=zi) if inverse else lfilter(taps, 1, x, zi=zi)
    return (y, zf) if checks.flag("return_zf", return_zf) else y


@jax.jit(static_argnums=2)
def _extrapolated(x: Track, coef: Array, inverse: bool) -> Array:
    first, second = jnp.moveaxis(resized(x.with_data(x.data[..., :2]).filled(), 2), -1, 0)
    alone = x.per_row(x.lengths) < 2
    if inverse:
        return jnp.where(alone, -first / 2, (second - (2 - coef) * first) / (3 - coef))[..., None]
    return jnp.where(alone, first, 2 * first - second)[..., None]
