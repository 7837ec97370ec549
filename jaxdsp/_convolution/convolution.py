"""Convolution and correlation along time."""

import functools
import math
from typing import Any, Literal

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._boundary import Kind, Signal, Track, as_track, replayable, run, with_rank
from jaxdsp._boundary.parts import bilinear
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, cast, complex_dtype, in_precision_of, is_complex
from jaxdsp._core.products import multiply_pair
from jaxdsp._core.shapes import nominal_size
from jaxdsp._core.slicing import resize_time, stack_resized, take_run
from jaxdsp._framing.framing import Framing
from jaxdsp._ops.correlate import op as direct
from jaxdsp._ops.fft.op import dft, even_fast_length
from jaxdsp._ops.stft.op import transform_frames
from jaxdsp._ops.stft.transform import Analysis, FrameTransform
from jaxdsp._ops.synthesis.op import synthesis
from jaxdsp._runtime import Runtime

Mode = Literal["full", "same", "valid"]
Method = Literal["auto", "direct", "fft", "overlap-add"]
BY_FFT = "fft", "overlap-add"

# Nanoseconds, fitted to `make bench ARGS=methods`: for one product of the direct method, and
# for a sample times log2 of the length in one transform, alone or in a vector of blocks.
_DIRECT, _SINGLE, _BLOCKS = 0.013, 0.35, 0.09
_LONGEST_BLOCK = 2**15


@replayable
def convolve(
    x: Kind | ArrayLike, h: Kind | ArrayLike, mode: Mode = "full", method: Method = "auto"
) -> Kind:
    """Convolves along the last axis, with the values of `scipy.signal.convolve` for each row.

    Args:
        x: Shape `(..., samples)`.
        h: Shape `(..., taps)`; it may be a `Padded` too. Leading axes broadcast in every mode.
        mode: "full"; "same", which has the length of `x`; or "valid", where the shorter of the two
            lies wholly within the longer.
        method: "direct", "fft", "overlap-add", or "auto" for the cheapest. Only "direct" keeps a
            NaN within the filter's reach; none lets it into another row.

    Returns:
        Shape `(..., samples + taps - 1)` in "full" mode. If either is empty, "full" and "valid" are
        too.

    See Also:
        `correlate` does not reverse `h`, `conv1d` sums across channels, and `stream.convolve` takes
        chunks.

    References:
        T. G. Stockham, "High-speed convolution and correlation", 1966.

    Example:
        >>> dsp.convolve(jnp.array([1.0, 2.0]), jnp.array([1.0, 1.0, 1.0]))
        Array([1., 3., 3., 2.], dtype=float32)
    """
    return _convolve(x, h, mode, _checked_methods(method), flip=False)


@replayable
def fftconvolve(x: Kind | ArrayLike, h: Kind | ArrayLike, mode: Mode = "full") -> Kind:
    """`convolve` by the cheaper of its two FFT methods.

    Args:
        x: Shape `(..., samples)`.
        h: Shape `(..., taps)`; it may be a `Padded` too. Leading axes broadcast in every mode.
        mode: "full"; "same", which has the length of `x`; or "valid", where the shorter of the two
            lies wholly within the longer.

    Returns:
        Shape `(..., samples + taps - 1)` in "full" mode.

    See Also:
        `convolve` also considers the direct method.

    References:
        T. G. Stockham, "High-speed convolution and correlation", 1966.

    Example:
        >>> dsp.fftconvolve(jnp.ones((2, 1, 100)), jnp.ones((3, 10)), "same").shape
        (2, 3, 100)
    """
    return _convolve(x, h, mode, BY_FFT, flip=False)


@replayable
def correlate(
    x: Kind | ArrayLike, h: Kind | ArrayLike, mode: Mode = "full", method: Method = "auto"
) -> Kind:
    """`convolve` with `h` reversed and conjugated.

    In "full" mode, index `i` is the lag `i - (taps - 1)`.

    Args:
        x: Shape `(..., samples)`.
        h: Shape `(..., taps)`; it may be a `Padded` too. Leading axes broadcast in every mode.
        mode: "full"; "same", which has the length of `x`; or "valid", where the shorter of the two
            lies wholly within the longer.
        method: "direct", "fft", "overlap-add", or "auto" for the cheapest. Only "direct" keeps a
            NaN within the filter's reach; none lets it into another row.

    Returns:
        Shape `(..., samples + taps - 1)` in "full" mode.

    See Also:
        `convolve`.

    Example:
        >>> dsp.correlate(jnp.array([0.0, 1.0, 2.0]), jnp.array([1.0, 2.0]), "valid")
        Array([2., 5.], dtype=float32)
    """
    return _convolve(x, h, mode, _checked_methods(method), flip=True)


def _checked_methods(method: Method) -> tuple[str, ...]:
    return ("direct", *BY_FFT) if checks.choice("method", method, Method) == "auto" else (method,)


def _convolve(x: Signal, h: Signal, mode: Mode, methods: tuple[str, ...], flip: bool) -> Any:
    signal = as_track(x, complex_ok=True, precise=True)
    taps, mode = as_track(h, "h", beside=signal, complex_ok=True), checks.choice("mode", mode, Mode)
    checks.broadcast(x=signal.data.shape[:-1], h=taps.data.shape[:-1])
    checks.integer("the full length", signal.size + taps.size, 0)
    return run(convolve_tracks, signal, taps, mode=mode, methods=methods, flip=flip)


def _block_length(taps: int) -> int:
    """The transform length for overlap-add: several times the filter, and fit for a vector."""
    wanted = min(max(6 * taps, 256), max(_LONGEST_BLOCK, 3 * taps))
    return even_fast_length(wanted)


def _costs(samples: int, taps: int, rows: int, products: int = 1) -> dict[str, float]:
    """`products` is how many real convolutions make up one: up to 4 for complex signals."""
    full, short = samples + taps + 1, max(min(samples, taps), 1)
    block = _block_length(short)
    # A vector holds eight blocks whether or not there are so many. Longer ones go a thread each.
    together, per_sample = (8, _BLOCKS) if block <= _LONGEST_BLOCK else (1, _SINGLE * 0.7)
    blocks = together * math.ceil(full / (block - short + 1) / together)
    alone = _SINGLE if rows < 4 or full > _LONGEST_BLOCK else _BLOCKS
    return {
        "direct": _DIRECT * full * short * products,
        "fft": alone * 3 * full * math.log2(full) * min(products, 2),
        # The filter is transformed once, alone.
        "overlap-add": (per_sample * 2 * blocks + _SINGLE) * block * math.log2(block) * products,
    }


def mode_window(samples: Any, taps: Any, mode: Mode) -> tuple[Any, Any]:
    """Where the result starts in the full convolution, and its length. For ints or arrays."""
    both = (samples > 0) & (taps > 0)
    if mode == "same":
        return (taps - 1) // 2 * (taps > 0), samples
    if mode == "full":
        return 0, (samples + taps - 1) * both
    gap = abs(samples - taps)
    return (samples + taps - gap) // 2 - both, (gap + 1) * both


def convolve_tracks(
    x: Track, h: Track, *, mode: Mode, methods: tuple[str, ...], flip: bool
) -> Track:
    """Convolves by the cheapest of the methods. Overlap-add is Stockham's (1966)."""
    dtype = np.promote_types(x.dtype, h.dtype)
    a = in_precision_of(x.fill_padding(), dtype)
    b = in_precision_of((h.reverse() if flip else h).fill_padding(), dtype)
    b = b.conj() if flip and is_complex(b) else b
    start, size = mode_window(x.size, h.size, mode)
    if not x.is_padded and not h.is_padded:
        return x.unpadded_like(convolution_span(a, b, start, size, methods, x.runtime))

    rank = max(a.ndim, b.ndim)
    lengths = [
        v.lengths[(None,) * (rank - v.data.ndim)] if v.lengths.ndim else v.lengths for v in (x, h)
    ]
    clips = max(n.ndim for n in lengths)
    samples, taps = (with_rank(x.xp.asarray(n), clips) for n in lengths)
    starts, counts = mode_window(samples, taps, mode)
    if mode == "full" or (mode == "same" and not h.is_padded):
        y = convolution_span(a, b, start, size, methods, x.runtime)
    else:
        # Either may be the longer in a given row, so "valid" is padded for both cases.
        if mode == "valid":
            fewest_samples, fewest_taps = (1 if v.is_padded else v.size for v in (x, h))
            size = max(x.size - fewest_taps + 1, h.size - fewest_samples + 1, 0)
        full = convolution_span(a, b, *mode_window(x.size, h.size, "full"), methods, x.runtime)
        y = take_run(full, with_rank(starts, rank - 1), size)
    return Track(y, x.xp.broadcast_to(counts, y.shape[:clips]), x.runtime)


def convolution_span(
    a: Array, b: Array, start: int, size: int, methods: tuple[str, ...], runtime: Runtime
) -> Array:
    """Samples [start, start + size) of the full convolution, by the cheapest of the methods."""
    rows = nominal_size(jnp.broadcast_shapes(a.shape[:-1], b.shape[:-1]))
    costs = _costs(a.shape[-1], b.shape[-1], rows, 2 ** (is_complex(a) + is_complex(b)))
    method = min(methods, key=costs.__getitem__)
    if a.shape[-1] < b.shape[-1]:
        a, b = b, a
    samples, taps = a.shape[-1], b.shape[-1]
    transform = functools.partial(dft, runtime=runtime)
    if method == "direct" or taps == 0:
        return direct.convolve(a, b, start, size, runtime)
    if method == "fft":
        # What wraps around must only miss the wanted samples.
        n = even_fast_length(max(samples + taps - 1 - start, start + size, samples))
        kind = "fft" if is_complex(a, b) else "rfft"
        a, b = (cast(v, complex_dtype(v.dtype)) if kind == "fft" else v for v in (a, b))
        if a.shape[:-1] == b.shape[:-1] and not jax.sharding.get_abstract_mesh().explicit_axes:
            # One call lets the two transforms run side by side.
            product = multiply_pair(transform(stack_resized(a, b, n), kind, n))
        else:
            product = transform(resize_time(a, n), kind, n) * transform(resize_time(b, n), kind, n)
        return transform(product, "i" + kind, n, 1 / n)[..., start : start + size]
    return bilinear(lambda a, b: _by_overlap_add(a, b, start, size, runtime), a, b)


def _by_overlap_add(a: Array, b: Array, start: int, size: int, runtime: Runtime) -> Array:
    n = _block_length(taps := b.shape[-1])
    hop = n - taps + 1
    analysis = Analysis(Framing(hop, hop, right=hop - 1), None, extra_zeros=taps - 1)
    blocks = transform_frames(
        Track(a, None, runtime), FrameTransform(np.ones(hop, a.dtype), analysis)
    ).data
    product = blocks * dft(resize_time(b, n), "rfft", n, 1 / n, runtime)[..., None]
    lengths, counts = np.asarray(size, np.int32), np.asarray(blocks.shape[-1], np.int32)
    window, framing = np.ones(n, a.dtype), Framing(n, hop, start)
    return synthesis(product, lengths, counts, window, framing, size, runtime)
