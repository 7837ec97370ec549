"""The state that any stream of overlapping frames needs: recent samples, and a position."""

from typing import NamedTuple

import numpy as np

from jaxdsp._boundary import Track
from jaxdsp._core.dtypes import Array, namespace
from jaxdsp._core.fractions import whole_quotient
from jaxdsp._core.slicing import take_run, take_time
from jaxdsp._framing.blocks import slice_time
from jaxdsp._framing.extension import source_positions
from jaxdsp._framing.framing import Framing


class SlidingBuffer(NamedTuple):
    """The last samples, and two counters in one array, which is quicker to pass than two."""

    recent: Array
    counters: Array

    @property
    def seen(self) -> Array:
        """How many samples there have been, up to twice as many as are kept."""
        return self.counters[0]

    @property
    def start(self) -> Array:
        """Where the next frame starts, relative to the next sample."""
        return self.counters[1]

    def push(self, framing: Framing, chunk: Track) -> tuple["SlidingBuffer", Array, Array]:
        """Returns the next state, samples from the next frame's start on, and the frames ready."""
        xp, n, kept = chunk.xp, chunk.lengths, self.recent.shape[-1]
        buffer = xp.concatenate([self.recent, chunk.fill_padding()], axis=-1)
        now = SlidingBuffer(buffer, self.counters + xp.stack([n, -n]))
        spare = xp.maximum(min(framing.right, 0) - framing.size + framing.hop - now.start, 0)
        ready = whole_quotient(spare, framing.hop)
        if framing.mode != "constant":
            ready = xp.where(now.seen > framing.left, ready, 0)  # The mirror image is not in yet.
        capacity = (chunk.size + framing.hop - 1) // framing.hop + (framing.mode != "constant")
        samples = now._frame_samples(framing, chunk.runtime.bounds(ready, capacity)[1], kept + n)
        # The count of samples only matters near the start. It stops there, so that a stream can run
        # for ever and its counters come round again.
        counters = xp.stack([xp.minimum(now.seen, 2 * kept), now.start + ready * framing.hop])
        return SlidingBuffer(slice_time(buffer, n, kept), counters), samples, ready

    def drain(self, framing: Framing) -> tuple[Array, Array]:
        """Like `push`, for the frames that reach past the end."""
        xp = namespace(self.counters)
        ready = xp.maximum((framing.right - self.start - framing.size) // framing.hop + 1, 0)
        capacity = max(framing.right, 0) // framing.hop + 1
        return self._frame_samples(framing, capacity, self.recent.shape[-1]), ready

    def _frame_samples(self, framing: Framing, frames: int, end: int | Array) -> Array:
        xp, span = namespace(self.counters), max(frames - 1, 0) * framing.hop + framing.size
        if framing.mode == "constant":
            # The buffer starts as zeros. With no arithmetic for each sample, XLA finds a step so
            # cheap that it runs it on the calling thread, which saves more than the step takes.
            return take_run(self.recent, end + self.start, span)
        source = source_positions(
            self.seen + self.start + xp.arange(span, dtype=np.int32), self.seen, framing.mode
        )
        return take_time(self.recent, xp.where(source < 0, -1, source - self.seen + end))


def empty_buffer(framing: Framing, shape: tuple[int, ...], dtype: np.dtype) -> SlidingBuffer:
    """The state before any input."""
    counters = np.array([0, -framing.left], np.int32)
    return SlidingBuffer(np.zeros((*shape, framing.size + 1), dtype), counters)


def latency(framing: Framing) -> int:
    """How many samples after its nominal time, `frame * hop`, a frame is whole."""
    mirror = framing.left if framing.mode != "constant" else 0
    return max(framing.size - framing.left - 1 - min(framing.right, 0), mirror, 0)
