"""One view of plain and padded signals, so that no body has to tell them apart."""

import dataclasses
from types import ModuleType

import jax
import numpy as np

from jaxdsp._boundary.padded import valid_steps, with_padding, with_rank
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array
from jaxdsp._core.safe_math import inverse_level, peak_or_nan, rough_level, safe_scale
from jaxdsp._core.slicing import resize_time, take_run
from jaxdsp._runtime import JAX, Runtime


@jax.tree_util.register_dataclass
@dataclasses.dataclass(slots=True)
class Track:
    """A signal in its working type, as bodies take and return it.

    Attributes:
        data: Shape `(..., size)`. Its padding may hold anything, NaN included.
        runtime: What to compute with.
        zeroed: Whether the padding is zero already, so that nothing need clear it.
    """

    data: Array
    _lengths: Array | None = None
    runtime: Runtime = jax.tree.static(default=JAX)
    zeroed: bool = jax.tree.static(default=False)

    @property
    def xp(self) -> ModuleType:
        """NumPy or `jax.numpy`."""
        return self.runtime.xp

    @property
    def size(self) -> int:
        """The padded length."""
        return self.data.shape[-1]

    @property
    def dtype(self) -> np.dtype:
        """The working type."""
        return self.data.dtype

    @property
    def is_padded(self) -> bool:
        """Whether it stands for a `Padded`, and not for a plain array."""
        return self._lengths is not None

    @property
    def lengths(self) -> Array:
        """The true lengths, for some leading axes of `data`. In a body they are int32."""
        if self._lengths is not None:
            return self._lengths
        size = self.data.shape[-1]
        return (np if isinstance(size, int) else self.xp).asarray(size, np.int32)

    @property
    def shortest(self) -> int:
        """A length that every clip is known to reach. Under JAX that is 0 for a `Padded`."""
        return self.runtime.bounds(self.lengths, self.size)[0] if self.is_padded else self.size

    @property
    def clip_rank(self) -> int:
        """How many axes the lengths have."""
        return 0 if self._lengths is None else np.ndim(self._lengths)

    @property
    def row_lengths(self) -> Array:
        """The lengths, with an axis for each axis of `data` before time."""
        return self.per_row(self.lengths)

    def per_row(self, lengths: Array, core: int = 1) -> Array:
        """Gives lengths one axis for each axis of `data` before the last `core`."""
        return with_rank(lengths, self.data.ndim - core)

    @property
    def mask(self) -> Array:
        """True on valid steps; it broadcasts to `data`."""
        return valid_steps(self.runtime.asarray(self.lengths), self.data.shape)

    def fill_padding(self, value: float = 0) -> Array:
        """`data` with `value` in the padding, which also keeps gradients out of it."""
        if not self.is_padded or (self.zeroed and value == 0) or self.shortest == self.size:
            return self.data
        return with_padding(self.data, self.runtime.asarray(self.lengths), value)

    def mean(self, ddof: int = 0) -> Array:
        """The sum over valid steps, divided by their number less `ddof`, as `(..., 1)`."""
        count = self.xp.maximum(self.row_lengths[..., None] - ddof, 1)
        return self.fill_padding().sum(-1, keepdims=True) / count.astype(self.dtype)

    def safe_scale(self) -> Array:
        """For each row, `(..., 1)`, a power of two after which its squares stay within range."""
        xp, level = self.xp, rough_level(self.runtime.stop_gradient(self.fill_padding()))
        return safe_scale(xp.where(xp.isfinite(level), level, 1) ** 2)

    def with_unit_peak(self) -> "Track":
        """Each row scaled to a peak of 1, for a result that does not depend on the level."""
        data = self.fill_padding()
        peak = peak_or_nan(self.xp.abs(self.runtime.stop_gradient(data)), (-1,))
        return self.with_data(data * inverse_level(peak), zeroed=True)

    def with_data(self, data: Array, lengths: Array | None = None, zeroed: bool = False) -> "Track":
        """A result of the same kind, whose leading axes start with this signal's."""
        lengths = self._lengths if lengths is None or not self.is_padded else lengths
        return Track(data, lengths, self.runtime, zeroed)

    def unpadded_like(self, data: Array) -> "Track":
        """Another signal in the same runtime, all of whose steps are valid."""
        return Track(data, None, self.runtime)

    def broadcast_with(self, data: Array, zeroed: bool = False) -> "Track":
        """A result whose leading axes are this signal's broadcast with something else's."""
        rank = self.clip_rank and self.clip_rank + data.ndim - self.data.ndim
        lengths = self.xp.broadcast_to(self.lengths, data.shape[:rank]) if rank else None
        return self.with_data(data, lengths, zeroed)

    def resize(self, size: int) -> "Track":
        """Every clip cropped, or extended with zeros, to `size` valid steps."""
        return self.with_data(
            resize_time(self.fill_padding(), size), self.xp.full_like(self.lengths, size)
        )

    def example_rank(self, channels: bool, core: int = 1) -> int:
        """How many leading axes count examples: those of the lengths, or all but any channels."""
        rank = self.data.ndim - core - checks.flag("channels", channels)
        return self.clip_rank if self.is_padded else max(rank, 0)

    def with_length_rank(self, rank: int) -> "Track":
        """The same signal, with a length for each entry of at least `rank` axes."""
        rank = max(rank, self.clip_rank)
        lengths = self.xp.broadcast_to(with_rank(self.lengths, rank), self.data.shape[:rank])
        return Track(self.data, lengths, self.runtime, self.zeroed)

    def reverse(self) -> "Track":
        """Each row's valid steps in the opposite order."""
        data = self.data[..., ::-1]
        if self.is_padded:
            data = take_run(data, self.size - self.row_lengths, self.size)
        return self.with_data(data, zeroed=True)


# Stands for the signal where constants are built before there is one.
IN_FLOAT64 = Track(np.zeros(0))
