"""Dynamic time warping, and its soft form."""

from typing import Any, Literal, overload

import jax
import numpy as np

from jaxdsp._boundary import (
    Kind,
    Padded,
    Signal,
    Track,
    as_track,
    in_common_precision,
    refuse_any,
    replayable,
    run,
)
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, cast, is_traced
from jaxdsp._core.safe_math import safe_divide, safe_power
from jaxdsp._core.slicing import take_time
from jaxdsp._ops.pairwise.op import distances
from jaxdsp._ops.pairwise.reference import Distance
from jaxdsp._ops.warp.op import accumulate, accumulate_softly, best_path
from jaxdsp._ops.warp.reference import Steps

Metric = Literal[Distance, "cosine"]
_MOST_CELLS, _MOST_STEPS, _LONGEST_STEP = 2**30, 16, 64


@overload
def dtw(
    X: Kind | ArrayLike | None = ...,
    Y: Kind | ArrayLike | None = ...,
    *,
    C: Kind | ArrayLike | None = ...,
    metric: Metric = ...,
    step_sizes_sigma: ArrayLike | None = ...,
    weights_add: ArrayLike | None = ...,
    weights_mul: ArrayLike | None = ...,
    subseq: bool = ...,
    backtrack: Literal[True] = ...,
    global_constraints: bool = ...,
    band_rad: float = ...,
) -> tuple[Kind, Padded]: ...
@overload
def dtw(
    X: Kind | ArrayLike | None = ...,
    Y: Kind | ArrayLike | None = ...,
    *,
    C: Kind | ArrayLike | None = ...,
    metric: Metric = ...,
    step_sizes_sigma: ArrayLike | None = ...,
    weights_add: ArrayLike | None = ...,
    weights_mul: ArrayLike | None = ...,
    subseq: bool = ...,
    backtrack: Literal[False],
    global_constraints: bool = ...,
    band_rad: float = ...,
) -> Kind: ...
@replayable
def dtw(
    X: Kind | ArrayLike | None = None,
    Y: Kind | ArrayLike | None = None,
    *,
    C: Kind | ArrayLike | None = None,
    metric: Metric = "euclidean",
    step_sizes_sigma: ArrayLike | None = None,
    weights_add: ArrayLike | None = None,
    weights_mul: ArrayLike | None = None,
    subseq: bool = False,
    backtrack: bool = True,
    global_constraints: bool = False,
    band_rad: float = 0.25,
) -> Any:
    """The cheapest way to pair the frames of two sequences in order, with librosa's values.

    Args:
        X: Shape `(..., features, n)`, or `(n,)` for one feature. Leading axes broadcast.
        Y: Shape `(..., features, m)`, or `(m,)`.
        C: The cost of each pair of frames, `(..., n, m)`, in place of `X` and `Y`.
        metric: "euclidean", "sqeuclidean", "cityblock" or "cosine".
        step_sizes_sigma: The steps that a path may take, each as frames of `X` and of `Y`. By
            default `[[1, 1], [0, 1], [1, 0]]`.
        weights_add: What each step adds to the cost of the pair that it leads to.
        weights_mul: What each step first multiplies that cost by; above 0.
        subseq: Whether to match `X` with any part of `Y`. If an array `X` is the longer, the two
            change roles, and the costs come as `(..., m, n)`. A `Padded` must not be the longer.
        backtrack: Whether to give the path.
        global_constraints: Whether to keep the path within a band about the diagonal.
        band_rad: That band's radius, as a share of the shorter sequence.

    Returns:
        The cost of the cheapest way to each pair, `(..., n, m)`, which has a gradient; and the
        path. That is a `Padded` of int32, `(..., 2, steps)`, with frames of `X` above those of `Y`.
        As in librosa, it runs from the end back. It is empty if its cost is not finite. If the
        steps allow no path, that is an error, or under `jit` an empty one.

    See Also:
        `soft_dtw` is smooth, and so suits a loss.

    References:
        H. Sakoe and S. Chiba, "Dynamic programming algorithm optimization for spoken word
        recognition", 1978.

    Example:
        >>> D, path = dsp.sequence.dtw(jnp.array([1.0, 2, 5]), jnp.array([1.0, 1, 2, 4]))
        >>> float(D[-1, -1]), path.unpad()[0][:, ::-1]
        (1.0, array([[0, 0, 1, 2], [0, 1, 2, 3]], dtype=int32))
    """
    x, y = _checked_pair(X, Y, C, metric)
    steps = _checked_steps(
        step_sizes_sigma, weights_mul, weights_add, checks.flag("subseq", subseq)
    )
    radius = checks.number("band_rad", band_rad, 0, 1)
    band = radius if checks.flag("global_constraints", global_constraints) else None
    backtrack = checks.flag("backtrack", backtrack)
    D, path, n, m, too_long, blocked = run(
        _dtw, x, y, band, metric=metric, steps=steps, backtrack=backtrack
    )
    message = (
        "X must be no longer than Y with subseq=True and a Padded, got {} and {} frames{place}"
    )
    refuse_any(too_long, message, n, m)
    if not backtrack:
        return D
    message = "the steps and any band must allow a path of finite cost through {} by {} frames"
    refuse_any(blocked, message + "{place}", n, m)
    return D, path


@replayable
def soft_dtw(
    X: Signal | None = None,
    Y: Signal | None = None,
    *,
    C: Signal | None = None,
    gamma: ArrayLike = 1.0,
    metric: Metric = "sqeuclidean",
) -> jax.Array:
    """The soft least cost of all warping paths, `-gamma * log(sum(exp(-cost / gamma)))`.

    Its gradient in `C` is the probability that a path takes each pair of frames. It can be
    negative, and is not least where `X` equals `Y`. For a loss that is, subtract the mean of
    `soft_dtw(X, X)` and `soft_dtw(Y, Y)`.

    Args:
        X: Shape `(..., features, n)`, or `(n,)` for one feature. Leading axes broadcast.
        Y: Shape `(..., features, m)`, or `(m,)`.
        C: The cost of each pair of frames, `(..., n, m)`, in place of `X` and `Y`.
        gamma: Above 0, and may be traced. As it falls, the result tends to the cost of `dtw`.
        metric: "sqeuclidean", "euclidean", "cityblock" or "cosine".

    Returns:
        Shape `(...)`. It is 0 if either sequence is empty.

    See Also:
        `dtw` gives the one best path.

    References:
        M. Cuturi and M. Blondel, "Soft-DTW: a differentiable loss function for time-series", 2017.

    Example:
        >>> X, Y = jnp.array([1.0, 2, 5]), jnp.array([1.0, 1, 2, 4])
        >>> jax.grad(lambda X: dsp.sequence.soft_dtw(X, Y, gamma=0.01))(X).round(4)
        Array([0., 0., 2.], dtype=float32)
    """
    x, y = _checked_pair(X, Y, C, metric)
    if (softness := checks.bounded("gamma", gamma, 0)).ndim:
        raise ValueError(f"gamma must be one number, got shape {softness.shape}")
    return run(_soft_dtw, x, y, cast(softness, x.dtype), metric=metric)


def _checked_pair(
    X: Signal | None, Y: Signal | None, C: Signal | None, metric: Metric
) -> tuple[Track, Track | None]:
    """The two sequences, or the costs and None."""
    checks.choice("metric", metric, Metric)
    if C is not None and X is None and Y is None:
        costs = as_track(C, "C", rank=2, layout="n, m", precise=True)
        checks.integer("the size of C", costs.data.shape[-2] * costs.size, 0, _MOST_CELLS)
        return costs, None
    if X is None or Y is None or C is not None:
        given = [name for name, v in zip("XYC", (X, Y, C), strict=True) if v is not None]
        raise TypeError(f"X must be given with Y, or else C alone; got {given}")
    x = as_track(X, "X", precise=True)
    x, y = in_common_precision(x, as_track(Y, "Y", beside=x))
    ours, theirs = map(_shape_with_features, (x, y))
    if ours[-2] != theirs[-2]:
        raise ValueError(
            f"Y must have the {ours[-2]} features of X before time, got shapes {ours} and {theirs}"
        )
    checks.broadcast(X=ours[:-2], Y=theirs[:-2])
    checks.integer("the frames of X times those of Y", x.size * y.size, 0, _MOST_CELLS)
    return x, y


def _shape_with_features(x: Track) -> tuple[int, ...]:
    shape = x.data.shape
    return shape if len(shape) > x.clip_rank + 1 else (*shape[:-1], 1, x.size)


def _checked_steps(sizes: Any, factors: Any, penalties: Any, anywhere: bool) -> Steps:
    listed = checks.coefficients("step_sizes_sigma", Steps.sizes if sizes is None else sizes)
    count = checks.integer("the number of steps", listed.size // 2, 1, _MOST_STEPS)
    if is_traced(listed) or listed.shape != (count, 2) or not listed.any(-1).all():
        raise ValueError(
            f"step_sizes_sigma must be concrete pairs, but not (0, 0); got {sizes!r:.80}"
        )
    pairs = [tuple(checks.integer("each step", v, 0, _LONGEST_STEP) for v in p) for p in listed]
    weights = (
        checks.bounded("weights_mul", np.ones(count) if factors is None else factors, 0),
        checks.coefficients("weights_add", np.zeros(count) if penalties is None else penalties),
    )
    for name, values in zip(("weights_mul", "weights_add"), weights, strict=True):
        if is_traced(values) or values.shape != (count,):
            raise ValueError(f"{name} must be {count} concrete numbers, got {values!r:.80}")
    return Steps(tuple(pairs), tuple(weights[0].tolist()), tuple(weights[1].tolist()), anywhere)


def _costs(x: Track, y: Track | None, metric: Metric) -> tuple[Array, Array, Array]:
    """C, and the true numbers of its rows and its columns, with the shape of its leading axes."""
    xp = x.xp
    n: Any
    if y is None:
        C, n, m = x.fill_padding(), np.int32(x.data.shape[-2]), x.per_row(x.lengths, 2)
    else:
        x, y = (v.with_data(v.fill_padding().reshape(_shape_with_features(v))) for v in (x, y))
        X, Y, n, m = x.data, y.data, x.per_row(x.lengths, 2), y.per_row(y.lengths, 2)
        if metric == "cosine":  # Between unit vectors, that is half the squared distance.
            X, Y = (
                safe_divide(v, safe_power(2 * (v * v).sum(-2, keepdims=True), 0.5)) for v in (X, Y)
            )
        C = distances(X, Y, "sqeuclidean" if metric == "cosine" else metric, x.runtime)
    return C, xp.broadcast_to(n, C.shape[:-2]), xp.broadcast_to(m, C.shape[:-2])


def _cell(D: Array, i: Array, j: Array) -> Array:
    """`D[..., i, j]` for each matrix, or 0 where either is -1."""
    place = (i * D.shape[-1] + j + 1) * ((i >= 0) & (j >= 0)) - 1
    return take_time(D.reshape(*D.shape[:-2], D.shape[-2] * D.shape[-1]), place[..., None])[..., 0]


def _dtw(
    x: Track, y: Track | None, band: float | None, *, metric: Metric, steps: Steps, backtrack: bool
) -> tuple[Any, ...]:
    xp, padded = x.xp, x.is_padded or (y is not None and y.is_padded)
    searching = steps.anywhere and y is not None
    swapped = y is not None and searching and not padded and x.size > y.size
    C, n, m = _costs(y, x, metric) if y is not None and swapped else _costs(x, y, metric)
    rows, columns = n[..., None, None], m[..., None, None]
    i, j = xp.arange(C.shape[-2], dtype=np.int32)[:, None], xp.arange(C.shape[-1], dtype=np.int32)
    if band is not None:
        radius = xp.round(band * xp.minimum(rows, columns)).astype(np.int32)
        above, below = (radius + xp.maximum(v, 0) for v in (columns - rows, rows - columns))
        C = xp.where((j < i + above) & (j > i - below), C, np.inf)
    too_long = (n > m) & searching
    if searching and padded:
        C = xp.where(too_long[..., None, None], np.nan, C)
    D = accumulate(C, steps, x.runtime)
    costs = Track(xp.where(i < rows, D, 0), m, x.runtime) if padded else x.with_data(D)
    if not backtrack:
        return costs, None, n, m, too_long, None
    cells, lengths = best_path(C, D, n, m, steps, x.runtime)
    constrained = band is not None or steps.sizes != Steps.sizes
    blocked = (lengths == 0) & (_cell(D, n - 1, m - 1) == np.inf) & constrained
    path = Track(cells[..., ::-1, :] if swapped else cells, lengths, x.runtime, zeroed=True)
    return costs, path, n, m, too_long, blocked


def _soft_dtw(x: Track, y: Track | None, gamma: Array, *, metric: Metric) -> Array:
    C, n, m = _costs(x, y, metric)
    return gamma * _cell(accumulate_softly(C / gamma, x.runtime), n - 1, m - 1)
