"""Sorts millions of small tuples in a tenth of the memory that a list of them takes."""

import heapq
import itertools
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from jaxdsp._core.packing import pack, unpack

T = TypeVar("T", bound=tuple[Any, ...])

RUN, _PIECE = 2**12, 2**6


def sorted_compactly(items: Iterable[T]) -> Iterator[T]:
    """A merge sort whose runs wait compressed. It has taken every item when it returns."""
    items, runs = iter(items), []
    while len(run := sorted(itertools.islice(items, RUN))) == RUN:
        pieces = (run[start : start + _PIECE] for start in range(0, RUN, _PIECE))
        runs.append([pack(piece) for piece in pieces])
    return heapq.merge(*map(_items_of, runs), run)


def _items_of(pieces: list[bytes]) -> Iterator[Any]:
    return (item for piece in pieces for item in unpack(piece))
