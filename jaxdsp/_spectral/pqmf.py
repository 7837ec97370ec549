"""A pseudo-QMF bank: cosine-modulated filters whose aliases nearly cancel (Nguyen, 1994)."""

import functools

import numpy as np

from jaxdsp._boundary import Kind, Track, as_track, check_time_is_last, replayable, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, real_dtype
from jaxdsp._core.lazy import scipy
from jaxdsp._framing.framing import Framing
from jaxdsp._ops.conv1d.op import across_channels
from jaxdsp._ops.swap_axes.op import swap_last_axes

_MOST_BANDS = 512


@replayable
def pqmf(
    x: Kind | ArrayLike,
    bands: int,
    *,
    taps: int | None = None,
    cutoff: float | None = None,
    beta: float = 9.0,
) -> Kind:
    """Splits a signal into equal bands, each decimated by their number.

    The filters are those of Multi-band MelGAN (Yang and others, 2021). Its checkpoints have 4 bands
    and `cutoff=0.142`, or 0.15 in early ones.

    Args:
        x: Shape `(..., samples)`. It is zero beyond its ends.
        bands: The number of bands, from 2 to 512.
        taps: The even order of the low-pass prototype; by default `16 * bands - 2`.
        cutoff: The prototype's edge, as a fraction of half the sample rate. By default it is the
            one that reconstructs best.
        beta: The shape of the prototype's Kaiser window.

    Returns:
        Shape `(..., bands, ceil(samples / bands))`, lowest band first, with no delay.

    See Also:
        `ipqmf` joins the bands again.

    References:
        T. Q. Nguyen, "Near-perfect-reconstruction pseudo-QMF banks", 1994.

        Y.-P. Lin and P. P. Vaidyanathan, "A Kaiser window approach for the design of prototype
        filters of cosine modulated filterbanks", 1998.

    Example:
        >>> high = np.sin(0.9 * np.pi * np.arange(1000))
        >>> int(dsp.pqmf(high, 4).std(-1).argmax())
        3
    """
    track, bands = as_track(x, complex_ok=True), checks.integer("bands", bands, 2, _MOST_BANDS)
    check_time_is_last(track)
    return run(_analyse, track, _filters(bands, taps, cutoff, beta, real_dtype(track.dtype)))


@replayable
def ipqmf(
    X: Kind | ArrayLike,
    *,
    length: int | None = None,
    taps: int | None = None,
    cutoff: float | None = None,
    beta: float = 9.0,
) -> Kind:
    """Joins the bands of `pqmf`, which must be given the same filter.

    By default the error is about 60 dB down. The `taps // 2` samples at each end are less exact,
    since the bands are cut off there.

    Args:
        X: Shape `(..., bands, steps)`.
        length: The exact number of samples; by default `bands * steps`.
        taps: The even order of the low-pass prototype; by default `16 * bands - 2`.
        cutoff: The prototype's edge, as a fraction of half the sample rate. By default it is the
            one that reconstructs best.
        beta: The shape of the prototype's Kaiser window.

    Returns:
        Shape `(..., samples)`.

    See Also:
        `pqmf` splits a signal into bands.

    References:
        T. Q. Nguyen, "Near-perfect-reconstruction pseudo-QMF banks", 1994.

    Example:
        >>> x = np.hanning(1000) * np.sin(np.arange(1000))
        >>> bool(abs(dsp.ipqmf(dsp.pqmf(x, 4)) - x).max() < 2e-3)
        True
    """
    track = as_track(X, "X", rank=2, complex_ok=True)
    bands = checks.integer("the number of bands in X", track.data.shape[-2], 2, _MOST_BANDS)
    checks.integer("the inverse's length", bands * track.size, 0)
    length = None if length is None else checks.integer("length", length, 0)
    filters = _filters(bands, taps, cutoff, beta, real_dtype(track.dtype))
    return run(_synthesise, track, filters, length=length)


def _prototype(order: int, beta: float, cutoff: float) -> np.ndarray:
    return (
        cutoff * np.sinc(cutoff * (np.arange(order + 1) - order / 2)) * np.kaiser(order + 1, beta)
    )


@functools.lru_cache(maxsize=16)
def _best_cutoff(bands: int, order: int, beta: float) -> float:
    """The bank's response is flat if the prototype is orthogonal to its shifts by 2 bands."""

    def error(cutoff: float) -> float:
        h = _prototype(order, beta, cutoff)
        overlaps = np.array([h[k:] @ h[: len(h) - k] for k in range(0, len(h), 2 * bands)])
        return (2 * bands * overlaps[0] - 1) ** 2 + 2 * ((2 * bands * overlaps[1:]) ** 2).sum()

    search = scipy.optimize.minimize_scalar
    return float(search(error, bounds=(0.4 / bands, 1 / bands), options={"xatol": 1e-10}).x)


@checks.cached
def _filters(
    bands: int, taps: int | None, cutoff: float | None, beta: float, dtype: np.dtype
) -> np.ndarray:
    """What each band is the correlation with, `(bands, taps + 1)`."""
    order = 16 * bands - 2 if taps is None else checks.integer("taps", taps, 2, 2**15)
    if order % 2:
        raise ValueError(f"taps must be even, got {order}")
    beta = checks.number("beta", beta, 0, 100)
    if cutoff is None:
        cutoff = _best_cutoff(bands, order, beta)
    h = _prototype(order, beta, checks.number("cutoff", checks.positive("cutoff", cutoff), 0, 1))
    k, times = np.arange(bands)[:, None], np.arange(order + 1) - order / 2
    return (2 * h * np.cos(np.pi * ((k + 0.5) / bands * times + (-1) ** k / 4))).astype(dtype)


def _analyse(x: Track, filters: Array) -> Track:
    bands, size = filters.shape
    framing = Framing(size, bands, size // 2, size // 2)
    y = across_channels(x.fill_padding()[..., None, :], filters[:, None], framing, x.runtime)
    return x.with_data(y, framing.count(x.lengths))


def _synthesise(X: Track, filters: Array, *, length: int | None) -> Track:
    """`bands` times the transpose. Each phase of the output is a short sum across the bands."""
    xp, (bands, size) = X.xp, filters.shape
    reach = -(-(size // 2) // bands)
    spare = reach * bands - size // 2
    weights = xp.pad(bands * filters, [(0, 0), (spare, spare + bands - 1)])
    weights = weights.reshape(bands, 2 * reach + 1, bands)[:, ::-1].transpose(2, 0, 1)
    phases = across_channels(
        X.fill_padding(), weights, Framing(2 * reach + 1, 1, reach, reach), X.runtime
    )
    y = swap_last_axes(phases, X.runtime).reshape(*X.data.shape[:-2], bands * X.size)
    joined = X.with_data(y, bands * X.lengths)
    return joined if length is None else joined.resize(length)
