"""The constant-Q transform, an octave at a time (Schörkhuber and Klapuri, 2010)."""

import dataclasses
import functools
import itertools
import math
from collections.abc import Iterator

import numpy as np

from jaxdsp._boundary import Kind, Track, as_track, check_time_is_last, replayable, run
from jaxdsp._convolution.conv1d import apply_kernels
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, complex_of, is_complex, real_dtype
from jaxdsp._core.windows import WindowName, hashable_window, named_window
from jaxdsp._framing.extension import PadMode
from jaxdsp._framing.framing import Framing
from jaxdsp._resampling.resample import apply_polyphase, checked_filter

C1 = 440 * 2 ** (-45 / 12)
_MOST_WEIGHTS = 2**25


@dataclasses.dataclass(frozen=True)
class CqtFilters:
    """The filters. Frequencies are in cycles per sample of the input."""

    lowest: float
    bins: int
    per_octave: int
    Q: float
    window: WindowName
    norm: float | None
    sparsity: float
    scale: bool

    def octaves(self) -> list[np.ndarray]:
        """Each one's frequencies, from the top down."""
        all_, step = self.lowest * 2 ** (np.arange(self.bins) / self.per_octave), self.per_octave
        return [all_[max(top - step, 0) : top] for top in range(self.bins, 0, -step)]


@functools.lru_cache(maxsize=8)
def highest_frequency(filters: CqtFilters) -> float:
    """Where the highest filter's main lobe ends."""
    window = named_window(filters.window, 1000)
    bandwidth = len(window) * (window**2).sum() / window.sum() ** 2
    return filters.octaves()[0][-1] * (1 + bandwidth / (2 * filters.Q))


@replayable
def cqt(
    x: Kind | ArrayLike,
    sample_rate: float,
    hop_length: int = 512,
    *,
    fmin: float | None = None,
    n_bins: int = 84,
    bins_per_octave: int = 12,
    tuning: float = 0.0,
    filter_scale: float = 1.0,
    norm: float | None = 1,
    sparsity: float = 0.01,
    window: WindowName = "hann",
    scale: bool = True,
    pad_mode: PadMode = "constant",
) -> Kind:
    """The constant-Q transform, with librosa's values.

    Args:
        x: Shape `(..., samples)`.
        sample_rate: In Hz.
        hop_length: The step between frames. Each factor of 2 in it makes an octave cheaper.
        fmin: The first bin's frequency in Hz, by default C1, 32.7.
        n_bins: The number of bins. The last must lie below half the sample rate.
        bins_per_octave: 12 for semitones.
        tuning: Raises every frequency by this fraction of a bin.
        filter_scale: Scales the filters' lengths; below 1 is sharper in time.
        norm: Each filter is divided by this p-norm, unless it is None.
        sparsity: The share of each filter's spectrum that is dropped, smallest values first.
        window: A name or tuple for `scipy.signal.get_window`.
        scale: Whether to divide each bin by the square root of its filter's length.
        pad_mode: How the ends are extended: "constant" (zeros), "reflect", "symmetric" or "edge".

    Returns:
        Complex, shape `(..., n_bins, 1 + samples // hop_length)`.

    See Also:
        `icqt` goes back to audio, `chroma_cqt` folds it into one octave, and `stft` has evenly
        spaced bins.

    References:
        C. Schörkhuber and A. Klapuri, "Constant-Q transform toolbox for music processing", 2010.

    Example:
        >>> a4 = np.sin(2 * np.pi * 440 / 22050 * np.arange(22050))
        >>> int(abs(dsp.cqt(a4, 22050))[:, 20].argmax())
        45
    """
    track = as_track(x, complex_ok=True)
    check_time_is_last(track, hop := checks.integer("hop_length", hop_length))
    options = fmin, n_bins, bins_per_octave, tuning, filter_scale, norm, sparsity, window, scale
    filters = checked_filters(sample_rate, *options)
    mode = checks.choice("pad_mode", pad_mode, PadMode)
    factors, kernels = _octaves(filters, hop, real_dtype(track.dtype))
    return run(_cqt, track, kernels, factors=factors, hop=hop, mode=mode)


def checked_filters(
    sample_rate: float,
    fmin: float | None,
    n_bins: int,
    bins_per_octave: int,
    tuning: float,
    filter_scale: float,
    norm: float | None,
    sparsity: float,
    window: WindowName,
    scale: bool,
) -> CqtFilters:
    """The filters for those arguments of `cqt`."""
    rate = checks.positive("sample_rate", sample_rate)
    per_octave = checks.integer("bins_per_octave", bins_per_octave, 1, 1200)
    lowest = C1 if fmin is None else checks.positive("fmin", fmin)
    if not isinstance(window, str | tuple):
        raise TypeError(f"window must be a name or a tuple, got {window!r:.80}")
    filters = CqtFilters(
        lowest / rate * 2 ** (checks.number("tuning", tuning, -1200, 1200) / per_octave),
        checks.integer("n_bins", n_bins, 1, 24 * per_octave),
        per_octave,
        checks.positive("filter_scale", filter_scale) / math.tanh(math.log(2) / per_octave),
        hashable_window(window),
        None if norm is None else checks.exponent("norm", norm),
        checks.number("sparsity", sparsity, 0, 0.99),
        checks.flag("scale", scale),
    )
    if highest_frequency(filters) > 0.5:
        raise ValueError(
            f"n_bins must keep the filters below {rate / 2:g} Hz, got {n_bins}, which from fmin "
            f"{lowest:g} reach {rate * highest_frequency(filters):.0f} Hz"
        )
    return filters


def decimations(filters: CqtFilters, hop: int) -> tuple[int, ...]:
    """How far the signal is decimated for each octave, from the top down."""
    octaves, twos = filters.octaves(), (hop & -hop).bit_length() - 1
    # Halvings before the first octave leave it at least an octave to spare.
    early = max(
        min(math.ceil(-math.log2(highest_frequency(filters))) - 3, twos - len(octaves) + 1), 0
    )
    factors = [2**early]
    for lower in octaves[1:]:
        # An octave that would come too near the new Nyquist frequency waits for the next halving.
        halves = hop % (2 * factors[-1]) == 0 and lower[-1] * factors[-1] <= 0.2
        factors.append(factors[-1] * (2 if halves else 1))
    return tuple(factors)


def octave_signals(x: Track, factors: tuple[int, ...]) -> Iterator[Track]:
    """The signal at each of `decimations`, each made from the one before."""
    for done, factor in itertools.pairwise((1, *factors)):
        yield (x := apply_polyphase(x, filter_=checked_filter(factor, done, "high")))


@functools.lru_cache(maxsize=8)
def _octaves(filters: CqtFilters, hop: int, dtype: np.dtype) -> tuple[tuple[int, ...], list[Array]]:
    """The decimations, and `conv1d`'s kernels for each."""
    factors = decimations(filters, hop)
    banks = (_kernels(filters, f * k, k) for k, f in zip(factors, filters.octaves(), strict=True))
    return factors, [np.concatenate([h.real, h.imag])[:, None].astype(dtype) for h in banks]


def sparse_spectra(filters: CqtFilters, frequencies: np.ndarray) -> np.ndarray:
    """The one-sided spectra of the filters at these frequencies, without their smallest values."""
    lengths = filters.Q / frequencies
    size = 2 ** max(math.ceil(math.log2(lengths[0])), 1)
    if size * len(lengths) > _MOST_WEIGHTS:
        raise ValueError(
            f"an octave's filters may hold {_MOST_WEIGHTS} values, got {size * len(lengths)}; "
            "raise fmin, lower filter_scale, or use a hop_length with more factors of 2"
        )
    atoms = np.zeros((len(lengths), size), complex)
    for atom, frequency, length in zip(atoms, frequencies, lengths, strict=True):
        times = np.arange(math.floor(-length / 2), math.floor(length / 2))
        wave = np.exp(2j * np.pi * frequency * times) * named_window(filters.window, len(times))
        total = 1 if filters.norm is None else np.linalg.norm(wave, filters.norm)
        atom[(size - len(wave)) // 2 :][: len(wave)] = wave / total
    spectra = np.fft.fft(atoms)[:, : size // 2 + 1]
    ranked = np.sort(abs(spectra))
    dropped = ranked.cumsum(-1) < filters.sparsity * ranked.sum(-1, keepdims=True)
    spectra[abs(spectra) < np.take_along_axis(ranked, dropped.sum(-1, keepdims=True), -1)] = 0
    return spectra


def _kernels(filters: CqtFilters, frequencies: np.ndarray, factor: int) -> np.ndarray:
    spectra, lengths = sparse_spectra(filters, frequencies), filters.Q / frequencies
    size = 2 * (spectra.shape[-1] - 1)
    # Weighting a frame's spectrum is a product with the transform of the weights, in time.
    gains = (lengths * factor) ** (0.5 if filters.scale else 1) / size
    return np.fft.fft(spectra, size) * gains[:, None]


def _cqt(
    x: Track, kernels: list[Array], *, factors: tuple[int, ...], hop: int, mode: PadMode
) -> Track:
    count, parts = 1 + x.size // hop, []
    for factor, bank, low in zip(factors, kernels, octave_signals(x, factors), strict=True):
        size, step = bank.shape[-1], hop // factor
        extended = Framing(size, step, size // 2, size // 2, mode).extend(low, count)
        y = apply_kernels(
            x.unpadded_like(extended[..., None, :]), bank, framing=Framing(size, step)
        )
        real, imag = y.data[..., : len(bank) // 2, :], y.data[..., len(bank) // 2 :, :]
        parts.append(real + 1j * imag if is_complex(x) else complex_of(real, imag))
    return x.with_data(x.xp.concatenate(parts[::-1], -2), 1 + x.lengths // hop)
