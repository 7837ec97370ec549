"""scipy's two habits that the rest of jaxdsp lacks: time on any axis, and promoted types."""

from typing import Any, NamedTuple

import numpy as np

from jaxdsp._boundary import Padded, Track, as_track
from jaxdsp._boundary.calls import OnNumpy
from jaxdsp._boundary.padded import unchecked_padded
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, as_array, is_traced, real_dtype
from jaxdsp._design.sections import Sections
from jaxdsp._ops.swap_axes.op import move_callers_axis
from jaxdsp._runtime import plain

# Among the `others` of `with_time_last`, this asks for double precision whatever the signal's is.
DOUBLE = np.zeros(())


class TimeLast(NamedTuple):
    """A signal with time last, and the axis that time came from."""

    track: Track
    axis: int

    @property
    def last(self) -> int:
        """The axis that time has now."""
        return self.track.data.ndim - 1

    def move_to_last(self, name: str, value: Any, before: int = 0) -> Array:
        """Moves the same axis of another argument, which has `before` more axes in front."""
        array = as_array(name, value)
        if array.ndim != before + self.last + 1:
            raise ValueError(
                f"{name} must have {before + self.last + 1} axes, got shape {array.shape}"
            )
        return move_callers_axis(array, before + self.axis, before + self.last, self.track.runtime)

    def move_back(self, y: Any, before: int = 0) -> Any:
        """Undoes that for a result. Any further axes stay behind."""
        return move_callers_axis(y, before + self.last, before + self.axis, self.track.runtime)


def with_time_last(
    x: Any,
    axis: int,
    *others: Any,
    name: str = "x",
    beside: Track | None = None,
    complex_ok: bool = True,
) -> TimeLast:
    """Checks a signal, and gives it the precision that it has in common with `others`."""
    if not complex_ok and (dtype := given_dtype(name, x)).kind == "c":
        raise ValueError(f"{name} must be real, got dtype {dtype}")
    dtype = common_dtype(
        given_dtype(name, x), *(given_dtype("each argument", v) for v in others if v is not None)
    )
    promoted = at_precision(given_dtype(name, x), dtype)
    track = as_track(x, name, beside=beside, complex_ok=True, precise=True, promoted=promoted)
    rank = track.data.ndim
    if (axis := checked_axis("axis", axis, rank)) == rank - 1:
        return TimeLast(track, axis)
    if track.is_padded:
        raise ValueError(f"axis must be -1 for a Padded, whose time is last; got {axis}")
    return TimeLast(
        track.unpadded_like(move_callers_axis(track.data, axis, rank - 1, track.runtime)), axis
    )


def checked_axis(name: str, axis: Any, rank: int) -> int:
    """An axis that is not negative."""
    return checks.integer(name, axis, -rank, rank - 1) % rank


def unwrap_signal(x: Any) -> Any:
    """A signal's values, as the caller gave them."""
    x = x.signal if isinstance(x, OnNumpy) else x
    return x.data if isinstance(x, Padded) else x


def given_dtype(name: str, value: Any) -> np.dtype:
    """An argument's type as it was given. `Sections` take a signal's."""
    if isinstance(value, Sections):
        return np.dtype(np.float32)
    return as_array(name, unwrap_signal(value)).dtype


def common_dtype(*dtypes: np.dtype) -> np.dtype:
    """NumPy's promotion, with float64 for integers."""
    common = np.result_type(*(np.float32 if t.kind == "V" else t for t in dtypes))
    return common if common.kind in "fc" else np.dtype(np.float64)


def at_precision(own: np.dtype, common: np.dtype) -> np.dtype:
    """The type to work in. A real array stays real for now, which halves the work."""
    return common if own.kind == "c" else real_dtype(common)


def to_integer_type(y: Any, dtype: np.dtype) -> Any:
    """A result of whole numbers, in the integer type that they came in, where double held them."""
    if isinstance(y, Padded):
        return unchecked_padded(to_integer_type(y.data, dtype), y.lengths)
    if dtype.kind not in "biu" or y.dtype != np.float64:
        return y
    return plain.cast_argument(y, dtype.newbyteorder("="))


def sums_as_integers(y: Any, *given: np.dtype) -> Any:
    """Sums of products of arrays of these types, as integers if those all were."""
    integers = np.result_type(*given) if all(t.kind in "biu" for t in given) else None
    if integers is None or integers.kind == "f" or unwrap_signal(y).dtype != np.float64:
        return y
    return to_integer_type(y, _type_for_sums(y, integers))


def _type_for_sums(y: Any, dtype: np.dtype) -> np.dtype:
    """The integer type that sums of products came in, or a wider one where they would wrap."""
    if dtype.kind == "b":
        return dtype
    if is_traced(y):
        return np.promote_types(dtype, np.uint64 if dtype.kind == "u" else np.int64)
    values = np.asarray(unwrap_signal(y))
    least, most = int(values.min(initial=0)), int(values.max(initial=0))
    holding = (t for t in (dtype, np.int64) if np.iinfo(t).min <= least and most <= np.iinfo(t).max)
    return np.dtype(next(holding, np.float64))


def check_one_filter(**coefficients: Any) -> None:
    """Raises unless each is a number or a list of them."""
    for name, value in coefficients.items():
        if len(shape := as_array(name, value).shape) > 1:
            raise ValueError(
                f"{name} must have one axis, got shape {shape}; for several filters use jax.vmap"
            )


def check_own_rank(name: str, x: Track, rank: int) -> None:
    """Raises unless a signal has so many axes, after any that count the clips of a `Padded`."""
    if x.data.ndim - x.clip_rank != rank:
        raise ValueError(
            f"{name} must have {rank} {'axis' if rank == 1 else 'axes'}, got shape "
            f"{x.data.shape}; for a batch use jax.vmap or a Padded"
        )
