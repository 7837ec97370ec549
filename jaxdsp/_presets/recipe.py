"""A front end as data: a framed transform, and what comes before and after it."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

from jaxdsp._core.dtypes import cast
from jaxdsp._core.randomness import noise_like
from jaxdsp._core.runtime import compiled, xp
from jaxdsp._core.track import Signal, Track, delayed, resized
from jaxdsp._kernels.framed import Analysis, framed


@dataclasses.dataclass(frozen=True, eq=False)
class Recipe:
    """Compared by identity, so builders must cache their recipes to reuse compilations.

    Attributes:
        analysis: The framed transform.
        window: In float64.
        filters: In float64.
        finish: From the transform's result to features; it may use a whole clip's statistics.
        preemphasis: Applied to the whole signal first.
    """

    analysis: Analysis
    window: np.ndarray
    filters: np.ndarray
    finish: Callable[[Track], Signal]
    preemphasis: float = 0.0


def apply(
    recipe: Recipe, x: Signal, pad_to: int | None = None, dither: float = 0, key: Any = None
) -> Signal:
    """Computes features, after cropping or padding to `pad_to` and adding noise."""
    return _apply(Track.of(x), key, recipe, pad_to, dither)


@compiled(2, 3, 4)
def _apply(x: Track, key: Any, recipe: Recipe, pad_to: int | None, dither: float) -> Signal:
    if pad_to is not None:
        x = x.with_data(resized(x.filled(), pad_to), xp.full_like(x.lengths, pad_to))
    if dither:
        x = x.with_data(x.data + dither * noise_like(key, x.data))
    if recipe.preemphasis:
        x = x.with_data(x.data - recipe.preemphasis * delayed(x.data, 1))
    window, filters = cast(recipe.window, x.dtype), cast(recipe.filters, x.dtype)
    return recipe.finish(framed(x, recipe.analysis, window, filters))
