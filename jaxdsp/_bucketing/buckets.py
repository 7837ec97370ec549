"""The set of lengths that clips are padded to."""

import bisect
import dataclasses
import math
from collections.abc import Iterable
from typing import Self

import numpy as np

from jaxdsp._core import checks

_GROWTH = 1.25
_MOST_SIZES = 4096
# `fit` considers at most this many distinct lengths as bucket sizes.
_MOST_CANDIDATES = 2048


@dataclasses.dataclass(frozen=True, init=False)
class Buckets:
    """Padded lengths. Calling it gives the smallest one that holds a clip.

    Past the largest size, sizes go on growing by a quarter, so no clip is ever cut.

    Args:
        sizes: The lengths, in any order.

    Example:
        >>> buckets = dsp.Buckets([16000, 32000])
        >>> buckets(100), buckets(16001), buckets(32001)
        (16000, 32000, 40000)
    """

    sizes: tuple[int, ...]

    def __init__(self, sizes: Iterable[int]) -> None:
        if not isinstance(sizes, Iterable):
            raise TypeError(f"sizes must be a sequence of integers, got {sizes!r}")
        checked = tuple(sorted({checks.integer("each of sizes", size) for size in sizes}))
        if not checked:
            raise ValueError("sizes must hold at least one length, got none")
        object.__setattr__(self, "sizes", checked)

    @classmethod
    def geometric(
        cls, min_length: int = 1024, max_length: int = checks.MAX_SAMPLES, growth: float = _GROWTH
    ) -> Self:
        """Sizes from `min_length` to `max_length`, each up to `growth` times the one before.

        A clip longer than `min_length` gains less than `growth - 1` of its length as padding. With
        no arguments these are the default buckets.

        Args:
            min_length: The smallest size.
            max_length: The largest size.
            growth: The most that a size may be, as a multiple of the one before; from 1.01.

        Returns:
            The `Buckets`.

        See Also:
            `fit` chooses sizes for known lengths.

        Example:
            >>> dsp.Buckets.geometric(1000, 6000, growth=2).sizes
            (1000, 2000, 4000, 6000)
        """
        sizes = [checks.integer("min_length", min_length)]
        max_length = checks.integer("max_length", max_length, sizes[0])
        growth = checks.number("growth", growth, 1.01, checks.MAX_SAMPLES)
        while sizes[-1] < max_length:
            sizes.append(min(_next_size(sizes[-1], growth), max_length))
        return cls(sizes)

    @classmethod
    def fit(cls, lengths: Iterable[int], count: int) -> Self:
        """At most `count` sizes that waste the least padding on clips of these lengths.

        The choice is exact for up to 2048 distinct lengths, and among 2048 quantiles beyond that.

        Args:
            lengths: The clips' lengths, in samples.
            count: The most sizes, and so the most compilations.

        Returns:
            The `Buckets`.

        See Also:
            `plot.padding` draws what they waste.

        Example:
            >>> dsp.Buckets.fit([10, 11, 12, 50, 90, 100], 3).sizes
            (12, 50, 100)
        """
        count = checks.integer("count", count, 1, _MOST_SIZES)
        seen = np.sort([max(checks.integer("each of lengths", n, 0), 1) for n in lengths])
        if not seen.size:
            raise ValueError("lengths must hold at least one length, got none")
        sizes = np.unique(seen)
        if len(sizes) > _MOST_CANDIDATES:
            sizes = np.unique(seen[np.linspace(0, len(seen) - 1, _MOST_CANDIDATES).astype(int)])
        if count >= len(sizes):
            return cls(sizes)

        # total[j] is the least padded total of the clips up to sizes[j], with that as a bucket.
        held = np.searchsorted(seen, sizes, side="right").astype(float)
        step = (held - held[:, None]) * sizes
        step[np.tril_indices(len(sizes), -1)] = np.inf
        total, previous = held * sizes, []
        for _ in range(count - 1):
            candidates = total[:, None] + step
            previous.append(candidates.argmin(0))
            total = candidates.min(0)
        chosen = [len(sizes) - 1]
        for best in reversed(previous):
            chosen.append(best[chosen[-1]])
        return cls(sizes[chosen])

    def __call__(self, length: int) -> int:
        """The padded length for a clip of `length` samples."""
        length = checks.integer("length", length, 0)
        size = self.sizes[min(bisect.bisect_left(self.sizes, length), len(self.sizes) - 1)]
        while size < length:
            size = min(_next_size(size, _GROWTH), checks.MAX_SAMPLES)
        return size


def _next_size(size: int, growth: float) -> int:
    return max(math.floor(size * growth), size + 1)


_DEFAULT = Buckets.geometric()


def checked_buckets(buckets: Buckets | Iterable[int] | None) -> Buckets:
    """The default buckets for None, and a `Buckets` for a list of sizes."""
    if buckets is None or isinstance(buckets, Buckets):
        return buckets or _DEFAULT
    if not isinstance(buckets, Iterable):
        raise TypeError(f"buckets must be a Buckets, a list of sizes or None, got {buckets!r}")
    return Buckets(buckets)


def sizes_for(buckets: Buckets, lengths: int | Iterable[int]) -> list[int]:
    """The sizes that clips of these lengths are padded to. One number is every length up to it."""
    if not isinstance(lengths, Iterable):
        lengths = range(checks.integer("lengths", lengths, 0) + 1)
    if not (isinstance(lengths, range) and lengths.step == 1 and lengths):
        return sorted(set(map(buckets, lengths)))
    sizes = [buckets(lengths[0])]
    while sizes[-1] < lengths[-1]:
        sizes.append(buckets(sizes[-1] + 1))
    return sizes
