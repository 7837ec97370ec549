"""What a stream is, and what defines one for both runtimes."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxdsp._boundary import Padded, Signal, Track, as_track
from jaxdsp._bucketing.batching import checked_clip
from jaxdsp._core import checks
from jaxdsp._core.dtypes import cast, complex_dtype, is_complex
from jaxdsp._runtime import Runtime


class Stream(NamedTuple):
    """A function in chunk-by-chunk form. Its outputs, joined, equal the offline result.

    Attributes:
        init: `init(shape=(), dtype=float32)` gives the state, a pytree, for chunks of shape
            `(*shape, time)`.
        step: `step(state, chunk)` gives the next state and an output. A chunk is an array or a
            `Padded` with one scalar length. The output is such a `Padded`, because how much is
            ready varies while shapes may not.
        flush: `flush(state)` gives what remains once the input has ended.
        latency: The most input steps that can arrive after an output's own time before it appears.
        ratio: Output steps for each input step, as a `Fraction`.

    Example:
        >>> s = dsp.stream.stft(400, 160)
        >>> state, frames = s.step(s.init(), jnp.ones(1000))
        >>> int(frames.lengths), int(s.flush(state).lengths), s.latency
        (6, 1, 199)
    """

    init: Callable[..., Any]
    step: Callable[[Any, Signal], tuple[Any, Padded]]
    flush: Callable[[Any], Padded]
    latency: int
    ratio: Fraction


class HostStream(Stream):
    """A `Stream` on NumPy. An output has no padding, so its `data` is just what is ready."""

    __slots__ = ()


@jax.tree_util.register_static
@dataclasses.dataclass(frozen=True)
class Layout:
    """What `init` was given. It is static, because every array in a state slows each step."""

    shape: tuple[int, ...]
    dtype: np.dtype

    def cast(self, chunk: Track) -> Track:
        """A chunk in the state's precision."""
        dtype = complex_dtype(self.dtype) if is_complex(chunk) else self.dtype
        return chunk.with_data(cast(chunk.data, dtype), zeroed=chunk.zeroed)


class Definition(NamedTuple):
    """A stream as bodies, which `compiled.py` traces and `hosted.py` runs on NumPy.

    A state is a pytree of arrays whose shapes never change. Those of integers and booleans count
    steps, and depend on no sample's value.

    Attributes:
        init: Gives the first state, in NumPy, from the chunks' leading axes and their type.
        step: Gives the next state and an output, from a state and a chunk.
        flush: Gives what remains, from a state and the runtime. None means that nothing does.
        complex_ok: Whether the state may be complex, and then takes complex chunks.
        of_spectra: Whether it always takes complex chunks.
        full_scale: Whether it refuses integers.
        replayable: Whether a step may be recorded, which a function of the caller's may not.
    """

    init: Callable[[tuple[int, ...], np.dtype], Any]
    step: Callable[[Any, Track], tuple[Any, Track]]
    flush: Callable[[Any, Runtime], Track] | None = None
    latency: int = 0
    ratio: Fraction = Fraction(1)
    complex_ok: bool = False
    of_spectra: bool = False
    full_scale: bool = False
    replayable: bool = True

    def checked_layout(self, shape: tuple[int, ...], example: Any) -> Layout:
        """Checks the arguments of `init`. `example` is a signal of the type that it was given."""
        if not isinstance(shape, tuple | list):
            raise TypeError(f"shape must be a tuple of the axes before time, got {shape!r}")
        shape = tuple(checks.integer("each of shape", size, 0) for size in shape)
        track = as_track(example, "dtype", complex_ok=self.complex_ok or self.of_spectra)
        return Layout(shape, track.dtype)

    def checked_chunk(self, layout: Layout, chunk: Any) -> Track:
        """Checks the argument of `step`."""
        takes_complex = self.complex_ok or self.of_spectra
        track = as_track(chunk, "chunk", complex_ok=takes_complex, full_scale=self.full_scale)
        if is_complex(track) and not (self.of_spectra or is_complex(layout)):
            raise TypeError(
                f"chunk must be real unless init is given a complex dtype, got {track.dtype}"
            )
        if track.data.shape[:-1] != layout.shape or track.clip_rank:
            raise ValueError(
                f"chunk must have the leading axes {layout.shape} given to init, and one "
                f"length (use vmap for more); got shape {track.data.shape}"
            )
        return track

    def finish(self, layout: Layout, state: Any, runtime: Runtime) -> Track:
        """`flush`, or an output of no steps if there is none."""
        if self.flush is not None:
            return self.flush(state, runtime)
        xp = runtime.xp
        empty = Track(xp.zeros((*layout.shape, 0), layout.dtype), xp.asarray(0, np.int32), runtime)
        return self.step(state, empty)[1]


def checked_streams(streams: Sequence[Stream]) -> Sequence[Stream]:
    """Checks the arguments of `chain`."""
    if not streams or not all(isinstance(s, Stream) for s in streams):
        raise TypeError(f"streams must be one or more Streams, got {streams!r:.80}")
    return streams


def chained_timing(streams: Sequence[Stream]) -> tuple[int, Fraction]:
    """The latency and the ratio of streams in series."""
    latency, ratio = Fraction(0), Fraction(1)
    for s in streams:
        latency, ratio = latency + s.latency / ratio, ratio * s.ratio
    return math.ceil(latency), ratio


def checked_run(s: Stream, x: Any, chunk_size: int) -> tuple[np.ndarray, int]:
    """Checks the arguments of `run`, and returns the last two."""
    if not isinstance(s, Stream):
        raise TypeError(f"s must be a Stream, got {s!r:.80}")
    return checked_clip(x, "x"), checks.integer("chunk_size", chunk_size, 1, 2**28)
