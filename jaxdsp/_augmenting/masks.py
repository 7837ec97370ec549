"""SpecAugment's masks (Park and others, 2019)."""

from typing import Any, Literal

import jax
import numpy as np

from jaxdsp._augmenting.draws import Draws, run_augmentation
from jaxdsp._boundary import Kind, Track, as_track
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, namespace
from jaxdsp._ops.elementwise.op import Elementwise

_MOST_MASKS = 256
Pair = tuple[int, int]


def spec_augment(
    key: jax.Array,
    S: Kind | ArrayLike,
    *,
    freq_masks: int = 2,
    freq_width: int = 27,
    time_masks: int = 2,
    time_width: int = 100,
    time_fraction: float = 0.2,
    fill: float | Literal["mean"] = "mean",
    p: float = 1.0,
    channels: bool = False,
) -> Kind:
    """Hides random runs of bins and of frames, within each example's valid frames.

    Args:
        key: One key for the whole batch.
        S: Features, shape `(..., bins, frames)`.
        freq_masks: How many runs of bins.
        freq_width: Each run of bins is from 0 to this many wide.
        time_masks: How many runs of frames.
        time_width: Each run of frames is from 0 to this many wide.
        time_fraction: No run of frames is longer than this share of its clip.
        fill: What the masks hold: a number, or "mean" for the mean of the valid values.
        p: The probability that an example is changed at all.
        channels: Whether a plain array is `(..., channels, bins, frames)`, and they share their
            masks.

    Returns:
        The shape of `S`.

    See Also:
        `jaxdsp.presets` gives the features to mask.

    References:
        D. S. Park and others, "SpecAugment", 2019.

    Example:
        >>> y = dsp.augment.spec_augment(jax.random.key(0), jnp.ones((80, 300)), fill=0.0)
        >>> bool(0.3 < y.mean() < 1)
        True
    """
    track = as_track(S, "S", rank=2)
    if isinstance(fill, str) and fill != "mean":
        raise ValueError(f"fill must be a number or 'mean', got {fill!r}")
    counts = {"freq_masks": freq_masks, "time_masks": time_masks}
    widths = {"freq_width": freq_width, "time_width": time_width}
    masks = tuple(checks.integer(name, n, 0, _MOST_MASKS) for name, n in counts.items())
    widest = [checks.integer(name, n, 0) for name, n in widths.items()]
    share = checks.number("time_fraction", time_fraction, 0, 1)
    value = None if isinstance(fill, str) else checks.number("fill", fill)
    rank = track.example_rank(channels, 2)
    return run_augmentation(_apply_masks, key, track, p, rank, widest, share, value, counts=masks)


def _draw_runs(draws: Draws, stream: int, count: int, widest: Array, valid: Array) -> Array:
    """Where each of `count` runs within `valid` steps starts and ends: `(*examples, count, 2)`."""
    width = draws.below(stream, widest + 1, count)
    start = draws.below(stream + 1, valid - width + 1, count)
    return draws.runtime.xp.stack([start, start + width], -1)


def _draw_masks(
    draws: Draws, frames: Array, bins: Any, widths: list[int], share: float, *, counts: Pair
) -> tuple[Array, Array]:
    xp, frames = draws.runtime.xp, frames[..., None]
    longest = xp.minimum((frames * share).astype(np.int32), widths[1])
    return (
        _draw_runs(draws, 0, counts[0], xp.minimum(widths[0], bins), bins),
        _draw_runs(draws, 2, counts[1], longest, frames),
    )


def _is_covered(runs: Array, size: int) -> Array:
    steps = namespace(runs).arange(size, dtype=np.int32)
    return ((steps >= runs[..., :1]) & (steps < runs[..., 1:])).any(-2)


def _apply_masks(
    S: Track, draws: Draws, widths: list[int], share: float, fill: float | None, *, counts: Pair
) -> Track:
    bins, each = S.data.shape[-2], [S.xp.asarray(S.lengths)]
    in_bins, in_frames = draws.draw_settings(
        _draw_masks, bins, widths, share, each=each, counts=counts
    )
    channels = tuple(range(len(draws.shape), S.data.ndim - 2))
    rows = S.xp.expand_dims(_is_covered(in_bins, bins)[..., None], channels)
    columns = S.xp.expand_dims(_is_covered(in_frames, S.size)[..., None, :], channels)
    count = bins * S.xp.maximum(S.row_lengths[..., None], 1).astype(S.dtype)
    value = S.fill_padding().sum((-2, -1), keepdims=True) / count if fill is None else fill
    return S.with_data(_fill_masked(S.data, rows, columns, value, runtime=S.runtime))


@Elementwise
def _fill_masked(S: Array, rows: Array, columns: Array, value: Array | float) -> Array:
    return namespace(S).where(rows | columns, value, S)
