"""Convolution over any axes."""

import math
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from jaxdsp._boundary import SignalKind, Track, answers_in_kind, as_track, run
from jaxdsp._convolution.convolution import BY_FFT, Mode, convolve_tracks, mode_window
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, cast, complex_dtype, is_complex
from jaxdsp._core.products import add_all
from jaxdsp._core.shapes import nominal_size
from jaxdsp._core.slicing import resize_time
from jaxdsp._ops.fft.op import dft, even_fast_length
from jaxdsp._ops.swap_axes.op import move_axis
from jaxdsp._signal.arguments import (
    at_precision,
    checked_axis,
    common_dtype,
    given_dtype,
    sums_as_integers,
)

Method = Literal["auto", "direct", "fft"]
Axes = int | Sequence[int] | None
_METHODS = {"auto": ("direct", *BY_FFT), "direct": ("direct",), "fft": BY_FFT}
# Over several axes, "auto" goes slice by slice up to this many slices, or this many products.
_SLICES, _SLICES_IF_SMALL, _SMALL = 3, 32, 2**20


@answers_in_kind
def convolve(
    in1: SignalKind | ArrayLike,
    in2: SignalKind | ArrayLike,
    mode: Mode = "full",
    method: Method = "auto",
) -> SignalKind:
    """Convolves two arrays of one rank over every axis. To convolve each row, pass `taps[None]`.

    A `Padded` is convolved along time alone, and the other may then have fewer axes. Integers that
    would wrap in their own type, as they do in scipy, give a wider one.

    Args:
        in1: The first array.
        in2: The second, with as many axes.
        mode: "full"; "same", which has the shape of `in1`; or "valid", which needs no zeros.
        method: "direct", "fft", or "auto" for the cheaper.

    Returns:
        In "full" mode, each convolved axis has the sum of the two sizes, less one.

    See Also:
        `jaxdsp.convolve` and `jaxdsp.correlate` work on each row, and broadcast the other axes.

    Example:
        >>> dsp.signal.convolve(jnp.eye(2), jnp.ones((2, 2)), method="direct")
        Array([[1., 1., 0.],
               [1., 2., 1.],
               [0., 1., 1.]], dtype=float32)
    """
    return _convolve(in1, in2, mode, _METHODS[checks.choice("method", method, Method)], exact=True)


@answers_in_kind
def correlate(
    in1: SignalKind | ArrayLike,
    in2: SignalKind | ArrayLike,
    mode: Mode = "full",
    method: Method = "auto",
) -> SignalKind:
    """`convolve` with `in2` reversed along every axis, and conjugated.

    Args:
        in1: The first array.
        in2: The second, with as many axes.
        mode: "full"; "same", which has the shape of `in1`; or "valid", which needs no zeros.
        method: "direct", "fft", or "auto" for the cheaper.

    Returns:
        In "full" mode, each convolved axis has the sum of the two sizes, less one.

    See Also:
        `jaxdsp.convolve` and `jaxdsp.correlate` work on each row, and broadcast the other axes.

    Example:
        >>> dsp.signal.correlate(jnp.array([0.0, 1, 2]), jnp.array([1.0, 2]), "valid")
        Array([2., 5.], dtype=float32)
    """
    methods = _METHODS[checks.choice("method", method, Method)]
    return _convolve(in1, in2, mode, methods, exact=True, flip=True)


@answers_in_kind
def fftconvolve(
    in1: SignalKind | ArrayLike, in2: SignalKind | ArrayLike, mode: Mode = "full", axes: Axes = None
) -> SignalKind:
    """`convolve` by FFT, whole or in blocks, over `axes`. The other axes broadcast.

    Args:
        in1: The first array.
        in2: The second, with as many axes.
        mode: "full"; "same", which has the shape of `in1`; or "valid", which needs no zeros.
        axes: The axes to convolve; by default all.

    Returns:
        In "full" mode, each convolved axis has the sum of the two sizes, less one.

    See Also:
        `convolve` also considers the direct method.

    References:
        T. G. Stockham, "High-speed convolution and correlation", 1966.

    Example:
        >>> dsp.signal.fftconvolve(jnp.ones((100, 3)), jnp.ones((10, 1)), "valid", axes=0).shape
        (91, 3)
    """
    return _convolve(in1, in2, mode, BY_FFT, axes)


@answers_in_kind
def oaconvolve(
    in1: SignalKind | ArrayLike, in2: SignalKind | ArrayLike, mode: Mode = "full", axes: Axes = None
) -> SignalKind:
    """The same as `fftconvolve`, which uses overlap-add wherever that is cheaper.

    Args:
        in1: The first array.
        in2: The second, with as many axes.
        mode: "full"; "same", which has the shape of `in1`; or "valid", which needs no zeros.
        axes: The axes to convolve; by default all.

    Returns:
        In "full" mode, each convolved axis has the sum of the two sizes, less one.

    See Also:
        `convolve` also considers the direct method.

    References:
        T. G. Stockham, "High-speed convolution and correlation", 1966.

    Example:
        >>> dsp.signal.oaconvolve(jnp.ones(10000), jnp.ones(10)).shape
        (10009,)
    """
    return _convolve(in1, in2, mode, BY_FFT, axes)


class _Plan(NamedTuple):
    axes: tuple[int, ...]  # Those along which both have several values.
    crops: tuple[tuple[int, int], ...]  # Each axis's start in the full result, and its size.
    mode: Mode
    methods: tuple[str, ...]
    flip: bool
    whole: bool  # Whether the results are integers.


def _convolve(
    in1: Any,
    in2: Any,
    mode: Mode,
    methods: tuple[str, ...],
    axes: Axes = None,
    exact: bool = False,
    flip: bool = False,
) -> Any:
    """`exact` is for `convolve`, which keeps integers and does not broadcast in "valid" mode."""
    given = given_dtype("in1", in1), given_dtype("in2", in2)
    dtype, mode = common_dtype(*given), checks.choice("mode", mode, Mode)
    first, second = (at_precision(own, dtype) for own in given)
    x = as_track(in1, "in1", rank=0, complex_ok=True, precise=True, promoted=first)
    h = as_track(in2, "in2", beside=x, rank=0, complex_ok=True, promoted=second)
    padded, rank = x.is_padded or h.is_padded, max(x.data.ndim, h.data.ndim)
    if x.data.ndim != h.data.ndim and not (padded and x.data.ndim and h.data.ndim):
        raise ValueError(
            f"in2 must have as many axes as in1, got shapes {x.data.shape} and {h.data.shape}"
        )
    sizes = list(zip(*((1,) * (rank - v.data.ndim) + v.data.shape for v in (x, h)), strict=True))
    chosen = _checked_axes(axes, rank, max(x.clip_rank, h.clip_rank))
    if any(1 not in pair and pair[0] != pair[1] for i, pair in enumerate(sizes) if i not in chosen):
        raise ValueError(
            f"in1 and in2 must broadcast outside axes={axes}, "
            f"got shapes {x.data.shape} and {h.data.shape}"
        )
    active = tuple(i for i in chosen if 1 not in sizes[i])
    if padded and (rank - 1 not in chosen or any(sizes[i][1] > 1 for i in chosen[:-1])):
        raise ValueError(
            "a Padded must be convolved along time alone, "
            f"got shapes {x.data.shape} and {h.data.shape} and axes={axes}"
        )
    compared = (
        [] if padded or mode != "valid" else [sizes[i] for i in (chosen if exact else active)]
    )
    if any(a < b for a, b in compared) and any(a > b for a, b in compared):
        raise ValueError(
            "with mode='valid', one of in1 and in2 must be at least as large along every axis; got "
            f"shapes {x.data.shape} and {h.data.shape}"
        )
    crops = tuple(
        mode_window(a, b, mode)
        if i in active or (mode == "same" and a == 1)
        else (0, b if a == 1 else a)
        for i, (a, b) in enumerate(sizes)
    )
    checks.integer("the full size", math.prod(sum(sizes[i]) for i in active), 0)
    whole = exact and all(t.kind in "biu" for t in given)
    y = run(
        _convolve_tracks,
        x,
        h,
        plan=_Plan(active, () if padded else crops, mode, methods, flip, whole),
    )
    y = sums_as_integers(y, *given) if whole else y
    return y[()] if isinstance(y, np.ndarray) and not y.ndim else y


def _checked_axes(axes: Axes, rank: int, clips: int) -> list[int]:
    if axes is None:
        return list(range(clips, rank))
    listed = np.atleast_1d(axes)
    if listed.ndim == 1 and listed.dtype.kind in "iu":
        chosen = sorted(checked_axis("axes", axis, rank) for axis in listed.tolist())
        if len(set(chosen)) == len(chosen) > 0:
            return chosen
    raise ValueError(f"axes must be one or more different integers, got {axes!r}")


def _convolve_tracks(x: Track, h: Track, *, plan: _Plan) -> Track:
    if x.is_padded or h.is_padded:
        y = convolve_tracks(x, h, mode=plan.mode, methods=plan.methods, flip=plan.flip)
    else:
        taps = x.xp.flip(h.data).conj() if plan.flip else h.data
        y = x.unpadded_like(_over_axes(x, x.runtime.asarray(taps), plan))
    return y.with_data(y.data.round()) if plan.whole else y


def _over_axes(x: Track, h: Array, plan: _Plan) -> Array:
    xp, axes, crops = x.xp, plan.axes, [slice(start, start + size) for start, size in plan.crops]
    if any(size == 0 for _, size in plan.crops):
        return xp.zeros([size for _, size in plan.crops], np.promote_types(x.dtype, h.dtype))
    ends = tuple(range(-len(axes), 0))
    a, b = (xp.moveaxis(v, axes, ends) for v in (x.data, h))
    if not axes:
        y = a * b
    elif len(axes) == 1:
        y = convolve_tracks(
            x.unpadded_like(a), x.unpadded_like(b), mode=plan.mode, methods=plan.methods, flip=False
        ).data
        crops[axes[0]] = slice(None)
    else:
        slices = math.prod(map(min, a.shape[ends[0] : -1], b.shape[ends[0] : -1]))
        few = slices <= (_SLICES_IF_SMALL if nominal_size(a.shape + b.shape) <= _SMALL else _SLICES)
        if plan.methods == ("direct",) or (few and "direct" in plan.methods):
            y = _row_by_row(x.unpadded_like(a), b, len(axes), plan.methods)
        else:
            y = _axis_by_axis(x.unpadded_like(a), b, len(axes))
    return xp.moveaxis(y, ends, axes)[tuple(crops)]


def _full(x: Track, h: Array, methods: tuple[str, ...]) -> Array:
    return convolve_tracks(x, x.unpadded_like(h), mode="full", methods=methods, flip=False).data


def _axis_by_axis(x: Track, h: Array, rank: int) -> Array:
    """Once the last axis is transformed, each of its bins is a convolution of one rank less."""
    if rank == 1:
        return _full(x, h, BY_FFT)
    size, kind = x.size + h.shape[-1] - 1, "fft" if is_complex(x, h) else "rfft"
    n = even_fast_length(size)

    def bins_first(v: Array) -> Array:
        v = resize_time(cast(v, complex_dtype(v.dtype)) if kind == "fft" else v, n)
        return move_axis(dft(v, kind, n, 1, x.runtime), -1, -rank, x.runtime)

    y = _axis_by_axis(x.unpadded_like(bins_first(x.data)), bins_first(h), rank - 1)
    return dft(move_axis(y, -rank, -1, x.runtime), "i" + kind, n, 1 / n, x.runtime)[..., :size]


def _row_by_row(x: Track, h: Array, rank: int, methods: tuple[str, ...]) -> Array:
    """The sum, over the smaller one's slices, of convolutions of one rank less."""
    if rank == 1:
        return _full(x, h, methods)
    a, b = sorted((x.data, h), key=lambda v: -v.shape[-rank])
    slices = x.xp.split(b, count := b.shape[-rank], -rank)

    def shifted_term(i: int) -> Array:
        y = _row_by_row(x.unpadded_like(a), slices[i], rank - 1, methods)
        return x.xp.pad(
            y, [(0, 0)] * (y.ndim - rank) + [(i, count - 1 - i)] + [(0, 0)] * (rank - 1)
        )

    return add_all(map(shifted_term, range(count)))
