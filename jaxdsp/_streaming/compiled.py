"""Streams as JAX programs, and how they are joined and run."""

import functools
import inspect
import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any, ParamSpec

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import DTypeLike

from jaxdsp._boundary import Padded, Signal, Track, compile_body
from jaxdsp._boundary.padded import unchecked_padded
from jaxdsp._bucketing.batching import pack
from jaxdsp._core.dtypes import as_array, standard_promotion, working_dtype
from jaxdsp._core.memory import copy_numpy_arrays
from jaxdsp._core.slicing import resize_time, take_time
from jaxdsp._runtime import JAX
from jaxdsp._runtime.compilation import Compiled
from jaxdsp._runtime.fork import check_not_forked
from jaxdsp._streaming.packing import Packed
from jaxdsp._streaming.protocol import (
    Definition,
    HostStream,
    Stream,
    chained_timing,
    checked_run,
    checked_streams,
)

P = ParamSpec("P")
_STEPS_PER_CALL, _CHUNKS_PER_CALL = 2**14, 32


def defines_stream(define: Callable[P, Definition]) -> Callable[P, Stream]:
    """Makes a public function, which gives a compiled `Stream`, of one that gives a definition."""

    @functools.wraps(define)
    def public(*args: P.args, **kwargs: P.kwargs) -> Stream:
        return compile_stream(define(*args, **kwargs))

    signature = inspect.signature(define).replace(return_annotation=Stream)
    public.__signature__ = signature  # type: ignore[attr-defined]
    return public


def compile_stream(definition: Definition) -> Stream:
    """A stream whose steps are programs."""

    def init(shape: tuple[int, ...] = (), dtype: DTypeLike = np.float32) -> Any:
        layout = definition.checked_layout(shape, np.zeros(0, dtype))
        return layout, definition.init(layout.shape, layout.dtype)

    @compile_body
    def compiled_step(state: Any, chunk: Track) -> tuple[Any, Track]:
        layout, inner = state
        counted = Track(chunk.data, jnp.asarray(chunk.lengths), zeroed=not chunk.is_padded)
        inner, output = definition.step(inner, layout.cast(counted))
        return (layout, inner), output

    def step(state: Any, chunk: Signal) -> tuple[Any, Padded]:
        return compiled_step(state, definition.checked_chunk(state[0], _copy_chunk(chunk)))

    @compile_body
    def flush(state: Any) -> Track:
        layout, inner = state
        return definition.finish(layout, inner, JAX)

    return Stream(init, step, flush, definition.latency, definition.ratio)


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
    _check_compiled("streams", *checked_streams(streams))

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

    return Stream(init, step, flush, *chained_timing(streams))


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
    x, size = checked_run(s, x, chunk_size)
    _check_compiled("s", s)
    return np.concatenate(list(stream_outputs(s, [x], size)), axis=-1)


def _check_compiled(name: str, *streams: Stream) -> None:
    if any(isinstance(s, HostStream) for s in streams):
        raise TypeError(
            f"{name} must come from jaxdsp.stream, got one from jaxdsp.host.stream; "
            "that module has its own chain and run"
        )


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
