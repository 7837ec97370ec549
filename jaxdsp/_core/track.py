"""One view of plain and padded signals, so that no function has to tell them apart."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.checks import MAX_SAMPLES, flag
from jaxdsp._core.dtypes import Array, as_array, cast, working_dtype
from jaxdsp._core.padded import Padded, unchecked, valid_steps, with_rank
from jaxdsp._core.runtime import refuse_stranded_jax, xp

# An array or a `Padded`. Functions return the kind they were given, which a union cannot say
# without making every caller narrow it.
Signal = Any


class Track(NamedTuple):
    """A checked signal in its working type. `stated` is None for a plain array."""

    data: Array
    stated: Array | None

    @classmethod
    def of(cls, x: Signal, name: str = "x", *, rank: int = 1, complex_ok: bool = False) -> "Track":
        """Checks an argument that must have at least `rank` axes, and applies the type rule."""
        refuse_stranded_jax()
        data, lengths = (x.data, x.lengths) if isinstance(x, Padded) else (x, None)
        data = as_array(name, data)
        if data.ndim < rank:
            layout = "(..., time)" if rank == 1 else "(..., bins or channels, time)"
            raise ValueError(f"{name} must have shape {layout}, got {data.shape}")
        if data.dtype.kind == "c" and not complex_ok:
            raise TypeError(f"{name} must be real, got dtype {data.dtype}")
        if data.ndim and data.shape[-1] > MAX_SAMPLES:
            raise ValueError(f"{name} may have {MAX_SAMPLES} steps at most, got {data.shape[-1]}")
        if lengths is not None:
            shape = np.shape(lengths)
            if len(shape) > data.ndim - max(rank, 1) or shape != data.shape[: len(shape)]:
                raise ValueError(
                    f"the lengths of {name} must match its leading axes, before the last {rank}; "
                    f"got lengths {shape} for data {data.shape}"
                )
        return cls(cast(data, working_dtype(data.dtype)), lengths)

    @property
    def size(self) -> int:
        """The room along time."""
        return self.data.shape[-1]

    @property
    def dtype(self) -> np.dtype:
        """The working type."""
        return self.data.dtype

    @property
    def lengths(self) -> Array:
        """The true lengths as int32, clamped. Their axes are leading axes of `data`."""
        if self.stated is None:
            return np.asarray(self.size, np.int32)
        stated = xp.asarray(self.stated)
        return xp.clip(stated, 0, min(self.size, np.iinfo(stated.dtype).max)).astype(np.int32)

    def per_row(self, lengths: Array, core: int = 1) -> Array:
        """Gives lengths one axis for each axis of `data` before the last `core`."""
        return with_rank(lengths, self.data.ndim - core)

    @property
    def mask(self) -> Array:
        """True on valid steps; it broadcasts to `data`."""
        return valid_steps(self.lengths, self.data.shape)

    def filled(self, value: float = 0) -> Array:
        """`data` with `value` in the padding, which also keeps gradients out of it."""
        return self.data if self.stated is None else xp.where(self.mask, self.data, value)

    def mean(self, ddof: int = 0) -> Array:
        """The sum over valid steps, divided by their number less `ddof`, as `(..., 1)`."""
        count = xp.maximum(self.per_row(self.lengths)[..., None] - ddof, 1)
        return self.filled().sum(-1, keepdims=True) / count.astype(self.dtype)

    def with_data(self, data: Array, lengths: Array | None = None) -> "Track":
        """A result whose leading axes start with this signal's. Its padding may hold anything."""
        if self.stated is None:
            return Track(data, None)
        return Track(data, self.lengths if lengths is None else lengths)

    def broadcast_with(self, data: Array, lengths: Array | None = None) -> "Track":
        """A result whose leading axes are this signal's broadcast with something else's."""
        result = self.with_data(data, lengths)
        if result.stated is None:
            return result
        rank = result.stated.ndim and result.stated.ndim + data.ndim - self.data.ndim
        return Track(data, xp.broadcast_to(result.stated, data.shape[:rank]))

    def example_rank(self, channels: bool, core: int = 1) -> int:
        """How many leading axes count examples: those of the lengths, or all but any channels."""
        rank = self.data.ndim - core - flag("channels", channels)
        return max(rank, 0) if self.stated is None else self.stated.ndim

    def padded(self, rank: int) -> "Track":
        """The same signal, with a stated length for each entry of at least `rank` axes."""
        rank = max(rank, self.lengths.ndim)
        lengths = xp.broadcast_to(with_rank(self.lengths, rank), self.data.shape[:rank])
        return Track(self.data, lengths)

    def reversed(self) -> "Track":
        """Each row's valid steps in the opposite order."""
        if self.stated is None:
            return Track(self.data[..., ::-1], None)
        padding = self.size - self.per_row(self.lengths)
        return self.with_data(take_run(self.data[..., ::-1], padding, self.size))

    def signal(self) -> Signal:
        """An array or a `Padded`, for data whose padding is already zero."""
        return self.data if self.stated is None else unchecked(self.data, self.stated)

    def zeroed(self) -> Signal:
        """An array or a `Padded`, with the padding set to zero."""
        return self._replace(data=self.filled()).signal()


def resized(data: Array, size: int) -> Array:
    """Crops the last axis to `size`, or extends it with zeros."""
    if size <= data.shape[-1]:
        return data[..., :size]
    return pad_time(data, 0, size - data.shape[-1])


def pad_time(data: Array, before: int, after: int) -> Array:
    """Adds zeros at both ends of the last axis. A NumPy array stays one, and keeps its type."""
    return (np if isinstance(data, np.ndarray) else xp).pad(
        data, [(0, 0)] * (data.ndim - 1) + [(before, after)]
    )


def delayed(data: Array, steps: int) -> Array:
    """Shifts the last axis later by `steps`, or earlier if that is negative, filling with zeros."""
    return resized(pad_time(data, steps, 0) if steps > 0 else data[..., -steps:], data.shape[-1])


def take_run(data: Array, start: Array, size: int) -> Array:
    """Each row's `size` steps from `start >= 0` on, with zero past the end. Rows broadcast."""
    run = jnp.vectorize(
        lambda row, first: jax.lax.dynamic_slice_in_dim(row, first, size), signature="(n),()->(m)"
    )
    return run(pad_time(data, 0, size), start)


def take_time(data: Array, positions: Array) -> Array:
    """Picks steps by position, with zero outside the array. Leading axes broadcast.

    This is a gather, which is slow on accelerators: for more than a few steps, use `take_run`.
    """
    rank, size = max(data.ndim, positions.ndim), data.shape[-1]
    data = (data if size else resized(data, 1))[(None,) * (rank - data.ndim)]
    positions = positions[(None,) * (rank - positions.ndim)]
    taken = xp.take_along_axis(data, xp.clip(positions, 0, max(size - 1, 0)), axis=-1)
    return xp.where((positions >= 0) & (positions < size), taken, 0)
