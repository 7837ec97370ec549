"""Training losses between waveforms.

A loss takes `(estimate, target)` of one shape, `(..., samples)`, and returns one value for each
example, `(...)`; lower is better. If either is a `Padded`, only samples valid in both count, and a
clip with none has a loss of zero. `permutation_invariant` extends any loss to several sources.
"""

import dataclasses
import functools
import math
import operator
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from jaxdsp._boundary import Signal, Track, replayable, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array
from jaxdsp._framing.blocks import block_size, slice_time, sum_blocks
from jaxdsp._framing.extension import extend_ends
from jaxdsp._framing.framing import Framing
from jaxdsp._ops.distance.op import distance
from jaxdsp._ops.spectral_loss.op import spectral_loss
from jaxdsp._ops.spectral_loss.reference import weighted_distances
from jaxdsp._ops.stft.transform import FrameTransform
from jaxdsp._scores.distortion import scale_invariant_ratio
from jaxdsp._scores.pairs import checked_pair, with_common_lengths
from jaxdsp._scores.permutation import permutation_invariant
from jaxdsp._spectral.mel import checked_mel
from jaxdsp._spectral.stft import stft_for

__all__ = ["multi_resolution_stft", "multi_scale_mel", "permutation_invariant", "si_sdr"]


@replayable
def multi_resolution_stft(
    estimate: Signal,
    target: Signal,
    *,
    fft_sizes: Sequence[int] = (1024, 2048, 512),
    hop_sizes: Sequence[int] = (120, 240, 50),
    win_lengths: Sequence[int] = (600, 1200, 240),
    w_sc: float = 1.0,
    w_log_mag: float = 1.0,
    eps: float = 1e-8,
) -> jax.Array:
    """Spectral convergence plus the L1 distance of log magnitudes, averaged over resolutions.

    The defaults and values are auraloss's for a single example.

    Args:
        estimate: Shape `(..., samples)`.
        target: The same shape.
        fft_sizes: `n_fft` for each resolution.
        hop_sizes: The hop for each resolution.
        win_lengths: The Hann window's length for each resolution.
        w_sc: The weight of the spectral convergence.
        w_log_mag: The weight of the log distance.
        eps: The least power in a bin.

    Returns:
        Shape `(...)`.

    See Also:
        `multi_scale_mel` compares mel bands.

    References:
        R. Yamamoto, E. Song and J.-M. Kim, "Parallel WaveGAN", 2020.

    Example:
        >>> x = jax.random.normal(jax.random.key(0), (4000,))
        >>> round(float(dsp.losses.multi_resolution_stft(2 * x, x) - np.log(2)), 3)
        1.0
    """
    x, y = checked_pair(estimate, target)
    sizes = _zip_checked(fft_sizes=fft_sizes, hop_sizes=hop_sizes, win_lengths=win_lengths)
    transforms = [
        _move_zeros_after(stft_for(x, n_fft, hop, width, "hann", True, "reflect", 1.0), width)
        for n_fft, hop, width in sizes
    ]
    weights = [checks.number("w_log_mag", w_log_mag), checks.number("w_sc", w_sc)]
    least = checks.positive("eps", eps) ** 0.5
    return run(_sum_of_losses, x, y, transforms, least, np.array(weights, x.dtype) / len(sizes))


@replayable
def multi_scale_mel(
    estimate: Signal,
    target: Signal,
    sample_rate: float,
    *,
    win_lengths: Sequence[int] = (32, 64, 128, 256, 512, 1024, 2048),
    n_mels: Sequence[int] = (5, 10, 20, 40, 80, 160, 320),
    eps: float = 1e-5,
) -> jax.Array:
    """The L1 distance of log10 mel magnitudes, summed over scales, as neural codecs use it.

    Args:
        estimate: Shape `(..., samples)`.
        target: The same shape.
        sample_rate: In Hz.
        win_lengths: The frame length at each scale; the hop is a quarter of it.
        n_mels: The number of Slaney filters at each scale.
        eps: The least magnitude in a band.

    Returns:
        Shape `(...)`.

    See Also:
        `multi_resolution_stft` compares every bin.

    References:
        R. Kumar and others, "High-fidelity audio compression with improved RVQGAN", 2023.

    Example:
        >>> x = jax.random.normal(jax.random.key(0), (4000,))
        >>> round(float(dsp.losses.multi_scale_mel(10 * x, x, 24000)), 3)
        7.0
    """
    x, y = checked_pair(estimate, target)
    common = {"sample_rate": sample_rate, "power": 1, "pad_mode": "reflect"}
    transforms = [
        checked_mel(x, {"n_fft": width, "n_mels": bands, **common})
        for width, bands in _zip_checked(win_lengths=win_lengths, n_mels=n_mels)
    ]
    weights = np.array([1 / math.log(10)], x.dtype)
    return run(_sum_of_losses, x, y, transforms, checks.positive("eps", eps), weights)


@replayable
def si_sdr(
    estimate: Signal, target: Signal, *, zero_mean: bool = True, eps: float = 1e-8
) -> jax.Array:
    """The scale-invariant signal-to-distortion ratio in dB, negated so that it is a loss.

    Args:
        estimate: Shape `(..., samples)`.
        target: The same shape.
        zero_mean: Whether to subtract each signal's mean first.
        eps: Keeps silence and a perfect estimate finite. It is relative to each signal's level, so
            the result is the same at any scale.

    Returns:
        Shape `(...)`.

    See Also:
        `jaxdsp.metrics.si_sdr` is the score. `multi_resolution_stft` ignores phase.

    References:
        J. Le Roux and others, "SDR: half-baked or well done?", 2019.

    Example:
        >>> estimate, target = jnp.array([10.0, 1.0]), jnp.array([3.0, 0.0])
        >>> round(float(dsp.losses.si_sdr(estimate, target, zero_mean=False)))
        -20
    """
    zero_mean, eps = checks.flag("zero_mean", zero_mean), checks.positive("eps", eps)
    return run(_negative_si_sdr, *checked_pair(estimate, target), eps, zero_mean=zero_mean)


def _zip_checked(**lists: Sequence[int]) -> tuple[tuple[int, ...], ...]:
    if (
        not all(isinstance(v, Sequence) and v for v in lists.values())
        or len(set(map(len, lists.values()))) > 1
    ):
        raise ValueError(f"{' and '.join(lists)} must be lists of one length, got {lists}")
    checked = (
        [checks.integer(f"each of {name}", v) for v in values] for name, values in lists.items()
    )
    return tuple(zip(*checked, strict=True))


def _sum_of_losses(
    x: Track, y: Track, transforms: list[FrameTransform], least: float, weights: Array
) -> Array:
    """The loss of Yamamoto and others (2020) or, with one weight, of Kumar and others (2023)."""
    xp, pair, margin = x.xp, with_common_lengths(x, y), max(t.framing.left for t in transforms)
    after = max(t.framing.right for t in transforms)
    # Long signals are extended once, for all the transforms.
    samples = functools.cache(lambda: [extend_ends(v, margin, after, "reflect") for v in pair])

    def block(transform: FrameTransform, counts: Array, first: Any, steps: int) -> Array:
        bare = Framing(transform.framing.size, transform.framing.hop)
        start = margin - transform.framing.left + first * bare.hop
        lengths = xp.broadcast_to(bare.span(xp.clip(counts - first, 0, steps)), x.data.shape[:-1])
        ours, wanted = (slice_time(v, start, bare.span(steps)) for v in samples())
        run = Track(ours, lengths, x.runtime)
        return distance(run, wanted, transform.with_framing(bare), least).sum(-1)

    def loss(transform: FrameTransform) -> Array:
        framing = transform.framing
        count, counts = framing.count(x.size), x.per_row(framing.count(pair[0].lengths))
        size = block_size(x.runtime, (*x.data.shape[:-1], count), transform.analysis.n_fft)
        if size == count:
            return spectral_loss(pair[0], pair[1].data, transform, least, weights)
        sums = sum_blocks(x.runtime, functools.partial(block, transform, counts), count, size)
        return weighted_distances(sums, counts, transform.rows, weights)

    return functools.reduce(operator.add, map(loss, transforms))


def _move_zeros_after(transform: FrameTransform, width: int) -> FrameTransform:
    """Moves the zeros around a window to after it, where they are free. Only phases change."""
    framing, spare = transform.framing, transform.framing.size - width
    left, right = framing.left - spare // 2, framing.right - (spare - spare // 2)
    narrow = dataclasses.replace(framing, size=width, left=left, right=right)
    analysis = dataclasses.replace(transform.analysis, framing=narrow, extra_zeros=spare)
    return FrameTransform(transform.window[spare // 2 :][:width], analysis)


def _negative_si_sdr(x: Track, y: Track, eps: float, *, zero_mean: bool) -> Array:
    x, y = with_common_lengths(x, y)
    return x.xp.where(x.row_lengths == 0, 0, -scale_invariant_ratio(x, y, eps, zero_mean))
