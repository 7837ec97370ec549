"""From a recording's samples to its features, whole in NumPy or in chunks as a stream."""

import functools
import itertools
import threading
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from jaxdsp import stream
from jaxdsp._boundary import Track
from jaxdsp._cli.settings import Settings, filter_of, recipe_of
from jaxdsp._core.dtypes import Array, ArrayLike
from jaxdsp._design.sections import Sections
from jaxdsp._filters.state_space import apply_sections, to_state_space
from jaxdsp._presets.recipe import apply_preemphasis, transform_and_finish
from jaxdsp._resampling.resample import apply_polyphase, checked_filter
from jaxdsp._runtime import NumpyRuntime, library
from jaxdsp._runtime.compilation import backend
from jaxdsp._streaming.compiled import compile_stream, stream_outputs
from jaxdsp._streaming.spectra import transform_stream

_CHUNK = 2**16
# Long recordings take turns. Each holds several times its features, and XLA gives it every core.
_STREAMING = threading.Lock()


class _Stage(NamedTuple):
    body: Callable[[Track], Track]
    stream: Callable[[], stream.Stream]


def _filter_stage(sos: Sections | ArrayLike) -> _Stage:
    return _Stage(lambda x: apply_sections(x, to_state_space(sos, x)), lambda: stream.sosfilt(sos))


def _one_band(samples: Array) -> Array:
    return samples[..., None, :]


class Pipeline:
    """What the settings do to `(1, samples)` at any rate."""

    def __init__(self, settings: Settings) -> None:
        self._rate, self._recipe = settings["sample_rate"], recipe_of(settings)
        self._sections = filter_of(settings)
        self._stream = functools.cache(self._chain)
        self.settings, self._is_portable = settings, backend() == "portable"
        if not self._is_portable:
            library.load()

    def __reduce__(self) -> tuple[type, tuple[Settings]]:
        return Pipeline, (self.settings,)

    def _stages(self, rate: int) -> Iterator[_Stage]:
        """The steps from samples to samples."""
        recipe, filter_ = self._recipe, checked_filter(rate, self._rate, "high")
        resample = functools.partial(apply_polyphase, filter_=filter_)
        yield _Stage(resample, lambda: stream.resample(rate, self._rate))
        if self._sections is not None:
            yield _filter_stage(self._sections)
        if recipe.preemphasis is not None:
            emphasise = functools.partial(apply_preemphasis, share=recipe.preemphasis)
            yield _Stage(emphasise, _filter_stage([1, -recipe.preemphasis, 0, 1, 0, 0]).stream)

    def _chain(self, rate: int) -> stream.Stream:
        """Everything before the recipe's `finish`, which needs the whole result."""
        transform = self._recipe.transform
        last = compile_stream(transform_stream(transform)) if transform else stream.map(_one_band)
        return stream.chain(*(stage.stream() for stage in self._stages(rate)), last)

    def whole(self, samples: np.ndarray, rate: int) -> np.ndarray:
        """The features of a recording that is held in memory."""
        if self._is_portable:
            return self.in_blocks(iter([samples]), rate)
        with np.errstate(all="ignore"):
            x = Track(samples, None, NumpyRuntime())
            for stage in self._stages(rate):
                x = stage.body(x)
            if self._recipe.transform is None:
                x = x.with_data(_one_band(x.data))
            return _checked(transform_and_finish(x, self._recipe))

    def in_blocks(self, blocks: Iterator[np.ndarray], rate: int) -> np.ndarray:
        """The features of one that is not."""
        blocks = itertools.chain([np.zeros((1, 0), np.float32)], blocks)
        chunk = max(min(_CHUNK, 16 * _CHUNK * rate // self._rate), 1)
        with _STREAMING, np.errstate(all="ignore"):
            bands = _join_frames(stream_outputs(self._stream(rate), blocks, chunk))
            return _checked(self._recipe.finish(Track(bands, None, NumpyRuntime())))


def _checked(features: Track) -> np.ndarray:
    if not np.isfinite(features.data).all():
        raise ValueError("its features overflow, because its samples are far beyond full scale")
    return np.ascontiguousarray(features.data[0], np.float32)


def _join_frames(parts: Iterator[np.ndarray]) -> np.ndarray:
    """Joins `(1, bands, frames)` parts. Kept apart, their memory would not be released."""
    frames = bytearray()
    for part in parts:
        frames += part.T.tobytes()
    return np.ascontiguousarray(np.frombuffer(frames, part.dtype).reshape(-1, *part.T.shape[1:]).T)
