"""Convolution and correlation along time."""

import functools
import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import scipy

from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, cast
from jaxdsp._core.framing import Framing
from jaxdsp._core.padded import with_rank
from jaxdsp._core.track import Signal, Track, resized, take_run
from jaxdsp._kernels import correlate as direct
from jaxdsp._kernels.fft import transform
from jaxdsp._kernels.framed import Analysis, framed
from jaxdsp._kernels.synthesis import synthesis

_METHODS = ("auto", "direct", "fft", "overlap-add")

# Nanoseconds, fitted to `make bench ARGS=methods`: for one product of the direct method, and
# for a sample times log2 of the length in one transform, alone or in a vector of blocks.
_DIRECT, _SINGLE, _BLOCKS = 0.013, 0.35, 0.09
_LONGEST_BLOCK = 2**15


def convolve(x: Signal, h: Signal, mode: str = "full", method: str = "auto") -> Signal:
    """Convolves along the last axis, with the values of `scipy.signal.convolve` for each row.

    Args:
        x: Shape `(..., samples)`.
        h: Shape `(..., taps)`; it may be a `Padded` too. Leading axes broadcast in every mode.
        mode: "full"; "same", which has the length of `x`; or "valid", where the shorter of the two
            lies wholly within the longer.
        method: "direct", "fft", "overlap-add", or "auto" for the cheapest. Only "direct" keeps a
            NaN within the filter's reach; none lets it into another row.

    Returns:
        Shape `(..., samples + taps - 1)` in "full" mode. If either is empty, "full" and "valid"
        are too.

    Example:
        >>> dsp.convolve(jnp.array([1.0, 2.0]), jnp.array([1.0, 1.0, 1.0]))
        Array([1., 3., 3., 2.], dtype=float32)
    """
    return _checked(x, h, mode, method, False)


def fftconvolve(x: Signal, h: Signal, mode: str = "full") -> Signal:
    """`convolve` by the cheaper of its two FFT methods.

    Example:
        >>> dsp.fftconvolve(jnp.ones((2, 1, 100)), jnp.ones((3, 10)), "same").shape
        (2, 3, 100)
    """
    return _checked(x, h, mode, "fft", False, _METHODS[2:])


def correlate(x: Signal, h: Signal, mode: str = "full", method: str = "auto") -> Signal:
    """`convolve` with `h` reversed. In "full" mode, index `i` is the lag `i - (taps - 1)`.

    Example:
        >>> dsp.correlate(jnp.array([0.0, 1.0, 2.0]), jnp.array([1.0, 2.0]), "valid")
        Array([2., 5.], dtype=float32)
    """
    return _checked(x, h, mode, method, True)


def _checked(
    x: Any, h: Any, mode: str, method: str, flip: bool, among: tuple[str, ...] = ()
) -> Signal:
    signal, taps = Track.of(x), Track.of(h, "h")
    batch = checks.broadcast(x=signal.data.shape[:-1], h=taps.data.shape[:-1])
    checks.integer("the full length", signal.size + taps.size, 0)
    mode = checks.choice("mode", mode, ("full", "same", "valid"))
    if checks.choice("method", method, _METHODS) == "auto" or among:
        method = min(
            among or _METHODS[1:], key=_costs(signal.size, taps.size, math.prod(batch)).__getitem__
        )
    return _convolve(signal, taps, mode, method, flip)


def _block(taps: int) -> int:
    """The transform length for overlap-add: several times the filter, and fit for a vector."""
    wanted = min(max(6 * taps, 256), max(_LONGEST_BLOCK, 3 * taps))
    return 2 * scipy.fft.next_fast_len(math.ceil(wanted / 2), real=True)


def _costs(samples: int, taps: int, rows: int) -> dict[str, float]:
    full, short = samples + taps + 1, max(min(samples, taps), 1)
    block = _block(short)
    # A vector holds eight blocks whether or not there are so many. Longer ones go a thread each.
    together, per_sample = (8, _BLOCKS) if block <= _LONGEST_BLOCK else (1, _SINGLE * 0.7)
    blocks = together * math.ceil(full / (block - short + 1) / together)
    return {
        "direct": _DIRECT * full * short,
        "fft": (_SINGLE if rows < 4 or full > _LONGEST_BLOCK else _BLOCKS)
        * 3
        * full
        * math.log2(full),
        "overlap-add": per_sample * 2 * blocks * block * math.log2(block),
    }


def _window(samples: Array, taps: Array, mode: str) -> tuple[Array, Array]:
    """Where the result starts in the full convolution, and its length. For ints or arrays."""
    both = (samples > 0) & (taps > 0)
    if mode == "same":
        return (taps - 1) // 2 * (taps > 0), samples
    if mode == "full":
        return 0, (samples + taps - 1) * both
    gap = abs(samples - taps)
    return (samples + taps - gap) // 2 - both, (gap + 1) * both


@functools.partial(jax.jit, static_argnums=(2, 3, 4))
def _convolve(x: Track, h: Track, mode: str, method: str, flip: bool) -> Signal:
    dtype = jnp.promote_types(x.dtype, h.dtype)
    a, b = cast(x.filled(), dtype), cast((h.reversed() if flip else h).filled(), dtype)
    start, size = _window(x.size, h.size, mode)
    if x.stated is None and h.stated is None:
        return _span(a, b, start, size, method)

    rank = max(a.ndim, b.ndim)
    lengths = [
        v.lengths[(None,) * (rank - v.data.ndim)] if v.lengths.ndim else v.lengths for v in (x, h)
    ]
    clips = max(n.ndim for n in lengths)
    samples, taps = (with_rank(jnp.asarray(n), clips) for n in lengths)
    starts, counts = _window(samples, taps, mode)
    if mode == "full" or (mode == "same" and h.stated is None):
        y = _span(a, b, start, size, method)
    else:
        # Either may be the longer in a given row, so "valid" needs room for both cases.
        if mode == "valid":
            size = max(
                x.size - (0 if h.stated is not None else h.size - 1),
                h.size - (0 if x.stated is not None else x.size - 1),
                0,
            )
        full = _span(a, b, *_window(x.size, h.size, "full"), method)
        y = take_run(full, with_rank(starts, rank - 1), size)
    return Track(y, jnp.broadcast_to(counts, y.shape[:clips])).zeroed()


def _span(a: Array, b: Array, start: int, size: int, method: str) -> Array:
    """Samples [start, start + size) of the full convolution."""
    if a.shape[-1] < b.shape[-1]:
        a, b = b, a
    samples, taps = a.shape[-1], b.shape[-1]
    if method == "direct" or taps == 0:
        return direct.convolve(a, b, start, size)
    if method == "fft":
        # What wraps around must only miss the wanted samples.
        n = 2 * scipy.fft.next_fast_len(
            math.ceil(max(samples + taps - 1 - start, start + size, samples) / 2), real=True
        )
        if a.shape[:-1] == b.shape[:-1]:
            # One call lets the two transforms run side by side.
            spectra = transform(jnp.stack([resized(a, n), resized(b, n)]), "rfft", n)
        else:
            spectra = [transform(resized(v, n), "rfft", n) for v in (a, b)]
        return transform(spectra[0] * spectra[1], "irfft", n, 1 / n)[..., start : start + size]

    n = _block(taps)
    hop = n - taps + 1
    analysis = Analysis(Framing(hop, hop, right=hop - 1), None, extra_zeros=taps - 1)
    blocks = framed(Track(a, None), analysis, np.ones(hop, a.dtype)).data
    product = blocks * transform(resized(b, n), "rfft", n, 1 / n)[..., None]
    lengths, counts = np.asarray(size, np.int32), np.asarray(blocks.shape[-1], np.int32)
    return synthesis(product, lengths, counts, np.ones(n, a.dtype), Framing(n, hop, start), size)
