"""Streams on NumPy, and how they are joined and run."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, ParamSpec

import jax
import numpy as np
from numpy.typing import DTypeLike

from jaxdsp._boundary import Padded, Signal, Track
from jaxdsp._boundary import run as run_body
from jaxdsp._boundary.calls import OnNumpy
from jaxdsp._boundary.entry import Entry
from jaxdsp._boundary.hosting import host_docstring
from jaxdsp._boundary.padded import check_not_too_long, unchecked_padded
from jaxdsp._core.recording import to_numpy
from jaxdsp._runtime import NumpyRuntime
from jaxdsp._runtime.replay import REPLAYS, Arguments, call_and_count
from jaxdsp._streaming.protocol import (
    Definition,
    HostStream,
    Layout,
    Stream,
    chained_timing,
    checked_run,
    checked_streams,
)

P = ParamSpec("P")
# A step is too short to share, and waking another thread would take longer than it does.
_RUNTIME = NumpyRuntime(threads=1)

# A state is its `_Form`, its counters as Python's numbers, and its other arrays. Counters settle
# every slice and size in a step, so with those and the chunk's shape, the step can be replayed.
_State = tuple["_Form", tuple[Any, ...], tuple[np.ndarray, ...]]


class _Form:
    """How a definition's state is taken apart into counters and arrays, and put together again."""

    def __init__(self, layout: Layout, state: Any) -> None:
        leaves, self._structure = jax.tree.flatten(state)
        self.layout = layout
        self._counters = {
            i: (v.shape, v.dtype) for i, v in enumerate(leaves) if v.dtype.kind in "bi"
        }

    def split(self, state: Any) -> tuple[tuple[Any, ...], tuple[np.ndarray, ...]]:
        """The counters, and the other arrays."""
        leaves = jax.tree.leaves(state)
        counters = tuple(tuple(np.ravel(leaves[i]).tolist()) for i in self._counters)
        return counters, tuple(v for i, v in enumerate(leaves) if i not in self._counters)

    def join(self, counters: tuple[Any, ...], arrays: tuple[np.ndarray, ...]) -> Any:
        """The inverse of `split`."""
        leaves = list(arrays)
        for (i, (shape, dtype)), values in zip(self._counters.items(), counters, strict=True):
            leaves.insert(i, np.array(values, dtype).reshape(shape))
        return jax.tree.unflatten(self._structure, leaves)


class _Step:
    """A stream's `step`, from one on bare arrays. A chain calls that, and makes no `Padded`s."""

    def __init__(self, on_arrays: Callable[[Any, Any], tuple[Any, np.ndarray]]) -> None:
        self.on_arrays = on_arrays

    def __call__(self, state: Any, chunk: Signal) -> tuple[Any, Padded]:
        x = chunk if type(chunk) is np.ndarray else _without_padding(chunk)
        state, output = self.on_arrays(state, x)
        return state, _as_padded(output)


def _step_on_arrays(s: Stream) -> Callable[[Any, Any], tuple[Any, np.ndarray]]:
    if isinstance(s.step, _Step):
        return s.step.on_arrays

    def step(state: Any, x: Any) -> tuple[Any, np.ndarray]:
        state, output = s.step(state, x)
        return state, _without_padding(output)

    return step


def on_numpy(public: Callable[P, Stream], module: str) -> Callable[P, HostStream]:
    """A function of `jaxdsp.stream` as one of `module`, whose stream runs on NumPy."""
    entry = Entry(inspect.unwrap(public))

    @functools.wraps(public)
    def on_host(*args: P.args, **kwargs: P.kwargs) -> HostStream:
        return host_stream(entry.compute(_RUNTIME, len(args), dict(enumerate(args)) | kwargs))

    on_host.__module__, on_host.__doc__ = module, host_docstring(public)
    return on_host


def host_stream(definition: Definition) -> HostStream:
    """A stream whose steps are computed at once."""
    forms: dict[Layout, _Form] = {}
    token = object()  # It stands for the definition in keys, which would keep that alive.

    def init(shape: tuple[int, ...] = (), dtype: DTypeLike = np.float32) -> _State:
        layout = definition.checked_layout(shape, OnNumpy(np.zeros(0, dtype), _RUNTIME))
        state = definition.init(layout.shape, layout.dtype)
        form = forms.setdefault(layout, _Form(layout, state))
        return form, *form.split(state)

    def advance(form: _Form, counters: tuple[Any, ...], given: Arguments) -> Any:
        chunk, *arrays = given.values()
        track = form.layout.cast(definition.checked_chunk(form.layout, OnNumpy(chunk, _RUNTIME)))

        def body(chunk: Track, arrays: tuple[np.ndarray, ...]) -> tuple[Any, ...]:
            nonlocal counters
            state, output = definition.step(form.join(counters, arrays), chunk)
            counters, arrays = form.split(state)
            return arrays, _valid_part(output)

        following, output = run_body(body, track, tuple(arrays))
        return counters, following, output

    def step(state: _State, x: Any) -> tuple[_State, np.ndarray]:
        form, counters, arrays = state
        key = (
            (token, form, counters, x.shape, x.strides, x.dtype) if type(x) is np.ndarray else None
        )
        if callable(replay := REPLAYS.get(key)):
            counters, arrays, output = replay(x, *arrays)
        else:
            given: Arguments = dict(enumerate((x, *arrays)))
            compute = functools.partial(advance, form, counters)
            counted = key and definition.replayable
            results = call_and_count(key, compute, given, given) if counted else compute(given)
            counters, arrays, output = results
        return (form, counters, arrays), output

    @np.errstate(all="ignore")
    def flush(state: _State) -> Padded:
        form, counters, arrays = state
        rest = definition.finish(form.layout, form.join(counters, arrays), _RUNTIME)
        return _as_padded(_valid_part(rest).copy())

    return HostStream(init, _Step(step), flush, definition.latency, definition.ratio)


def _valid_part(output: Track) -> np.ndarray:
    data, length = to_numpy(output.data), int(output.lengths)
    return data if length == output.size else data[..., :length]


def _without_padding(chunk: Signal) -> Any:
    """The valid part of a `Padded` with one length. Anything else is left for the checks."""
    if type(chunk) is not Padded or chunk.lengths.ndim:
        return chunk
    data, length = np.asarray(chunk.data), int(chunk.lengths)
    if length == data.shape[-1]:
        return data
    check_not_too_long(length, data.shape, "the length of chunk")
    return data[..., : max(length, 0)]


def _as_padded(output: np.ndarray) -> Padded:
    return unchecked_padded(output, np.array(output.shape[-1], np.int32))


def chain(*streams: Stream) -> HostStream:
    """Feeds each stream's output to the next; see `jaxdsp.stream.chain`."""
    steps = [*map(_step_on_arrays, checked_streams(streams))]

    def init(shape: tuple[int, ...] = (), dtype: DTypeLike = np.float32) -> tuple[Any, ...]:
        states = []
        for s in streams:
            states.append(s.init(shape, dtype))
            output = s.flush(states[-1]).data
            shape, dtype = output.shape[:-1], output.dtype
        return tuple(states)

    def step(states: tuple[Any, ...], chunk: Any) -> tuple[tuple[Any, ...], np.ndarray]:
        following = list(states)
        for i, advance in enumerate(steps):
            following[i], chunk = advance(states[i], chunk)
        return tuple(following), chunk

    def flush(states: tuple[Any, ...]) -> Padded:
        rest = streams[0].flush(states[0])
        for s, state in zip(streams[1:], states[1:], strict=True):
            state, output = s.step(state, rest)
            rest = _as_padded(np.concatenate(output.unpad() + s.flush(state).unpad(), axis=-1))
        return rest

    return HostStream(init, _Step(step), flush, *chained_timing(streams))


def run(s: Stream, x: Any, chunk_size: int) -> np.ndarray:
    """Runs a stream over a whole signal; see `jaxdsp.stream.run`."""
    x, size = checked_run(s, x, chunk_size)
    state, outputs = s.init(x.shape[:-1], _RUNTIME.working_dtype(x.dtype)), []
    for start in range(0, x.shape[-1], size):
        state, output = s.step(state, np.asarray(x[..., start : start + size]))
        outputs += output.unpad()
    return np.concatenate(outputs + s.flush(state).unpad(), axis=-1)
