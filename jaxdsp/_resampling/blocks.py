"""Resampling of whole recordings on the host, in one compiled shape for each pair of rates."""

import math

import numpy as np

from jaxdsp._core.padded import unchecked
from jaxdsp._resampling.resample import checked_filter, resample, resampled_length

_BLOCK = 2**18


def resample_in_blocks(x: np.ndarray, orig_sr: int, target_sr: int) -> np.ndarray:
    """Equals `resample` of `(..., samples)`, whose shape does not affect what is compiled."""
    filter_ = checked_filter(orig_sr, target_sr, "high")
    up, down = filter_.up, filter_.down
    if up == down:
        return x
    # Blocks start on whole periods, so that all see the same phases.
    margin = math.ceil((filter_.left + 1) / down)
    periods = max(_BLOCK // max(up, down), 4 * margin)
    y = np.empty((*x.shape[:-1], resampled_length(x.shape[-1], up, down)), x.dtype)
    for row in np.ndindex(x.shape[:-1]):
        for period in range(0, math.ceil(x.shape[-1] / down), periods):
            first = max(period - margin, 0)
            piece = x[row][first * down : (period + periods + margin) * down]
            block = np.zeros((periods + 2 * margin) * down, x.dtype)
            block[: len(piece)] = piece
            result = resample(unchecked(block, np.int32(len(piece))), orig_sr, target_sr)
            target = y[row][period * up : (period + periods) * up]
            target[:] = np.asarray(result.data)[(period - first) * up :][: len(target)]
    return y
