"""Energy by pitch class, from a constant-Q transform that follows each row's tuning."""

import dataclasses
import functools
import math

import jax
import numpy as np

from jaxdsp._analysis.chroma import normalise_frames
from jaxdsp._analysis.cqt import C1, CqtFilters, decimations, highest_frequency, octave_signals
from jaxdsp._analysis.tuning import estimate_tuning
from jaxdsp._boundary import Kind, Signal, Track, check_time_is_last, replayable, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, complex_of
from jaxdsp._core.products import add_all
from jaxdsp._core.safe_math import magnitude
from jaxdsp._core.slicing import resize_time
from jaxdsp._framing.blocks import map_segments
from jaxdsp._framing.framing import Framing
from jaxdsp._ops.conv1d.op import matrix_product
from jaxdsp._ops.elementwise.formula import complex_in_formula
from jaxdsp._ops.elementwise.op import Elementwise
from jaxdsp._ops.fft.op import dft
from jaxdsp._ops.stft.op import transform_frames
from jaxdsp._ops.stft.transform import Analysis, FrameTransform
from jaxdsp._resampling.resample import checked_filter
from jaxdsp._runtime import Runtime
from jaxdsp._spectral.sources import audio_or_features
from jaxdsp._spectral.stft import checked_spectrogram

_SPARSITY = 0.01
# The sparsity threshold leaves nothing of a Hann filter's spectrum this many of its own bins from
# its centre.
_REACH = 12
_MOST_WEIGHTS = 2**23


@replayable
def chroma_cqt(
    x: Kind | ArrayLike | None = None,
    sample_rate: float | None = None,
    hop_length: int = 512,
    *,
    C: Kind | ArrayLike | None = None,
    fmin: float | None = None,
    norm: float | None = math.inf,
    threshold: float | None = 0.0,
    tuning: float | None = None,
    n_chroma: int = 12,
    n_octaves: int = 7,
    bins_per_octave: int | None = 36,
) -> Kind:
    """The magnitudes of `cqt` folded into one octave from C, with librosa's values.

    Args:
        x: Shape `(..., samples)`.
        sample_rate: In Hz.
        hop_length: The step between frames. Each factor of 2 in it makes an octave cheaper.
        C: The magnitudes of a `cqt`, `(..., bins, frames)`, in place of `x` and `sample_rate`.
        fmin: The first bin's frequency in Hz, by default C1, 32.7.
        norm: Each frame is divided by this p-norm, unless it is None.
        threshold: A class below this becomes zero first.
        tuning: Raises every frequency by this fraction of a bin. By default it is estimated for
            each row.
        n_chroma: Classes in an octave.
        n_octaves: How many octaves are folded. The last must lie below half the sample rate.
        bins_per_octave: A multiple of `n_chroma`, or None for `n_chroma` itself.

    Returns:
        Shape `(..., n_chroma, 1 + samples // hop_length)`.

    See Also:
        `chroma_stft` is cheaper.

    References:
        C. Schörkhuber and A. Klapuri, "Constant-Q transform toolbox for music processing", 2010.

    Example:
        >>> a4 = np.sin(2 * np.pi * 440 / 22050 * np.arange(22050))
        >>> int(dsp.chroma_cqt(a4, 22050)[:, 20].argmax())
        9
    """
    track, folding = checked_chroma(
        x,
        sample_rate,
        hop_length,
        C,
        fmin=fmin,
        norm=norm,
        threshold=threshold,
        tuning=tuning,
        n_chroma=n_chroma,
        n_octaves=n_octaves,
        bins_per_octave=bins_per_octave,
    )
    return run(fold_octaves, track, folding)


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Folding:
    """How `chroma_cqt` is computed.

    Attributes:
        fold: Which class each bin of an octave adds to, `(classes, bins)`.
        least: The threshold.
        peaks: The spectrogram from which the tuning is estimated, if it is.
        scale: The filters, or None if the signal is their magnitudes already.
    """

    fold: Array
    least: float | None
    norm: float | None = jax.tree.static()
    peaks: FrameTransform | None = None
    scale: CqtFilters | None = jax.tree.static(default=None)
    rate: float = jax.tree.static(default=1.0)
    hop: int = jax.tree.static(default=1)


def checked_chroma(
    x: Signal | None,
    sample_rate: float | None,
    hop_length: int,
    C: Signal | None,
    *,
    fmin: float | None,
    norm: float | None,
    threshold: float | None,
    tuning: float | None,
    n_chroma: int,
    n_octaves: int,
    bins_per_octave: int | None,
) -> tuple[Track, Folding]:
    """The arguments of `fold_octaves`, from those of `chroma_cqt`."""
    track, classes = audio_or_features(x, C, "C"), checks.integer("n_chroma", n_chroma, 1, 1200)
    octave = classes if bins_per_octave is None else bins_per_octave
    if (octave := checks.integer("bins_per_octave", octave, 1, 1200)) % classes:
        raise ValueError(
            f"bins_per_octave must be a multiple of n_chroma ({classes}), got {octave}"
        )
    lowest = C1 if fmin is None else checks.positive("fmin", fmin)
    first = round(classes * math.log2(lowest / C1))
    wanted = (first + (np.arange(octave) + octave // classes // 2) // (octave // classes)) % classes
    fold = (np.arange(classes)[:, None] == wanted).astype(track.dtype)
    least = None if threshold is None else checks.number("threshold", threshold)
    norm = None if norm is None else checks.exponent("norm", norm)
    if C is not None:
        return track, Folding(fold, least, norm)
    rate = checks.positive("sample_rate", sample_rate)
    hop = checks.integer("hop_length", hop_length)
    offset = 0 if tuning is None else checks.number("tuning", tuning, -1200, 1200)
    bins = octave * checks.integer("n_octaves", n_octaves, 1, 24)
    Q = 1 / math.tanh(math.log(2) / octave)
    scale = CqtFilters(
        lowest / rate * 2 ** (offset / octave), bins, octave, Q, "hann", 1, _SPARSITY, True
    )
    if (top := rate * highest_frequency(scale)) > rate / 2:
        raise ValueError(
            f"n_octaves must keep the filters below {rate / 2:g} Hz, got {n_octaves}, which from "
            f"fmin {lowest:g} reach {top:.0f} Hz"
        )
    check_time_is_last(track, hop)
    peaks = checked_spectrogram(track, 2048, 512, 1.0, {}) if tuning is None else None
    return track, Folding(fold, least, norm, peaks, scale, rate, hop)


@dataclasses.dataclass(frozen=True)
class _Bank:
    """An octave's filters, from `lowest` cycles for each sample of its decimated signal."""

    lowest: float
    count: int
    Q: float
    size: int

    @property
    def band(self) -> slice:
        """The bins of a frame's spectrum that any of them keeps, at any tuning."""
        spread = 2 ** (0.5 / self.count) * (1 + _REACH / self.Q)
        low = 2 ** (-0.5 / self.count) * (1 - _REACH / self.Q) * self.lowest * self.size
        return slice(max(math.floor(low), 0), math.ceil(2 * self.lowest * spread * self.size))


def _bank(scale: CqtFilters, lowest: float, leeway: float) -> _Bank:
    size = 2 ** max(math.ceil(math.log2(scale.Q / lowest) + leeway / scale.per_octave), 1)
    if size * scale.per_octave > _MOST_WEIGHTS:
        raise ValueError(
            f"an octave's filters may hold {_MOST_WEIGHTS} values, got {size * scale.per_octave}; "
            "raise fmin, or use a hop_length with more factors of 2"
        )
    return _Bank(lowest, scale.per_octave, scale.Q, size)


def _weights(bank: _Bank, tuning: Array, runtime: Runtime) -> Array:
    """`cqt`'s sparse spectra for a tuning that may be traced, `(..., filters, band)`."""
    xp, dtype, size = runtime.xp, tuning.dtype, bank.size
    steps = np.arange(bank.count, dtype=dtype)[:, None] + tuning[..., None, None]
    frequencies = bank.lowest * 2 ** (steps / bank.count)
    lengths = bank.Q / frequencies
    start = xp.floor(-lengths / 2)
    taps = xp.floor(lengths / 2) - start
    n = np.arange(size, dtype=dtype) - (size - taps) // 2
    window = xp.where((n >= 0) & (n < taps), (1 - xp.cos(2 * np.pi * n / taps)) / taps, 0)
    angles = 2 * np.pi * frequencies * (n + start)
    atoms = complex_of(window * xp.cos(angles), window * xp.sin(angles))
    spectra = dft(atoms, "fft", size, runtime=runtime)[..., : size // 2 + 1]
    sizes = xp.abs(spectra)
    spectra, near = spectra[..., bank.band], sizes[..., bank.band]
    # A value is dropped if it and all smaller ones are within the share, as those outside are.
    ranked = xp.sort(near, -1)
    whole, within = sizes.sum(-1, keepdims=True), ranked.sum(-1, keepdims=True)
    enough = whole - within + ranked.cumsum(-1) >= _SPARSITY * whole
    least = xp.where(enough, ranked, np.inf).min(-1, keepdims=True)
    return xp.where(near < least, 0, spectra) * (lengths**0.5 / size)


def _summed_octaves(
    x: Track, peaks: FrameTransform | None, scale: CqtFilters, rate: float, hop: int
) -> Track:
    xp, tuning = x.xp, x.xp.zeros((), x.dtype)
    if peaks is not None:
        n_fft = peaks.framing.size
        tuning = estimate_tuning(x, peaks, rate / n_fft, scale.per_octave, n_fft)

    @functools.cache
    def matrix(bank: _Bank) -> Array:
        """Octaves that were halved in step share it. It maps (real, imaginary) to the same."""
        w = _weights(bank, tuning, x.runtime)
        return xp.concatenate(
            [xp.concatenate(r, -1) for r in ([w.real, -w.imag], [w.imag, w.real])], -2
        )

    factors, leeway = decimations(scale, hop), 0 if peaks is None else 0.5
    octaves = zip(factors, scale.octaves(), strict=True)
    banks = [_bank(scale, factor * float(octave[0]), leeway) for factor, octave in octaves]
    matrices = list(map(matrix, banks))

    def sum_octaves(x: Track) -> Array:
        count, parts = 1 + x.size // hop, []
        for factor, bank, weights, low in zip(
            factors, banks, matrices, octave_signals(x, factors), strict=True
        ):
            framing = Framing(bank.size, hop // factor, bank.size // 2, bank.size // 2)
            X = transform_frames(
                low, FrameTransform(np.ones(bank.size), Analysis(framing, None))
            ).data
            X = resize_time(X[..., bank.band, :], count)
            y = matrix_product(weights, xp.concatenate([X.real, X.imag], -2), x.runtime)
            real, imag = y[..., : bank.count, :], y[..., bank.count :, :]
            parts.append(_scaled_magnitude(real, imag, factor**0.5, runtime=x.runtime))
        return add_all(parts)

    margin = factors[-1] * (banks[-1].size // 2 + checked_filter(2, 1, "high").taps)
    sums = map_segments(x, sum_octaves, hop, margin, -(-2 * banks[0].size // hop))
    sums = sums[..., : 1 + x.size // hop]
    return x.with_data(sums, 1 + x.lengths // hop)


@Elementwise
def _scaled_magnitude(real: Array, imag: Array, gain: float) -> Array:
    return gain * magnitude(complex_in_formula(real, imag))


def fold_octaves(x: Track, how: Folding) -> Track:
    """The chroma of audio, or of constant-Q magnitudes."""
    C = x if how.scale is None else _summed_octaves(x, how.peaks, how.scale, how.rate, how.hop)
    columns = np.arange(C.data.shape[-2]) % how.fold.shape[1]
    sums = matrix_product(how.fold[:, columns], C.fill_padding(), C.runtime)
    kept = sums if how.least is None else C.xp.where(sums < how.least, 0, sums)
    return C.with_data(normalise_frames(kept, how.norm))
