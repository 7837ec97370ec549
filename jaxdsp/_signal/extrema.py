"""Samples that stand above, or below, all of their neighbours."""

from collections.abc import Callable
from typing import Any, Literal

import jax.numpy as jnp
import numpy as np

from jaxdsp._boundary import Signal, Track, answers_in_kind, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array
from jaxdsp._core.slicing import resize_time
from jaxdsp._framing.blocks import slice_time
from jaxdsp._framing.extension import extrapolate
from jaxdsp._ops.peaks.op import places
from jaxdsp._signal.arguments import DOUBLE, with_time_last
from jaxdsp._signal.peak_shapes import as_indices
from jaxdsp._signal.peaks import without_padding

Ends = Literal["clip", "wrap"]


@answers_in_kind
def argrelextrema(
    data: Signal,
    comparator: Callable[[Any, Any], Any],
    axis: int = 0,
    order: int = 1,
    mode: Ends = "clip",
    *,
    size: int | None = None,
) -> tuple[Any, ...]:
    """The places where `comparator(sample, neighbour)` holds for every neighbour.

    Args:
        data: Real, of any shape.
        comparator: A function of two arrays, such as `np.greater` or `operator.le`.
        axis: The axis of time. For a `Padded` it must be the last.
        order: How many neighbours on each side count.
        mode: Beyond the ends, "clip" repeats the end, and "wrap" goes on from the other.
        size: Room for so many places, the first ones. It is needed under `jit` and `vmap`. Each
            result is then a `Padded`, whose one length is the number found.

    Returns:
        An array of indices for each axis of `data`, as `numpy.nonzero` gives them.

    See Also:
        `find_peaks` also finds flat tops, and keeps the rows of a batch apart.

    Example:
        >>> dsp.signal.argrelextrema(jnp.array([1.0, 2, 2, 0]), np.greater_equal)
        (Array([1, 2], dtype=int32),)
    """
    if not callable(comparator):
        raise TypeError(f"comparator must be a function, got {comparator!r:.80}")
    return _find_extrema(data, comparator, axis, order, mode, size)


@answers_in_kind
def argrelmax(
    data: Signal, axis: int = 0, order: int = 1, mode: Ends = "clip", *, size: int | None = None
) -> tuple[Any, ...]:
    """The places of samples that are above all of their neighbours.

    Args:
        data: Real, of any shape.
        axis: The axis of time. For a `Padded` it must be the last.
        order: How many neighbours on each side count.
        mode: Beyond the ends, "clip" repeats the end, and "wrap" goes on from the other.
        size: Room for so many places, as in `argrelextrema`. It is needed under `jit` and `vmap`.

    Returns:
        An array of indices for each axis of `data`.

    See Also:
        `argrelextrema` takes any comparison, and `find_peaks` also finds flat tops.

    Example:
        >>> dsp.signal.argrelmax(jnp.array([0.0, 2, 0, 1, 0, 3]), order=2)
        (Array([1], dtype=int32),)
    """
    return _find_extrema(data, np.greater, axis, order, mode, size)


@answers_in_kind
def argrelmin(
    data: Signal, axis: int = 0, order: int = 1, mode: Ends = "clip", *, size: int | None = None
) -> tuple[Any, ...]:
    """The places of samples that are below all of their neighbours.

    Args:
        data: Real, of any shape.
        axis: The axis of time. For a `Padded` it must be the last.
        order: How many neighbours on each side count.
        mode: Beyond the ends, "clip" repeats the end, and "wrap" goes on from the other.
        size: Room for so many places, as in `argrelextrema`. It is needed under `jit` and `vmap`.

    Returns:
        An array of indices for each axis of `data`.

    See Also:
        `argrelextrema` takes any comparison.

    Example:
        >>> dsp.signal.argrelmin(jnp.array([0.0, 2, 1, 3]), mode="wrap")
        (Array([0, 2], dtype=int32),)
    """
    return _find_extrema(data, np.less, axis, order, mode, size)


def _find_extrema(
    data: Signal,
    comparator: Callable[..., Any],
    axis: int,
    order: int,
    mode: Ends,
    size: int | None,
) -> tuple[Any, ...]:
    x, axis = with_time_last(data, axis, DOUBLE, name="data", complex_ok=False)
    checks.integer("the size of data", x.data.size, 0)
    found = run(
        _extrema,
        x,
        comparator=comparator,
        axis=axis,
        order=min(checks.integer("order", order), x.size),  # Further ones only repeat these.
        wraps=checks.choice("mode", mode, Ends) == "wrap",
        size=None if size is None else checks.integer("size", size, 0),
    )
    return tuple(without_padding(found)) if size is None else found


def _extrema(
    x: Track,
    *,
    comparator: Callable[..., Any],
    axis: int,
    order: int,
    wraps: bool,
    size: int | None,
) -> tuple[Track, ...]:
    xp, name = x.xp, getattr(comparator, "__name__", "")
    # NumPy's comparisons take no tracers, and JAX's would compile in a plain call.
    if comparator in (getattr(np, name, None), getattr(jnp, name, None)):
        comparator = getattr(xp, name)
    longer = extrapolate(x, order, order, "wrap" if wraps else "edge").data

    def compare(holds: Array, distance: Any) -> Array:
        before, after = (slice_time(longer, order + d, x.size) for d in (-distance, distance))
        return holds & comparator(x.data, before) & comparator(x.data, after)

    chosen = x.runtime.for_each(range(1, order + 1), compare, xp.ones_like(x.data, bool) & x.mask)
    chosen = xp.moveaxis(chosen, -1, axis)
    flat, count = places(chosen.reshape(-1), x.runtime), chosen.sum(dtype=np.int32)
    if size is not None:
        flat, count = resize_time(flat, size), xp.minimum(count, size)
    indices = []
    for extent in chosen.shape[::-1]:
        flat, index = flat // max(extent, 1), flat % max(extent, 1)
        indices.append(Track(as_indices(index, x), count, x.runtime))
    return tuple(indices[::-1])
