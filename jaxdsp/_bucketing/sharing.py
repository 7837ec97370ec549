"""Lets a clip borrow a larger bucket's program, until its own bucket would repay compiling.

On the CPU the kernels skip padding, so for a light function a compilation costs as much as the
padding of hundreds of clips. Costs are estimated, and never timed, so every run chooses alike.
"""

import collections
import math
from collections.abc import Callable, Hashable

import jax

# Rough figures for one core.
_SECONDS_TO_COMPILE, _FLOPS, _BYTES_PER_SECOND = 0.1, 3e10, 3e10


def estimated_seconds(program: jax.stages.Lowered) -> float:
    """A program's time by XLA's count, which is infinite where that cannot tell."""
    # XLA counts the body of a loop only once.
    if "stablehlo.while" in program.as_text() or not (counts := program.cost_analysis()):
        return math.inf
    return counts.get("flops", 0) / _FLOPS + counts.get("bytes accessed", 0) / _BYTES_PER_SECOND


class SharedSizes:
    """The sizes that have a program, for each form of clip, and what sharing them has cost."""

    def __init__(self) -> None:
        self._sizes: dict[Hashable, set[int]] = collections.defaultdict(set)
        self._seconds: dict[tuple[Hashable, int], float] = {}
        self._wasted: dict[tuple[Hashable, int], float] = collections.defaultdict(float)

    def add(self, form: Hashable, size: int) -> None:
        """Notes a size that has, or is about to get, a program."""
        self._sizes[form] = self._sizes[form] | {size}

    def choose(self, form: Hashable, own: int, lower: Callable[[int], jax.stages.Lowered]) -> int:
        """The size for a clip of the bucket `own`. `lower` gives the program for a size."""
        size = min((size for size in self._sizes[form] if size >= own), default=own)
        if size > own:
            if (form, size) not in self._seconds:
                self._seconds[form, size] = estimated_seconds(lower(size))
            self._wasted[form, own] += self._seconds[form, size] * (1 - own / size)
            if self._wasted[form, own] < _SECONDS_TO_COMPILE:
                return size
        self.add(form, own)
        return own
