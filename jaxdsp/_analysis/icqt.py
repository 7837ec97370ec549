"""From a constant-Q transform back to audio (Schörkhuber and Klapuri, 2010)."""

import dataclasses
import functools
import math

import jax
import numpy as np

from jaxdsp._analysis.cqt import CqtFilters, checked_filters, sparse_spectra
from jaxdsp._boundary import Kind, Track, as_track, replayable, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, cast, complex_dtype, real_dtype
from jaxdsp._core.windows import WindowName
from jaxdsp._framing.framing import Framing
from jaxdsp._ops.conv1d.op import matrix_product
from jaxdsp._ops.stft.transform import Analysis, FrameTransform
from jaxdsp._resampling.resample import apply_polyphase, checked_filter
from jaxdsp._spectral.inverse import inverse_lengths, inverse_stft

# An octave's highest filter must stay this far below its rate, for `resample` to pass it.
_HIGHEST = 0.42


@replayable
def icqt(
    C: Kind | ArrayLike,
    sample_rate: float,
    hop_length: int = 512,
    *,
    fmin: float | None = None,
    bins_per_octave: int = 12,
    tuning: float = 0.0,
    filter_scale: float = 1.0,
    norm: float | None = 1,
    sparsity: float = 0.01,
    window: WindowName = "hann",
    scale: bool = True,
    length: int | None = None,
) -> Kind:
    """An approximate inverse of `cqt`, with librosa's values. Give both the same settings.

    Only what lay within the bins comes back, and only where the hop is well short of the filters,
    which are shorter the higher they are.

    Args:
        C: Complex, shape `(..., bins, frames)`.
        sample_rate: In Hz.
        hop_length: The step between frames.
        fmin: The first bin's frequency in Hz, by default C1, 32.7.
        bins_per_octave: 12 for semitones.
        tuning: Raises every frequency by this fraction of a bin.
        filter_scale: Scales the filters' lengths.
        norm: Each filter is divided by this p-norm, unless it is None.
        sparsity: The share of each filter's spectrum that is dropped, smallest values first.
        window: A name or tuple for `scipy.signal.get_window`.
        scale: Whether each bin was divided by the square root of its filter's length.
        length: The exact number of samples, to crop or to add zeros to.

    Returns:
        Shape `(..., (frames - 1) * hop_length)`, or with `length` samples.

    See Also:
        `istft` inverts its transform exactly.

    References:
        C. Schörkhuber and A. Klapuri, "Constant-Q transform toolbox for music processing", 2010.

    Example:
        >>> a4 = np.sin(2 * np.pi * 440 / 22050 * np.arange(22050))
        >>> y = dsp.icqt(dsp.cqt(a4, 22050, 128), 22050, 128, length=len(a4))
        >>> round(float(np.corrcoef(y, a4)[0, 1]), 2)
        0.99
    """
    track, hop = as_track(C, "C", rank=2, complex_ok=True), checks.integer("hop_length", hop_length)
    options = bins_per_octave, tuning, filter_scale, norm, sparsity, window, scale
    filters = checked_filters(sample_rate, fmin, track.data.shape[-2], *options)
    checks.integer("the inverse's length", track.size * hop, 0)
    length = None if length is None else checks.integer("length", length, 0)
    return run(_icqt, track, _octaves(filters, hop, complex_dtype(track.dtype)), length=length)


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class _Octave:
    """How an octave's bins become the STFT of a signal at `1 / factor` of the sample rate.

    Attributes:
        dual: The matrix from its bins to that run of the STFT's which the filters reach.
        unreached: How many of the STFT's bins lie below and above the run.
    """

    dual: Array
    unreached: tuple[int, int] = jax.tree.static()
    framing: Framing = jax.tree.static()
    factor: int = jax.tree.static()


@functools.lru_cache(maxsize=8)
def _octaves(filters: CqtFilters, hop: int, dtype: np.dtype) -> list[_Octave]:
    """From the lowest up."""
    frequencies, step = np.concatenate(filters.octaves()[::-1]), filters.per_octave
    twos, octaves = (hop & -hop).bit_length() - 1, []
    for first in range(0, filters.bins, step):
        own, above = frequencies[first : first + step], (filters.bins - 1 - first) // step
        factor = 2 ** min(above, twos, max(math.floor(math.log2(_HIGHEST / own[-1])), 0))
        spectra, lengths = sparse_spectra(filters, own * factor), filters.Q / own
        n, energies = 2 * (spectra.shape[-1] - 1), (abs(spectra) ** 2).sum(-1)
        gains = factor * n**2 / (energies * lengths ** (1.5 if filters.scale else 2))
        low, high = np.flatnonzero(spectra.any(0))[[0, -1]].tolist()
        dual = np.ascontiguousarray(spectra[:, low : high + 1].conj().T * gains, dtype)
        framing = Framing(n, hop // factor, n // 2, n // 2)
        octaves.append(_Octave(dual, (low, n // 2 - high), framing, factor))
    return octaves


def _icqt(C: Track, octaves: list[_Octave], *, length: int | None) -> Track:
    data, step = cast(C.fill_padding(), complex_dtype(C.dtype)), octaves[0].dual.shape[-1]
    factors = [octave.factor for octave in octaves] + [1]
    below: Array | int = 0
    for i, octave in enumerate(octaves):
        reached = matrix_product(octave.dual, data[..., i * step : (i + 1) * step, :], C.runtime)
        spectra = C.xp.pad(reached, [*[(0, 0)] * (data.ndim - 2), octave.unreached, (0, 0)])
        framing = octave.framing
        stft = FrameTransform(np.ones(framing.size, real_dtype(C.dtype)), Analysis(framing, None))
        own = inverse_stft(C.with_data(spectra), stft, *inverse_lengths(C, framing, None))
        # The sum so far rises to the rate of the next octave, or at last to that of the signal.
        rise = checked_filter(factors[i + 1], factors[i], "high")
        y = apply_polyphase(own.with_data(own.data + below), filter_=rise)
        below = y.data
    return y if length is None else y.resize(length)
