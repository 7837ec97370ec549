"""What is computed for each clip: a preset of the command line, or the user's function."""

import traceback
from collections.abc import Callable, Iterator
from typing import Any, Protocol

import numpy as np

from jaxdsp._folders.records import Settings
from jaxdsp._io.rates import resample_array, resample_blocks
from jaxdsp._io.recording import join_blocks
from jaxdsp._resampling.resample import checked_filter


class Computation(Protocol):
    """From `(1, samples)` at any rate to features. It is pickled, and called on many threads."""

    settings: Settings

    def whole(self, samples: np.ndarray, rate: int) -> np.ndarray:
        """The features of a recording that is held in memory."""

    def in_blocks(self, blocks: Iterator[np.ndarray], rate: int) -> np.ndarray:
        """The features of one that is too long for that."""


class Function:
    """A function of a clip, which gets what `AudioSource` would give."""

    def __init__(self, fn: Callable[[np.ndarray], Any], settings: Settings) -> None:
        self._fn, self.settings = fn, settings

    def whole(self, samples: np.ndarray, rate: int) -> np.ndarray:
        """The features of a recording that is held in memory."""
        if rate != (target := self.settings["sample_rate"]):
            samples = resample_array(samples, checked_filter(rate, target, "high"))
        return self._apply(samples[0])

    def in_blocks(self, blocks: Iterator[np.ndarray], rate: int) -> np.ndarray:
        """The function needs all of the clip, but only at its own rate."""
        if rate != (target := self.settings["sample_rate"]):
            blocks = resample_blocks(blocks, checked_filter(rate, target, "high"))
        return self._apply(join_blocks(blocks, 1, np.float32)[0])

    def _apply(self, clip: np.ndarray) -> np.ndarray:
        try:
            result = self._fn(np.require(clip, np.float32, ["C", "W"]))
            features = np.ascontiguousarray(result)
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            raise ValueError(
                f"fn raised {type(error).__name__}: {error} ({frame.filename}, line {frame.lineno})"
            ) from error
        if features.dtype.kind not in "biufc":
            got = getattr(result, "dtype", type(result).__name__)
            raise ValueError(f"fn must return one array of one of NumPy's numeric types, got {got}")
        return features
