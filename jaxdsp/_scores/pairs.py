"""An estimate and its target, as arguments."""

from typing import Any

import numpy as np

from jaxdsp._boundary import Signal, Track, as_track, in_common_precision, with_rank
from jaxdsp._core.dtypes import Array


def checked_pair(
    estimate: Signal,
    target: Signal,
    names: tuple[str, str] = ("estimate", "target"),
    **options: Any,
) -> tuple[Track, Track]:
    """Checks that they have one shape, and gives both one precision. Options are `as_track`'s."""
    x = as_track(estimate, names[0], **options)
    y = as_track(target, names[1], beside=x, **options)
    if x.data.shape != y.data.shape:
        raise ValueError(
            f"{names[1]} must have the estimate's shape {x.data.shape}, got {y.data.shape}"
        )
    x, y = in_common_precision(x, y)
    return x, y


def with_common_lengths(x: Track, y: Track) -> tuple[Track, Track]:
    """Gives both the shorter lengths."""
    lengths = None
    if x.is_padded or y.is_padded:
        rank = max(x.lengths.ndim, y.lengths.ndim)
        lengths = x.xp.minimum(with_rank(x.lengths, rank), with_rank(y.lengths, rank))
    return Track(x.data, lengths, x.runtime), Track(y.data, lengths, x.runtime)


def if_long_enough(score: Array, counts: Array, fewest: int, x: Track) -> tuple[Array, ...]:
    """The scores with NaN where the count is too low, and what `refuse_any` needs to say so."""
    counts = counts + x.xp.zeros_like(score, np.int32)
    return x.xp.where(counts < fewest, np.nan, score), counts < fewest, counts
