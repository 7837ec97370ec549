"""A rate of playback as an exact fraction, whether it is concrete or traced."""

import dataclasses
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import jax
import numpy as np

from jaxdsp._boundary import Track, with_rank
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, cast, is_traced, working_dtype

Bounds = tuple[float, float] | None

_FASTEST = 16
_UNIT = 2**20


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Rate:
    """`steps / unit` input steps for each output step, or the reciprocal if `inverted`.

    Attributes:
        steps: An int32 for each entry of some leading axes; None where it is always `least`.
        least: The smallest value of `steps`.
        most: The largest.
    """

    steps: Array | None
    least: int = jax.tree.static()
    most: int = jax.tree.static()
    unit: int = jax.tree.static()
    inverted: bool = jax.tree.static(default=False)

    @property
    def fastest(self) -> float:
        """The most input steps for each output step."""
        return self.unit / self.least if self.inverted else self.most / self.unit

    def terms(self, rank: int) -> tuple[Any, Any]:
        """The numerator and the denominator, for use with arrays of `rank` axes."""
        steps = self.least if self.steps is None else with_rank(self.steps, rank)
        return (self.unit, steps) if self.inverted else (steps, self.unit)

    def with_lengths_for(self, x: Track) -> Track:
        """Rows at different rates get different lengths, so `x` needs one for each."""
        return x if self.steps is None else x.with_length_rank(self.steps.ndim)

    def lengths(self, x: Track, rounding: Callable[..., Any]) -> tuple[int, Array]:
        """The padded length of `x` played at this rate, and each clip's length."""
        longest = (self.most, self.unit) if self.inverted else (self.unit, self.least)
        size = checks.integer("the result's length", rounding(x.size, *longest), 0)
        top, bottom = self.terms(x.lengths.ndim)
        return size, rounding(x.xp.asarray(x.lengths), bottom, top)


def checked_rate(
    name: str,
    value: ArrayLike,
    bounds: Bounds,
    clips: tuple[int, ...],
    limits: tuple[float, float] = (1 / _FASTEST, _FASTEST),
    convert: Callable[[Any], Any] = lambda value: value,
) -> Rate:
    """Checks an argument, in a unit that `convert` turns into a rate, for leading axes `clips`."""
    values = checks.coefficients(name, value)
    if bounds is None:
        if is_traced(values) or values.ndim:
            raise TypeError(
                f"{name} must be one concrete number, got a traced value or an array; for those, "
                "pass bounds=(least, most)"
            )
        exact = Fraction(convert(checks.number(name, values, *limits)))
        top, bottom = exact.limit_denominator(_UNIT).as_integer_ratio()
        return Rate(None, top, top, bottom)
    low, high = checks.interval("bounds", bounds, *limits)
    if values.shape != clips[: values.ndim]:
        raise ValueError(f"{name} must have the shape of some of {clips}, got {values.shape}")
    # Rounding to float32 may have carried a value just past its bound.
    if not is_traced(values) and (outside := abs(values.clip(low, high) - values) > 1e-6).any():
        raise ValueError(f"{name} must be from {low:g} to {high:g}, got {values[outside][0]:g}")
    least, most = sorted(round(convert(end) * _UNIT) for end in (low, high))
    steps = cast(convert(values) * _UNIT, working_dtype(values.dtype))
    return Rate(steps.round().astype(np.int32).clip(least, most), least, most, _UNIT)


def checked_transposition(
    n_steps: ArrayLike, bounds: Bounds, clips: tuple[int, ...], octave: int
) -> Rate:
    """The rate that raises pitch by `n_steps`, of which there are `octave` in an octave."""
    limits = -4 * octave, 4 * octave
    return checked_rate("n_steps", n_steps, bounds, clips, limits, lambda n: 2 ** (n / octave))
