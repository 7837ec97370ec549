"""Beamformers from masks: spatial covariances, their weights, and applying those."""

from typing import Any

import jax
import numpy as np

from jaxdsp._boundary import (
    Kind,
    Padded,
    Signal,
    Track,
    as_operand,
    as_track,
    in_common_precision,
    replayable,
    run,
)
from jaxdsp._boundary.padded import UnpaddedSignal, Weights
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, complex_of, real_dtype
from jaxdsp._core.products import add_all, trace
from jaxdsp._core.safe_math import safe_divide
from jaxdsp._ops.covariance.op import weighted_covariance
from jaxdsp._ops.solve.op import Parts, solve_hermitian
from jaxdsp._spatial.spectra import MAX_MICS, as_spectra


@replayable
def covariance(X: Signal, mask: Weights | None = None) -> jax.Array:
    """The spatial covariance in each bin: the mean over frames of x xᴴ, weighted by a mask.

    Args:
        X: Shape `(..., mics, bins, frames)`.
        mask: Real weights, `(..., bins, frames)`, which all microphones share. Leading
            axes broadcast, and bins or frames may be 1. By default all frames count alike.

    Returns:
        Shape `(..., bins, mics, mics)`. It is zero in a bin whose weights all are.

    See Also:
        `mvdr` makes a beamformer from two of these.

    Example:
        >>> X = jnp.array([1.0, 2j])[:, None, None] * jnp.ones((2, 1, 10))
        >>> dsp.spatial.covariance(X)[0].round(3).tolist()
        [[(1+0j), -2j], [2j, (4+0j)]]
    """
    track = as_spectra(X)
    *examples, _, bins, frames = track.data.shape
    if mask is None:
        return run(_covariance, track, np.ones((1, 1), real_dtype(track.dtype)))
    weights = as_operand("mask", mask, track, rank=2)
    checks.fits("the last two axes of mask", weights.shape[-2:], (bins, frames))
    checks.broadcast(X=tuple(examples), mask=weights.shape[:-2])
    return run(_covariance, track, weights)


def _covariance(X: Track, mask: Array) -> Array:
    xp = X.xp
    weights = xp.where(X.mask[..., 0, :, :], mask, np.zeros((X.data.shape[-2], 1), mask.dtype))
    # The gradient of a quotient squares its divisor, so a faint mask is first scaled by a constant.
    weights = safe_divide(weights, X.runtime.stop_gradient(weights.sum(-1, keepdims=True)))
    weights = safe_divide(weights, weights.sum(-1, keepdims=True))
    return weighted_covariance(X.fill_padding(), weights, X.runtime)


@replayable
def mvdr(
    target_covariance: UnpaddedSignal,
    noise_covariance: UnpaddedSignal,
    *,
    reference: int = 0,
    loading: float = 1e-7,
) -> jax.Array:
    """The weights that keep the target as one microphone hears it, and let the least noise through.

    This is Souden's form, which needs no steering vector: with M = inverse(noise) @ target, the
    weights are a column of M over its trace. Where there is no noise it is taken to be white, and
    where there is no target the weights are zero.

    Args:
        target_covariance: Shape `(..., bins, mics, mics)`, and Hermitian.
        noise_covariance: The same. Leading axes broadcast.
        reference: The microphone whose view of the target is kept.
        loading: The share of the noise's trace that is added to its diagonal. More of it trades
            suppression for robustness. The default is torchaudio's.

    Returns:
        Shape `(..., bins, mics)`.

    See Also:
        `covariance` gives the arguments, and `beamform` applies the weights.

    References:
        M. Souden, J. Benesty and S. Affes, "On optimal frequency-domain multichannel linear
        filtering for noise reduction", 2010.

    Example:
        >>> w = dsp.spatial.mvdr(np.ones((1, 2, 2)), np.diag([1.0, 3.0]))
        >>> np.asarray(w).real.round(3)
        array([[0.75, 0.25]], dtype=float32)
    """
    target = _matrices("target_covariance", target_covariance, None)
    noise = _matrices("noise_covariance", noise_covariance, target)
    mics = checks.integer("the number of microphones", target.size, 1, MAX_MICS)
    if noise.size != mics:
        raise ValueError(
            f"noise_covariance must be for the target's {mics} microphones, got {noise.data.shape}"
        )
    checks.broadcast(
        target_covariance=target.data.shape[:-2], noise_covariance=noise.data.shape[:-2]
    )
    reference = checks.integer("reference", reference, -mics, mics - 1)
    loading = checks.number("loading", loading, 0)
    target, noise = in_common_precision(target, noise)
    return run(_mvdr, target, noise, reference=reference, loading=loading)


def _matrices(name: str, value: Any, beside: Track | None) -> Track:
    if isinstance(value, Padded):
        raise TypeError(f"{name} must be an array of matrices, got a Padded")
    layout = "bins, mics, mics"
    matrices = as_track(
        value, name, beside=beside, rank=2, layout=layout, complex_ok=True, precise=True
    )
    if matrices.data.shape[-2] != matrices.size:
        raise ValueError(f"{name} must have shape (..., {layout}), got {matrices.data.shape}")
    return matrices


def _mvdr(target: Track, noise: Track, *, reference: int, loading: float) -> Array:
    xp, identity = target.xp, np.eye(target.size, dtype=real_dtype(target.dtype))
    real, imag = _scaled_hermitian_part(noise)
    real = xp.where(trace(xp.abs(real)) == 0, identity, real)
    M = solve_hermitian((real, imag), _scaled_hermitian_part(target), loading, target.runtime)
    # The trace of a product of two Hermitian matrices is real.
    total = trace(M[0])[..., 0]
    return complex_of(*(safe_divide(part[..., reference], total) for part in M))


def _scaled_hermitian_part(matrices: Track) -> Parts:
    """With a diagonal near 1. The scale is a power of two, as an inverse magnifies rounding."""
    xp, real, imag = matrices.xp, matrices.data.real, matrices.data.imag
    level = matrices.runtime.stop_gradient(trace(xp.abs(real)))
    # The gradient grows as the inverse of the level, so one near the least number is silence.
    silent = level < np.finfo(level.dtype).tiny ** 0.8
    scale = xp.where(silent, 0, xp.frexp(level)[0] / xp.where(silent, 1, level))
    return (real + real.swapaxes(-1, -2)) * scale, (imag - imag.swapaxes(-1, -2)) * scale


@replayable
def beamform(weights: ArrayLike, X: Kind | ArrayLike) -> Kind:
    """Combines the microphones in each bin, as wᴴ x.

    Args:
        weights: Shape `(..., bins, mics)`. They are conjugated, and leading axes broadcast.
        X: Shape `(..., mics, bins, frames)`.

    Returns:
        Shape `(..., bins, frames)`.

    See Also:
        `mvdr` gives weights, and `jaxdsp.istft` makes a signal of the result.

    Example:
        >>> dsp.spatial.beamform(jnp.full((5, 4), 0.25), jnp.ones((4, 5, 30))).shape
        (5, 30)
    """
    track = as_spectra(X)
    w = as_operand("weights", weights, track, rank=2, complex_ok=True)
    *examples, mics, bins, _ = track.data.shape
    if w.shape[-1] != mics or w.shape[-2] not in (1, bins):
        raise ValueError(
            f"weights must have shape (..., {bins}, {mics}) for X of shape {track.data.shape}, "
            f"got {w.shape}"
        )
    checks.broadcast(weights=w.shape[:-2], X=tuple(examples))
    return run(_beamform, track, w)


def _beamform(X: Track, weights: Array) -> Track:
    spectra, w = X.fill_padding(), weights.conj()
    y = add_all(w[..., mic, None] * spectra[..., mic, :, :] for mic in range(w.shape[-1]))
    return X.with_data(spectra[..., 0, :, :]).broadcast_with(y)
