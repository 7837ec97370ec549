"""scipy's polyphase resampler and decimator."""

import dataclasses
import functools
import math
from typing import Literal

import numpy as np

from jaxdsp._core import checks
from jaxdsp._core.boundary import as_track, run
from jaxdsp._core.dtypes import Array, ArrayLike, is_traced
from jaxdsp._core.extension import PadMode, extended
from jaxdsp._core.fractions import resampled_length
from jaxdsp._core.padded import Kind
from jaxdsp._core.slicing import take_time
from jaxdsp._core.track import Track
from jaxdsp._core.windows import WindowName, hashable
from jaxdsp._design.firwin import firwin
from jaxdsp._design.prototypes import cheby1
from jaxdsp._filters.realisation import Realisation, realised
from jaxdsp._filters.sosfilt import filtered
from jaxdsp._filters.zero_phase import checked_padlen, filtered_both_ways
from jaxdsp._kernels.polyphase import Polyphase
from jaxdsp._resampling.resample import MAX_RATIO, apply_polyphase

_MOST_FACTOR = 2**18
Extension = Literal[PadMode, "mean", "line"]


@dataclasses.dataclass(frozen=True)
class _Taps:
    """float64 taps, of which number `centre` has no delay."""

    raw: bytes = dataclasses.field(repr=False)
    centre: int
    smooth = sharp = False

    @property
    def reach(self) -> int:
        return max(self.centre, len(self.raw) // 8 - 1 - self.centre)

    def __call__(self, ticks: np.ndarray) -> np.ndarray:
        return np.pad(np.frombuffer(self.raw), 1).take(ticks + self.centre + 1, mode="clip")


def resample_poly(
    x: Kind | ArrayLike,
    up: int,
    down: int,
    *,
    window: WindowName | ArrayLike = ("kaiser", 5.0),
    padtype: Extension = "constant",
    cval: float | None = None,
) -> Kind:
    """Resamples by `up / down` with the values of `scipy.signal.resample_poly`.

    Its default filter is short, and rejects aliases by only about 55 dB; `resample` is cleaner.

    Args:
        x: Shape `(..., samples)`.
        up: The upsampling factor.
        down: The downsampling factor.
        window: A window for `design.firwin`, or the low-pass filter's taps, which must be concrete.
        padtype: What lies beyond the ends: "constant", "mean", "line", "edge", "reflect" or
            "symmetric".
        cval: The constant, by default 0.

    Returns:
        Shape `(..., ceil(samples * up / down))`.

    Example:
        >>> dsp.resample_poly(jnp.zeros(7), 2, 3).shape
        (5,)
    """
    track = as_track(x)
    up, down = checks.integer("up", up), checks.integer("down", down)
    up, down = up // math.gcd(up, down), down // math.gcd(up, down)
    if max(up, down) > min(_MOST_FACTOR, MAX_RATIO * min(up, down)):
        raise ValueError(
            f"up and down must be within a factor of {MAX_RATIO}, and at most {_MOST_FACTOR} once "
            f"divided by their common factor; got {up} and {down}"
        )
    if checks.choice("padtype", padtype, Extension) != "constant" and cval is not None:
        raise ValueError(f"cval must be None with padtype={padtype!r}, got {cval}")
    if isinstance(window, str | tuple | int | float):
        taps = _low_pass(max(up, down), hashable(window)) if up != down else np.ones(1)
    elif (
        is_traced(taps := checks.coefficients("window", window)) or taps.ndim != 1 or not taps.size
    ):
        raise ValueError(
            f"window must be a name or concrete taps of shape (n,), got {window!r:.80}"
        )
    filter_ = Polyphase(up, down, _Taps((up * taps).tobytes(), (len(taps) - 1) // 2))
    cval = checks.number("cval", cval or 0)
    if (padtype == "constant" and cval == 0) or up == down:
        return run(apply_polyphase, track, filter_=filter_)
    return run(_with_ends, track, cval, filter_=filter_, padtype=padtype)


@functools.lru_cache(maxsize=16)
def _low_pass(factor: int, window: WindowName) -> Array:
    return firwin(20 * factor + 1, 1 / factor, window=window)


def _with_ends(x: Track, cval: float, *, filter_: Polyphase, padtype: Extension) -> Track:
    xp, data, lengths = x.xp, x.filled(), x.row_lengths[..., None]
    if padtype == "mean":
        y = apply_polyphase(x.with_data(data - x.mean()), filter_=filter_)
        return y.with_data(y.data + x.mean())

    periods = filter_.margin
    margin = periods * filter_.down
    wide = extended(x, margin, margin, "edge" if padtype == "line" else padtype)
    positions = xp.arange(-margin, x.size + margin, dtype=np.int32)
    beyond = positions - xp.clip(positions, 0, lengths - 1)
    if padtype == "constant":
        wide = xp.where(beyond == 0, wide, cval)
    elif padtype == "line":
        rise = take_time(data, lengths - 1) - take_time(data, 0 * lengths)
        wide = wide + beyond.astype(x.dtype) * rise / xp.maximum(lengths - 1, 1).astype(x.dtype)
    y = apply_polyphase(x.plain(wide), filter_=filter_)
    ratio = filter_.up, filter_.down
    size, counts = resampled_length(x.size, *ratio), resampled_length(x.lengths, *ratio)
    return x.with_data(y.data[..., periods * filter_.up :][..., :size], counts)


def decimate(
    x: Kind | ArrayLike,
    q: int,
    n: int | None = None,
    ftype: Literal["iir", "fir"] = "iir",
    *,
    zero_phase: bool = True,
) -> Kind:
    """Low-passes and keeps every `q`th sample, as `scipy.signal.decimate` does.

    Args:
        x: Shape `(..., samples)`.
        q: The factor.
        n: The filter's order; by default 8 for "iir" and `20 * q` for "fir".
        ftype: "iir" for a Chebyshev filter, or "fir" for a Hamming-window one.
        zero_phase: Whether to cancel the filter's delay.

    Returns:
        Shape `(..., ceil(samples / q))`.

    Example:
        >>> dsp.decimate(jnp.zeros(100), 3).shape
        (34,)
    """
    track, zero_phase = as_track(x), checks.flag("zero_phase", zero_phase)
    if checks.choice("ftype", ftype, ("iir", "fir")) == "fir":
        q = checks.integer("q", q, 2, MAX_RATIO)
        n = 20 * q if n is None else checks.integer("n", n, 0, 2**22)
        taps = _Taps(firwin(n + 1, 1 / q).tobytes(), n // 2 if zero_phase else 0)
        return run(apply_polyphase, track, filter_=Polyphase(1, q, taps))
    q = checks.integer("q", q, 1, MAX_RATIO)
    sections = _chebyshev(8 if n is None else checks.integer("n", n, 1, 64), 0.05, 0.8 / q)
    padlen = checked_padlen("odd", None, sections.order + 1, track) if zero_phase else None
    return run(_decimate, track, realised(sections, track), q=q, padlen=padlen)


_chebyshev = functools.lru_cache(maxsize=16)(cheby1)


def _decimate(x: Track, filter_: Realisation, *, q: int, padlen: int | None) -> Track:
    if padlen is None:
        y = filtered(x, filter_)
    else:
        y = filtered_both_ways(x, filter_, None, padtype="odd", padlen=padlen)
    return y.with_data(y.data[..., ::q], -(-y.lengths // q))
