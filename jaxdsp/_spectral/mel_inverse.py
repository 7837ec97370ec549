"""From mel bands back to the bins of a spectrogram."""

from typing import Any

import numpy as np

from jaxdsp._boundary import Kind, Track, as_track, replayable, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike
from jaxdsp._core.lazy import scipy
from jaxdsp._core.safe_math import safe_power
from jaxdsp._ops.conv1d.op import matrix_product
from jaxdsp._ops.elementwise.op import Elementwise
from jaxdsp._ops.nonnegative.op import refine
from jaxdsp._spectral.mel import MelNorm, shared_filters

# Filters that are narrower than a bin depend on each other. This keeps the first guess tame there.
_RIDGE = 1e-3


@replayable
def mel_to_stft(
    M: Kind | ArrayLike,
    sample_rate: float,
    n_fft: int = 2048,
    *,
    power: float = 2.0,
    fmin: float = 0.0,
    fmax: float | None = None,
    htk: bool = False,
    norm: MelNorm = "slaney",
    n_iter: int = 64,
) -> Kind:
    """STFT magnitudes whose `melspectrogram` is as near to `M` as can be.

    Many spectrograms have the same bands. Like librosa, this starts from the one with the least
    energy, and then solves least squares with no value below zero.

    Args:
        M: Mel bands, `(..., n_mels, frames)`; not their logarithms.
        sample_rate: In Hz.
        n_fft: The transform's length.
        power: The exponent of the magnitudes that were summed: 1 for amplitude, or 2 for power.
        fmin: The lowest corner, in Hz.
        fmax: The highest corner, by default half the sample rate.
        htk: Whether the bands have HTK's mel scale instead of Slaney's.
        norm: "slaney" for unit area, None for unit height, or p for unit p-norm.
        n_iter: The rounds of the solver.

    Returns:
        Magnitudes, `(..., n_fft // 2 + 1, frames)`.

    See Also:
        `griffinlim` goes on to audio.

    References:
        A. Beck and M. Teboulle, "A fast iterative shrinkage-thresholding algorithm for linear
        inverse problems", 2009.

    Example:
        >>> tone = jnp.sin(2 * jnp.pi * 500 / 16000 * jnp.arange(4000))
        >>> M = dsp.melspectrogram(tone, 16000, 512, n_mels=80)
        >>> int(dsp.mel_to_stft(M, 16000, 512)[:, 9].argmax()) * 16000 / 512
        500.0
    """
    track = as_track(M, "M", rank=2, layout="n_mels, frames")
    bank = sample_rate, n_fft, track.data.shape[-2], fmin, fmax, htk, norm
    root, rounds = 1 / checks.positive("power", power), checks.integer("n_iter", n_iter, 0, 10**5)
    return run(_mel_to_stft, track, *_tables(*bank, track.dtype), root=root, rounds=rounds)


@checks.cached
def _tables(*bank: Any) -> list[Array]:
    """The filters A, the matrix that gives the first guess, and the solver's steps."""
    filters = shared_filters(*bank)
    A = filters.astype(np.float64)
    # Only neighbouring filters overlap, so A A' has three diagonals.
    energies, overlaps = (A * A).sum(-1), (A[1:] * A[:-1]).sum(-1)
    diagonals = [np.r_[0, overlaps], (1 + _RIDGE) * energies + (energies == 0), np.r_[overlaps, 0]]
    guess = scipy.linalg.solve_banded((1, 1), diagonals, A).T
    bounds = (A * A.sum(-1, keepdims=True)).sum(0)
    steps = (bounds > 0) / np.where(bounds > 0, bounds, 1)
    return [filters, *(np.ascontiguousarray(v, filters.dtype) for v in (guess, steps))]


_root = Elementwise(safe_power)


def _mel_to_stft(
    M: Track, filters: Array, guess: Array, steps: Array, *, root: float, rounds: int
) -> Track:
    bands = M.fill_padding()
    S = refine(matrix_product(guess, bands, M.runtime), bands, filters, steps, rounds, M.runtime)
    return M.with_data(_root(S, runtime=M.runtime, exponent=root))
