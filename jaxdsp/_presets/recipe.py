"""A front end as data: a transform of frames, and what comes before and after it."""

import dataclasses
import functools
from typing import Any

import jax
import numpy as np

from jaxdsp._boundary import Signal, Track, as_track, check_time_is_last, run
from jaxdsp._core import checks
from jaxdsp._core.slicing import shift_time
from jaxdsp._ops.elementwise.op import subtract_scaled
from jaxdsp._ops.log_stft.op import log_bands
from jaxdsp._ops.logarithm.op import Logarithm
from jaxdsp._ops.noise.op import Key, noise_like
from jaxdsp._ops.stft.op import transform_frames
from jaxdsp._ops.stft.transform import FrameTransform

# Models that take samples cut them into frames of about this length themselves.
_USUAL_FRAME = 400

Finish = Logarithm | jax.tree_util.Partial


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True, eq=False)
class Recipe:
    """The steps, each None where it is left out. Their numbers and arrays are operands.

    Attributes:
        transform: The transform of each frame. Without one, `finish` is given the samples.
        finish: A body from its result to features; it may use a whole clip's statistics.
        pad_to: A length to crop or extend each clip to first.
        dither: The deviation of noise to add then.
        preemphasis: The share of the previous sample to subtract after that.
        crop_to: A length past which no sample matters.
        stacked: How many frames `finish` makes into one.
    """

    transform: FrameTransform | None
    finish: Finish
    pad_to: int | None = jax.tree.static(default=None)
    dither: float | None = None
    preemphasis: float | None = None
    crop_to: int | None = jax.tree.static(default=None)
    stacked: int = jax.tree.static(default=1)

    @property
    def hop(self) -> int:
        """The samples from one frame of features to the next."""
        return self.transform.framing.hop * self.stacked if self.transform else 1


def warn_if_empty(recipe: Recipe) -> Recipe:
    """Returns a recipe whose filters are counted by `num_mel_bins`."""
    assert recipe.transform is not None
    assert recipe.transform.filters is not None
    if empty := np.flatnonzero(~recipe.transform.filters.any(axis=1)).tolist():
        checks.warn(
            f"mel filters {empty} are empty; use a num_mel_bins below {recipe.transform.rows}"
        )
    return recipe


def compute_features(x: Signal, recipe: Recipe, key: object = None, full_scale: bool = True) -> Any:
    """What every preset does with its recipe. Without `full_scale`, integers are taken too."""
    track = as_track(x, symbolic_ok=True, full_scale=full_scale)
    check_time_is_last(
        track, _USUAL_FRAME if recipe.transform is None else recipe.transform.framing.size
    )
    seed = None if recipe.dither is None else track.runtime.checked_key(key)
    return run(_features, track, _cast_recipe(recipe, track.dtype), seed)


@functools.lru_cache(maxsize=32)
def _cast_recipe(recipe: Recipe, dtype: np.dtype) -> Recipe:
    """JAX remembers how it rounded a float64 array, so none may reach it with x64 on and off."""
    return jax.tree.map(lambda v: v.astype(dtype) if isinstance(v, np.ndarray) else v, recipe)


def _features(x: Track, recipe: Recipe, key: Key | None) -> Track:
    if recipe.pad_to is not None:
        x = x.resize(recipe.pad_to)
    if recipe.crop_to is not None:
        x = x.with_data(x.data[..., : recipe.crop_to], x.xp.minimum(x.lengths, recipe.crop_to))
    if key is not None and recipe.dither is not None:
        x = x.with_data(x.data + recipe.dither * noise_like(key, x.data, x.runtime))
    if recipe.preemphasis is not None:
        x = apply_preemphasis(x, recipe.preemphasis)
    return transform_and_finish(x, recipe)


def transform_and_finish(x: Track, recipe: Recipe) -> Track:
    """The last two steps, as one kernel where they can be."""
    if recipe.transform and isinstance(recipe.finish, Logarithm):
        return log_bands(x, recipe.transform, recipe.finish)
    return recipe.finish(transform_frames(x, recipe.transform) if recipe.transform else x)


def apply_preemphasis(x: Track, share: float) -> Track:
    """Subtracts a share of the previous sample."""
    return x.with_data(subtract_scaled(x.data, share, shift_time(x.data, 1), runtime=x.runtime))
