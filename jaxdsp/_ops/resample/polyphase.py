"""A rational resampling filter, and the tables that each implementation reads it from.

The operator is y[m] = sum_n h(m down - n up) x[n]: time is counted in ticks of the common rate
that is `up` times the input's and `down` times the output's (Crochiere and Rabiner, 1983).
"""

import dataclasses
import functools
import math
from typing import Protocol

import numpy as np

from jaxdsp._core.lazy import cached_property, scipy

PANEL = 16  # As in cpu.cc and cuda.cu.

# Past this many weights, the response is interpolated instead of tabulated for every phase.
_LARGEST_TABLE = 2**21
# Cubic pieces of 1/128 of a sample at the lower rate are good to about 1e-8.
_PIECES = 128
# A vector of longer blocks would not fit the cache.
_LONGEST_BLOCK = 8192


class Response(Protocol):
    """A hashable impulse response, zero further than `reach` ticks from its centre."""

    @property
    def reach(self) -> int:
        """The half width in ticks."""

    @property
    def smooth(self) -> bool:
        """Whether it is defined between ticks, and band-limited to the lower rate."""

    @property
    def sharp(self) -> bool:
        """Whether what it passes above the lower Nyquist frequency is lost in float32 rounding."""

    def __call__(self, ticks: np.ndarray) -> np.ndarray:
        """Evaluates the response."""


@dataclasses.dataclass(frozen=True)
class Polyphase:
    """Resampling by `up / down` through `response`, reversed in time if `mirrored`."""

    up: int
    down: int
    response: Response
    mirrored: bool = False

    def adjoint(self) -> "Polyphase":
        """The transpose of this linear map."""
        return Polyphase(self.down, self.up, self.response, not self.mirrored)

    def at(self, ticks: np.ndarray) -> np.ndarray:
        """The weight of an input that lies `ticks` before an output."""
        return self.response(-ticks if self.mirrored else ticks)

    @property
    def left(self) -> int:
        """How many inputs before the one at or before an output can reach it."""
        return self.response.reach // self.up

    @property
    def margin(self) -> int:
        """How many runs of `down` inputs on either side can reach a run of outputs."""
        return math.ceil((self.left + 1) / self.down)

    @property
    def taps(self) -> int:
        """How many inputs can reach one output."""
        return 2 * self.left + 2

    @cached_property
    def interpolated(self) -> bool:
        """Whether an exact table would be too large."""
        span = self.taps + PANEL * self.down // self.up
        return self.response.smooth and max(self.up, PANEL) * span > _LARGEST_TABLE

    @cached_property
    def periods(self) -> tuple[int, int]:
        """Inputs and outputs in a repeat of the weights that leaves panels nearly full."""
        repeats = 1
        while -repeats * self.up % PANEL > repeats * self.up / 16:
            repeats += 1
        return repeats * self.down, repeats * self.up

    @cached_property
    def blocks(self) -> tuple[int, int] | None:
        """For overlap-save, the runs of `down` inputs in a block and in a hop, if it suits."""
        overlap = math.ceil(self.taps / self.down)
        size = 2 ** math.ceil(math.log2(6 * overlap))
        fast = all(n == scipy.fft.next_fast_len(n) for n in (self.up, self.down))
        suits = self.response.sharp and fast and size * max(self.up, self.down) <= _LONGEST_BLOCK
        return (size, size - overlap) if suits else None


@functools.lru_cache(maxsize=16)
def panels(filter_: Polyphase, width: int, dtype: np.dtype) -> tuple[np.ndarray, np.ndarray]:
    """Weights `(panels, span, width)` for runs of `width` outputs, and each run's first input."""
    up, down = filter_.up, filter_.down
    outputs = np.arange(math.ceil(filter_.periods[1] / width) * width).reshape(-1, 1, width)
    starts = outputs[:, 0, 0] * down // up - filter_.left
    span = filter_.taps + math.ceil((width - 1) * down / up)
    inputs = (starts[:, None] + np.arange(span))[:, :, None]
    return filter_.at(outputs * down - inputs * up).astype(dtype), starts.astype(np.int32)


@functools.lru_cache(maxsize=16)
def cubic_table(filter_: Polyphase, dtype: np.dtype) -> np.ndarray:
    """Each tap's weight as a piecewise cubic in the output's phase: `(phases, 4, taps)`."""
    phases = math.ceil(_PIECES * min(1, filter_.up / filter_.down))
    lags = filter_.left - np.arange(math.ceil(filter_.taps / PANEL) * PANEL)
    nodes = (1 - np.cos(np.pi * (np.arange(4) + 0.5) / 4)) / 2
    offsets = (np.arange(phases)[:, None] + nodes) / phases
    values = filter_.at((offsets[:, :, None] + lags) * filter_.up)
    return np.linalg.solve(np.vander(nodes, increasing=True), values).astype(dtype)


@functools.lru_cache(maxsize=16)
def block_gains(filter_: Polyphase, size: int) -> np.ndarray:
    """The response at the bins of a block of `size` runs that starts `left` inputs early."""
    period, reach = size * filter_.down * filter_.up, filter_.response.reach
    ticks, circle = np.arange(-reach, reach + 1), np.zeros(period)
    circle[(ticks - filter_.left * filter_.up) % period] = filter_.at(ticks)
    bins = size * min(filter_.up, filter_.down) // 2
    return (scipy.fft.rfft(circle)[:bins] / period).astype(np.complex64)
