"""What a stream is, and how streams are joined and run."""

import dataclasses
import functools
import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import DTypeLike

from jaxdsp._boundary import Padded, Signal, Track, as_track, compile_body
from jaxdsp._boundary.padded import unchecked_padded
from jaxdsp._bucketing.batching import checked_clip, pack
from jaxdsp._core import checks
from jaxdsp._core.dtypes import (
    as_array,
    cast,
    complex_dtype,
    is_complex,
    standard_promotion,
    working_dtype,
)
from jaxdsp._core.memory import copy_numpy_arrays
from jaxdsp._core.slicing import resize_time, take_time
from jaxdsp._runtime.compilation import Compiled
from jaxdsp._runtime.fork import check_not_forked
from jaxdsp._streaming.packing import Packed

_STEPS_PER_CALL, _CHUNKS_PER_CALL = 2**14, 32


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


@jax.tree_util.register_static
@dataclasses.dataclass(frozen=True)
class _Layout:
    """What `init` was given. It is static, because every array in a state slows each step."""

    shape: tuple[int, ...]
    dtype: np.dtype


def make_stream(
    init: Callable[[tuple[int, ...], np.dtype], Any],
    step: Callable[[Any, Track], tuple[Any, Track]],
    flush: Callable[[Any], Track] | None,
    latency: int = 0,
    ratio: Fraction = Fraction(1),
    complex_ok: bool = False,
    of_spectra: bool = False,
    full_scale: bool = False,
) -> Stream:
    """Puts bodies behind the boundary. `init` must use NumPy, so that it compiles nothing.

    With `complex_ok`, a complex state takes complex chunks. One `of_spectra` always does. One at
    `full_scale` refuses integers.
    """
    takes_complex = complex_ok or of_spectra

    def checked_init(shape: tuple[int, ...] = (), dtype: DTypeLike = np.float32) -> Any:
        if not isinstance(shape, tuple | list):
            raise TypeError(f"shape must be a tuple of the axes before time, got {shape!r}")
        shape = tuple(checks.integer("each of shape", size, 0) for size in shape)
        working = as_track(np.zeros(0, dtype), "dtype", complex_ok=takes_complex).dtype
        return _Layout(shape, working), init(shape, working)

    def advance(state: Any, chunk: Track) -> tuple[Any, Track]:
        layout, inner = state
        dtype = complex_dtype(layout.dtype) if chunk.dtype.kind == "c" else layout.dtype
        data, lengths = cast(chunk.data, dtype), jnp.asarray(chunk.lengths)
        inner, output = step(inner, Track(data, lengths, zeroed=not chunk.is_padded))
        return (layout, inner), output

    compiled_step = compile_body(advance)

    def checked_step(state: Any, chunk: Signal) -> tuple[Any, Padded]:
        track = as_track(
            _copy_chunk(chunk), "chunk", complex_ok=takes_complex, full_scale=full_scale
        )
        if is_complex(track) and not (of_spectra or is_complex(state[0])):
            raise TypeError(
                f"chunk must be real unless init is given a complex dtype, got {track.dtype}"
            )
        if track.data.shape[:-1] != state[0].shape or track.clip_rank:
            raise ValueError(
                f"chunk must have the leading axes {state[0].shape} given to init, and one "
                f"length (use vmap for more); got shape {track.data.shape}"
            )
        return compiled_step(state, track)

    @compile_body
    def compiled_flush(state: Any) -> Track:
        layout, inner = state
        if flush is None:
            return advance(state, Track(jnp.zeros((*layout.shape, 0), layout.dtype)))[1]
        return flush(inner)

    return Stream(checked_init, checked_step, compiled_flush, latency, ratio)


def _copy_chunk(chunk: Signal) -> Signal:
    """A chunk that the caller's next one cannot overwrite, though it comes in the same buffer."""
    if type(chunk) is np.ndarray:
        return chunk.copy()
    return copy_numpy_arrays(chunk if isinstance(chunk, Padded) else as_array("chunk", chunk))


@standard_promotion
def join_outputs(first: Padded, second: Padded) -> Padded:
    """One output followed by another."""
    size = first.data.shape[-1] + second.data.shape[-1]
    later = take_time(second.data, jnp.arange(size, dtype=np.int32) - first.lengths)
    return unchecked_padded(resize_time(first.data, size) + later, first.lengths + second.lengths)


def chain(*streams: Stream) -> Stream:
    """Feeds each stream's output to the next.

    Args:
        *streams: One or more, in order.

    Returns:
        A `Stream` whose `step` is one compiled call, and whose latency is the sum of theirs.

    See Also:
        `run` applies it to a whole signal.

    Example:
        >>> s = dsp.stream.chain(dsp.stream.resample(48000, 16000), dsp.stream.stft(400, 160))
        >>> s.ratio
        Fraction(1, 480)
    """
    if not streams or not all(isinstance(s, Stream) for s in streams):
        raise TypeError(f"streams must be one or more Streams, got {streams!r:.80}")

    def init(shape: tuple[int, ...] = (), dtype: DTypeLike = np.float32) -> Packed:
        states = []
        for s in streams:
            states.append(s.init(shape, dtype))
            output = jax.eval_shape(s.flush, states[-1]).data
            shape, dtype = output.shape[:-1], output.dtype
        return Packed.pack(states)

    @Compiled
    def compiled_step(states: Packed, chunk: Any) -> tuple[Packed, Padded]:
        following = []
        for s, state in zip(streams, states.unpack(), strict=True):
            state, chunk = s.step(state, chunk)
            following.append(state)
        return Packed.pack(following), chunk

    def step(states: Packed, chunk: Signal) -> tuple[Packed, Padded]:
        return compiled_step(states, _copy_chunk(chunk))

    @Compiled
    def flush(packed: Packed) -> Padded:
        states = packed.unpack()
        rest = streams[0].flush(states[0])
        for s, state in zip(streams[1:], states[1:], strict=True):
            state, output = s.step(state, rest)
            rest = join_outputs(output, s.flush(state))
        return rest

    latency, ratio = Fraction(0), Fraction(1)
    for s in streams:
        latency, ratio = latency + s.latency / ratio, ratio * s.ratio
    return Stream(init, step, flush, -(-latency.numerator // latency.denominator), ratio)


def run(s: Stream, x: Any, chunk_size: int) -> np.ndarray:
    """Runs a stream over a whole signal. Every length shares one compilation.

    Args:
        s: The stream. Keep it, because the compilation belongs to it.
        x: Shape `(..., time)`, not traced; a `numpy.memmap` is read a chunk at a time.
        chunk_size: Steps in a chunk.

    Returns:
        The offline result, as a NumPy array.

    See Also:
        `Stream` describes the steps for live audio.

    Example:
        >>> dsp.stream.run(dsp.stream.resample(2, 3), np.ones(1001), 256).shape
        (1502,)
    """
    if not isinstance(s, Stream):
        raise TypeError(f"s must be a Stream, got {s!r:.80}")
    size, x = checks.integer("chunk_size", chunk_size, 1, 2**28), checked_clip(x, "x")
    return np.concatenate(list(stream_outputs(s, [x], size)), axis=-1)


def stream_outputs(
    s: Stream, blocks: Iterable[np.ndarray], chunk_size: int
) -> Iterator[np.ndarray]:
    """Yields the cropped outputs for one or more blocks of any lengths."""
    check_not_forked()
    blocks = iter(blocks)
    first = next(blocks)
    state = s.init(first.shape[:-1], working_dtype(first.dtype))
    # Integers stay as they are where JAX has their type, for a stream that must refuse them.
    kept = first.dtype.kind in "iu" and first.itemsize <= 4
    dtype = first.dtype.newbyteorder("=") if kept else None
    # Small chunks go several to a call, because a call costs more than one of them does.
    size = chunk_size * min(math.ceil(_STEPS_PER_CALL / chunk_size), _CHUNKS_PER_CALL)
    pieces = (
        (block[..., start : start + size], False)
        for block in itertools.chain([first], blocks)
        for start in range(0, block.shape[-1], size)
    )
    advance = _compiled_advance(s, chunk_size)
    for piece, last in itertools.chain(pieces, [(first[..., :0], True)]):
        state, results, rest = advance(state, pack([piece], 1, size, dtype), last)
        yield from (rest if last else results).unpad()


@functools.lru_cache(maxsize=64)
def _compiled_advance(s: Stream, chunk_size: int) -> Callable[..., Any]:
    """One program for both stepping and flushing."""

    def advance(state: Any, piece: Padded, last: bool) -> tuple[Any, Padded, Padded]:
        *shape, size = piece.data.shape[1:]
        chunks = jnp.moveaxis(piece.data.reshape(*shape, size // chunk_size, chunk_size), -2, 0)
        starts = np.arange(0, size, chunk_size, dtype=np.int32)
        lengths = jnp.clip(piece.lengths - starts, 0, chunk_size)
        no_output = jax.tree.map(jnp.zeros_like, jax.eval_shape(s.flush, state))
        rest = jax.lax.cond(last, s.flush, lambda _: no_output, state)
        return *jax.lax.scan(s.step, state, unchecked_padded(chunks, lengths)), rest

    return Compiled(advance)
