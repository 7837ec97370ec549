"""Resamples what was decoded, whole or block by block. It never starts JAX or compiles."""

import functools
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from jaxdsp._boundary import Track
from jaxdsp._core import checks
from jaxdsp._core.fractions import resampled_length
from jaxdsp._core.lazy import scipy
from jaxdsp._io.recording import BLOCK_VALUES, regroup_blocks
from jaxdsp._ops.resample.op import resample
from jaxdsp._ops.resample.polyphase import Polyphase, cubic_table
from jaxdsp._runtime import NumpyRuntime
from jaxdsp._runtime.compilation import backend

_OUTPUTS_AT_ONCE = 1024


def resample_array(x: np.ndarray, filter_: Polyphase, start: int = 0) -> np.ndarray:
    """Resamples a NumPy array, natively unless the backend is portable.

    The first output lies `start` ticks after the first input, which needs an interpolated filter.
    """
    size = checks.integer(
        "the resampled length", resampled_length(x.shape[-1], filter_.up, filter_.down), 0
    )
    if backend() != "portable":
        ticks = np.asarray(start, np.int32) if start else None
        out = resample(
            Track(x, None, NumpyRuntime()), filter_, size, np.asarray(size, np.int32), ticks
        )
        return np.asarray(out.data)
    if filter_.interpolated:
        return _resample_by_interpolation(x, filter_, start, size)
    poly = scipy.signal.resample_poly
    y = poly(x, filter_.up, filter_.down, axis=-1, window=_taps(filter_)) if x.size else x
    return np.asarray(y, x.dtype)


@functools.lru_cache(maxsize=4)
def _taps(filter_: Polyphase) -> np.ndarray:
    reach = filter_.response.reach
    return filter_.at(np.arange(-reach, reach + 1)) / filter_.up


def _resample_by_interpolation(
    x: np.ndarray, filter_: Polyphase, start: int, size: int
) -> np.ndarray:
    """Resamples with a filter that has too many taps to hand to scipy."""
    table, y = cubic_table(filter_, x.dtype), np.empty((len(x), size), x.dtype)
    phases, _, taps = table.shape
    padded = np.pad(x, [(0, 0), (filter_.left, taps + start // filter_.up)])
    windows = sliding_window_view(padded, taps, -1)
    for first in range(0, size, _OUTPUTS_AT_ONCE):
        outputs = np.arange(first, min(first + _OUTPUTS_AT_ONCE, size))
        whole, ticks = np.divmod(outputs * filter_.down + start, filter_.up)
        phase, rest = np.divmod(ticks * phases, filter_.up)
        sums = np.einsum("cmt,mdt->dcm", windows[:, whole], table[phase])
        y[:, outputs] = np.polynomial.polynomial.polyval(rest / filter_.up, sums, tensor=False)
    return y


def resample_blocks(blocks: Iterable[np.ndarray], filter_: Polyphase) -> Iterator[np.ndarray]:
    """Yields `resample_array` of the blocks joined, in pieces."""
    up, down, reach = filter_.up, filter_.down, filter_.left + 1
    period = 1 if filter_.interpolated else down
    # `held` starts at input number `origin`, and `done` outputs have been given.
    held, origin, done = None, 0, 0

    def outputs(held: np.ndarray, until: int) -> np.ndarray:
        first = resampled_length(origin, up, down)
        last = resampled_length(until, up, down)
        return resample_array(held, filter_, first * down - origin * up)[
            :, done - first : last - first
        ]

    for block in regroup_blocks(
        blocks, max(BLOCK_VALUES // 4 * down // max(up, down), reach + period)
    ):
        held = block if held is None else np.concatenate([held, block], axis=1)
        yield (y := outputs(held, max(origin + held.shape[1] - reach, 0)))
        done += y.shape[1]
        needed = max(done * down // up - reach, 0) // period * period
        held, origin = held[:, needed - origin :], needed
    if held is not None:
        yield outputs(held, origin + held.shape[1])
