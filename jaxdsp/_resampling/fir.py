"""Upsampling, an FIR filter and downsampling in one step, for any taps and any ends."""

import dataclasses
from typing import Any

import jax
import numpy as np

from jaxdsp._boundary import Track
from jaxdsp._core.dtypes import Array, in_precision_of, is_complex, is_traced
from jaxdsp._core.slicing import resize_time, take_time
from jaxdsp._framing.extension import Continuation, extrapolate
from jaxdsp._framing.framing import Framing
from jaxdsp._ops.conv1d.op import across_channels
from jaxdsp._ops.correlate.op import convolve
from jaxdsp._ops.resample.op import resample
from jaxdsp._ops.resample.polyphase import Polyphase


@dataclasses.dataclass(frozen=True)
class _Taps:
    """float64 taps, of which number `centre` has no delay."""

    raw: bytes = dataclasses.field(repr=False)
    centre: int
    smooth = sharp = False

    @property
    def reach(self) -> int:
        return max(self.centre, len(self.raw) // 8 - 1 - self.centre)

    def __call__(self, ticks: np.ndarray) -> np.ndarray:
        return np.pad(np.frombuffer(self.raw), 1).take(ticks + self.centre + 1, mode="clip")


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Fir:
    """y[m] = sum_n h[m down - n up + centre] x[n].

    Attributes:
        taps: h, unless it is `tabulated`, as real and concrete taps are when the rate changes.
    """

    taps: Array | None
    tabulated: _Taps | None = jax.tree.static()
    count: int = jax.tree.static()
    up: int = jax.tree.static()
    down: int = jax.tree.static()
    centre: int = jax.tree.static()

    @classmethod
    def build(cls, taps: Array, up: int, down: int, centre: int, x: Track) -> "Fir":
        """Makes the filter from checked coefficients, for use on `x`."""
        if is_traced(taps) or is_complex(taps) or up == down == 1:
            return cls(in_precision_of(taps, x.dtype), None, len(taps), up, down, centre)
        return cls(None, _Taps(taps.tobytes(), centre), len(taps), up, down, centre)


def apply_fir(x: Track, fir: Fir, size: int, counts: Array) -> Track:
    """The first `size` outputs, of which `counts` are valid, for a signal that ends in zeros."""
    if fir.tabulated:
        return resample(x, Polyphase(fir.up, fir.down, fir.tabulated), size, counts)
    assert fir.taps is not None
    up, down, centre = fir.up, fir.down, fir.centre
    if up == down == 1:
        return x.with_data(convolve(x.fill_padding(), fir.taps, centre, size, x.runtime), counts)
    # Each of the `up` outputs of a period is a channel of one strided convolution.
    left, ahead = (fir.count - 1 - centre) // up, ((up - 1) * down + centre) // up + 1
    ticks = np.arange(up)[:, None] * down + centre - np.arange(-left, ahead) * up
    kernels = take_time(fir.taps, ticks.clip(-1, fir.count).astype(np.int32))[:, None]
    periods = max(-(-size // up), 1)
    data = resize_time(x.fill_padding(), (periods - 1) * down + ahead)[..., None, :]
    y = across_channels(data, kernels, Framing(left + ahead, down, left), x.runtime)
    return x.with_data(y.swapaxes(-1, -2).reshape(*y.shape[:-2], periods * up)[..., :size], counts)


def apply_fir_with_ends(
    x: Track, fir: Fir, size: int, counts: Array, mode: Continuation, cval: Any
) -> Track:
    """`apply_fir`, for a signal that goes on beyond its ends. A `cval` of None stands for zero."""
    if mode == "constant" and cval is None:
        return apply_fir(x, fir, size, counts)
    reach = fir.count // fir.up + 1
    periods = -(-reach // fir.down)
    longer, skipped = extrapolate(x, periods * fir.down, reach, mode, cval), periods * fir.up
    y = apply_fir(longer, fir, skipped + size, skipped + counts)
    return x.with_data(y.data[..., skipped:], counts)
