"""Resamples what was decoded, whole or block by block. It never starts JAX or compiles."""

import functools
from collections.abc import Iterable, Iterator

import numpy as np

from jaxdsp._core.boundary import Placed, as_track, run
from jaxdsp._core.compilation import backend
from jaxdsp._core.fork import imported
from jaxdsp._core.runtime import Runtime
from jaxdsp._io.recording import BLOCK_VALUES, regrouped
from jaxdsp._kernels.polyphase import Polyphase
from jaxdsp._resampling.resample import apply_polyphase


def resampled(x: np.ndarray, filter_: Polyphase) -> np.ndarray:
    """Applies a filter on the host: by the native kernel, or by scipy on the portable backend."""
    if backend() == "native":
        return np.asarray(run(apply_polyphase, as_track(Placed(x, Runtime(1))), filter_=filter_))
    poly = imported("scipy.signal").resample_poly
    y = poly(x, filter_.up, filter_.down, axis=-1, window=_taps(filter_)) if x.size else x
    return np.asarray(y, x.dtype)


@functools.lru_cache(maxsize=4)
def _taps(filter_: Polyphase) -> np.ndarray:
    reach = filter_.response.reach
    return filter_.at(np.arange(-reach, reach + 1)) / filter_.up


def resampled_blocks(blocks: Iterable[np.ndarray], filter_: Polyphase) -> Iterator[np.ndarray]:
    """Yields `resampled` of the blocks joined, in pieces."""
    up, down = filter_.up, filter_.down
    side, skipped, held = filter_.margin * down, filter_.margin * up, None
    for block in regrouped(blocks, max(BLOCK_VALUES // 4 * down // max(up, down), side)):
        before = np.zeros((len(block), side), block.dtype) if held is None else held
        held = np.concatenate([before, block], axis=1)
        if (periods := (held.shape[1] - 2 * side) // down) > 0:
            yield resampled(held, filter_)[:, skipped : skipped + periods * up]
            held = held[:, periods * down :]
    if held is not None:
        yield resampled(held, filter_)[:, skipped:]
