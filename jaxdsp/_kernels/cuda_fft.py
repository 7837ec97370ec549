"""Plans the FFTs that xla_ffi/cuda/fft.h runs in a block's shared memory."""

import functools
from typing import NamedTuple

import numpy as np

from jaxdsp._core.dtypes import complex_dtype

_LONGEST = 4096
_RADICES = (8, 4, 2, 7, 5, 3)
_MOST_LANES = 32
# With more than this for its frames, too few blocks would fit a multiprocessor.
_SHARED_BYTES = 40 * 2**10


class FftPlan(NamedTuple):
    """A kernel's options and tables for transforms of one length.

    Attributes:
        lanes: How many frames a block transforms at once.
        radices: Those of the stages, as decimal digits from the last one up.
        tables: The roots of unity, and the place at which the stages leave each bin.
    """

    lanes: int
    radices: int
    tables: tuple[np.ndarray, np.ndarray]


@functools.lru_cache(maxsize=32)
def plan_fft(n: int, dtype: np.dtype) -> FftPlan | None:
    """The plan for `n` real samples, or None if there is no kernel for that length."""
    points = rest = n if n % 2 else n // 2
    radices = []
    for radix in _RADICES:
        while rest % radix == 0:
            radices.append(radix)
            rest //= radix
    if rest > 1 or n > _LONGEST:
        return None
    roots = np.exp(-2j * np.pi * np.arange(n) / n).astype(complex_dtype(dtype))
    # A bin's place has its digits in reverse. An even length has one more bin than points.
    places = np.append(np.arange(points).reshape(radices).T, points)[: n // 2 + 1]
    fitting = max(_SHARED_BYTES // (points * roots.itemsize), 1)
    lanes = min(2 ** (fitting.bit_length() - 1), _MOST_LANES)
    digits = sum(radix * 10**i for i, radix in enumerate(radices))
    return FftPlan(lanes, digits, (roots, places.astype(np.int32)))
