"""Filters that take a statistic of the box around each sample."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from jaxdsp._boundary import SignalKind, Track, answers_in_kind, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, cast
from jaxdsp._ops.correlate.op import correlate
from jaxdsp._ops.median.op import running_median
from jaxdsp._ops.swap_axes.op import move_axis
from jaxdsp._signal.arguments import (
    DOUBLE,
    check_own_rank,
    given_dtype,
    to_integer_type,
    with_time_last,
)

Sizes = int | Sequence[int] | None


@answers_in_kind
def medfilt(volume: SignalKind | ArrayLike, kernel_size: Sizes = None) -> SignalKind:
    """The median of each neighbourhood, with zeros beyond the edges, or NaN if it holds one.

    Args:
        volume: Real, of any shape.
        kernel_size: An odd size for each axis, or one for all: 3 by default. To filter rows by
            themselves, pass `(1, size)`. A `Padded` is never filtered across its clips.

    Returns:
        The shape of `volume`.

    See Also:
        `savgol_filter` smooths linearly.

    Example:
        >>> dsp.signal.medfilt(jnp.array([1.0, 9, 2, 3]))
        Array([1., 2., 3., 2.], dtype=float32)
    """
    track = with_time_last(volume, -1, name="volume", complex_ok=False).track
    shape, sizes = track.data.shape, _checked_box("kernel_size", kernel_size, track, odd=True)
    if not track.is_padded and any(
        0 < n < size for n, size in zip(shape[::-1], sizes[::-1], strict=False)
    ):
        checks.warn(
            f"kernel_size {sizes} is larger than volume, {shape}, which is extended with zeros"
        )
    return to_integer_type(run(_medfilt, track, sizes=sizes), given_dtype("volume", volume))


@answers_in_kind
def medfilt2d(input: SignalKind | ArrayLike, kernel_size: Sizes = 3) -> SignalKind:
    """`medfilt` of a matrix.

    Args:
        input: Real, with two axes. A `Padded` has them after those of its lengths.
        kernel_size: An odd size for each axis, or one for both.

    Returns:
        The shape of `input`.

    See Also:
        `medfilt` takes any number of axes.

    Example:
        >>> dsp.signal.medfilt2d(jnp.ones((3, 3)))[0]
        Array([0., 1., 0.], dtype=float32)
    """
    track = with_time_last(input, -1, name="input", complex_ok=False).track
    check_own_rank("input", track, 2)
    sizes = _checked_box("kernel_size", kernel_size, track, odd=True)
    return to_integer_type(run(_medfilt, track, sizes=sizes), given_dtype("input", input))


@answers_in_kind
def wiener(
    im: SignalKind | ArrayLike, mysize: Sizes = None, noise: ArrayLike | None = None
) -> SignalKind:
    """Draws each sample to its neighbourhood's mean, by the share of their variance that is noise.

    Args:
        im: Real, of any shape, with zeros beyond the edges.
        mysize: A size for each axis, or one for all: 3 by default. To filter rows by themselves,
            pass `(1, size)`. A `Padded` is never filtered across its clips.
        noise: The variance of the noise, which may be traced. By default it is the mean variance of
            all neighbourhoods, or for a `Padded` of each clip's.

    Returns:
        The shape of `im`.

    See Also:
        `medfilt` removes spikes.

    References:
        J.-S. Lee, "Digital image enhancement and noise filtering by use of local statistics", 1980.

    Example:
        >>> dsp.signal.wiener(jnp.array([0.0, 3, 0, 0, 30, 0]), noise=2.0).round()
        Array([ 1.,  1.,  1.,  0., 30.,  0.], dtype=float32)
    """
    track = with_time_last(im, -1, DOUBLE, name="im", complex_ok=False).track
    sizes = _checked_box("mysize", mysize, track, odd=False)
    variance = None if noise is None else cast(checks.within("noise", noise, 0), track.dtype)
    if variance is not None:
        checks.fits("noise", variance.shape, track.data.shape)
    return run(_wiener, track, variance, sizes=sizes)


def _checked_box(name: str, value: Sizes, x: Track, odd: bool) -> tuple[int, ...]:
    """The box's sizes along the last axes, from the first on which it is larger than 1."""
    shape, clips = x.data.shape, x.clip_rank
    given = np.asarray(3 if value is None else value).tolist()
    listed = given if isinstance(given, list) else [given] * (len(shape) - clips)
    sizes = tuple(checks.integer(name, size) for size in listed)
    sizes = (1,) * clips + sizes if len(sizes) == len(shape) - clips else sizes
    if (
        len(sizes) != len(shape)
        or (odd and math.prod(sizes) % 2 == 0)
        or math.prod(sizes[:clips]) > 1
    ):
        raise ValueError(
            f"{name} must be {'odd' if odd else 'given'}, for each of the last "
            f"{len(shape) - clips} axes or for all; got {value}"
        )
    first = next((axis for axis, size in enumerate(sizes) if size > 1), len(sizes) - 1)
    padded = (n + size for n, size in zip(shape[first:], sizes[first:], strict=True))
    checks.integer("the size of the array with its edges", math.prod(padded), 0)
    checks.integer(f"the product of {name}", math.prod(sizes), 1, 2**24)
    return sizes[first:]


def _medfilt(x: Track, *, sizes: tuple[int, ...]) -> Track:
    """The window's axes are flattened, so that each neighbour lies at a fixed offset."""
    data, rank = x.fill_padding(), len(sizes)
    batch, shape = data.shape[:-rank], data.shape[-rank:]
    if 0 in shape:
        return x
    edges = [(size // 2, size // 2) for size in sizes]
    # A spare slice lets the last one of the result be whole.
    edges[0] = edges[0][0], edges[0][1] + (math.prod(sizes[1:]) > 1)
    padded = x.xp.pad(data, [(0, 0)] * len(batch) + edges)
    extents = padded.shape[-rank:]
    axes = tuple((size, math.prod(extents[i + 1 :])) for i, size in enumerate(sizes))
    y = running_median(padded.reshape(*batch, math.prod(extents)), axes, x.runtime)
    y = y[..., : shape[0] * axes[0][1]].reshape(*batch, shape[0], *extents[1:])
    inner: Any = ..., *map(slice, shape)
    return x.with_data(y[inner])


def _wiener(x: Track, noise: Array | None, *, sizes: tuple[int, ...]) -> Track:
    def box_means(values: Array) -> Array:
        for axis, size in enumerate(sizes, -len(sizes)):
            rows = move_axis(values, axis, -1, x.runtime)
            sums = correlate(rows, np.ones(size, x.dtype), size // 2, rows.shape[-1], x.runtime)
            values = move_axis(sums, -1, axis, x.runtime)
        return values / math.prod(sizes)

    xp, data = x.xp, x.fill_padding()
    mean = box_means(data)
    variance = box_means(data * data) - mean * mean
    if noise is None:
        rows = x.with_data(variance).mean()
        within_clip = tuple(range(x.clip_rank, data.ndim))
        noise = rows.sum(within_clip, keepdims=True) / max(math.prod(rows.shape[x.clip_rank :]), 1)
    is_noise = variance <= noise
    kept = xp.where(is_noise, 0, 1 - noise / xp.where(is_noise, 1, variance))
    return x.with_data(mean + kept * (data - mean))
