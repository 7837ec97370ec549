"""Where a caller's arrays become `Track`s, and where a body's results become the caller's.

A public function calls `as_track`, checks its other arguments, and ends in one `run`.
"""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple, ParamSpec

import jax
import numpy as np

from jaxdsp._boundary.audio import check_full_scale
from jaxdsp._boundary.padded import Padded, Signal, check_lengths_if_local, unchecked_padded
from jaxdsp._boundary.track import Track
from jaxdsp._core.checks import MAX_SAMPLES
from jaxdsp._core.dtypes import (
    Array,
    as_array,
    dtype_of_same_kind,
    namespace,
    real_dtype,
    standard_promotion,
)
from jaxdsp._core.memory import aligned_copy, copy_numpy_arrays
from jaxdsp._core.recording import to_numpy
from jaxdsp._runtime import JAX, NumpyRuntime, Runtime, plain
from jaxdsp._runtime.compilation import Compiled, backend, backend_key, fresh_jit
from jaxdsp._runtime.fork import check_not_forked
from jaxdsp._runtime.transfers import embed_constants, would_breach_guard

P = ParamSpec("P")
_FLOAT32 = np.dtype(np.float32)
_SINGLE = {"float64": _FLOAT32, "complex128": np.dtype(np.complex64), "int64": np.dtype(np.int32)}


class OnNumpy(NamedTuple):
    """A signal that is to be computed on NumPy. `jaxdsp.host` passes one in place of an array."""

    signal: Signal
    runtime: NumpyRuntime


def as_track(
    x: Signal | OnNumpy,
    name: str = "x",
    *,
    beside: Track | None = None,
    rank: int = 1,
    layout: str | None = None,
    complex_ok: bool = False,
    symbolic_ok: bool = False,
    full_scale: bool = False,
    precise: bool = False,
    promoted: np.dtype | None = None,
) -> Track:
    """Checks a signal, and applies the type rule.

    Args:
        x: The argument.
        name: What errors call it.
        beside: The function's first signal, whose runtime a further one shares.
        rank: The fewest axes that it may have.
        layout: What errors call those axes, if the last is not time or there are more than two.
        complex_ok: Whether it may be complex.
        symbolic_ok: Whether its length may be one of `jax.export`'s symbols.
        full_scale: Whether the function takes 1.0 for full scale, and so refuses integers.
        precise: Whether rounding the signal could change the answer, as it can a filter's. Outside
            any transformation it then keeps double precision, and `run` rounds only the result.
        promoted: A type to apply the type rule to, in place of the signal's own.
    """
    signal, runtime = x if isinstance(x, OnNumpy) else (x, beside.runtime if beside else JAX)
    data, lengths = (signal.data, signal.lengths) if isinstance(signal, Padded) else (signal, None)
    if type(runtime) is NumpyRuntime:
        data = to_numpy(as_array(name, data))
    else:
        check_not_forked()
        data = as_array(name, data)
    shape, dtype = data.shape, data.dtype
    if len(shape) < rank:
        layout = layout or ("time" if rank == 1 else "bins or channels, time")
        raise ValueError(f"{name} must have shape (..., {layout}), got {shape}")
    if shape and type(shape[-1]) is not int:  # It is one of `jax.export`'s symbols.
        if not symbolic_ok:
            raise ValueError(
                f"{name} must have a fixed length for this function, got the symbolic shape "
                f"{shape}; export it for a Padded of a fixed size instead"
            )
    elif shape and shape[-1] > MAX_SAMPLES:
        raise ValueError(f"{name} may have {MAX_SAMPLES} steps at most, got {shape[-1]}")
    if lengths is not None:
        clips = np.shape(lengths)
        if len(clips) > len(shape) - max(rank, 1) or clips != shape[: len(clips)]:
            raise ValueError(
                f"the lengths of {name} must match its leading axes, before the last {rank}; "
                f"got lengths {clips} for data {shape}"
            )
        check_lengths_if_local(lengths, shape, f"the lengths of {name}")
    if dtype is not _FLOAT32 or promoted is not None or runtime.rounds_results:
        if dtype.kind == "c" and not complex_ok:
            raise TypeError(f"{name} must be real, got dtype {dtype}")
        if full_scale:
            check_full_scale(name, dtype)
        working = runtime.working_dtype(dtype if promoted is None else promoted)
        if precise and beside is None and _would_lose_digits(data, working, runtime):
            runtime = dataclasses.replace(runtime, rounds_results=True)
        if runtime.rounds_results:
            data, working = to_numpy(data), np.promote_types(working, np.float64)
        data = plain.cast_argument(data, working)
    return Track(data, lengths, runtime)


def as_tracks(signals: Any, name: str, **allowed: Any) -> tuple[Track, list[Track | None]]:
    """The first of a list of signals, and the others in its precision. Those may be None."""
    items = signals.signal if isinstance(signals, OnNumpy) else signals
    if not isinstance(items, list | tuple) or not items or items[0] is None:
        raise TypeError(f"{name} must be a list that starts with an array, got {items!r:.80}")
    head = OnNumpy(items[0], signals.runtime) if isinstance(signals, OnNumpy) else items[0]
    first, tracks = as_track(head, f"{name}[0]", **allowed), []
    for i, item in enumerate(items[1:], 1):
        x = None if item is None else as_track(item, f"{name}[{i}]", beside=first, **allowed)
        tracks.append(x and x.with_data(_in_precision(x.data, first.dtype)))
    return first, tracks


def _in_precision(data: Array, precision: np.dtype) -> Array:
    return plain.cast_argument(data, dtype_of_same_kind(data, precision))


def _would_lose_digits(data: Array, working: np.dtype, runtime: Runtime) -> bool:
    """Whether single precision would round a signal that NumPy could use unrounded."""
    if working.char not in "fF" or np.can_cast(data.dtype, np.complex64):
        return False
    readable = isinstance(data, np.ndarray) or (plain.is_local(data) and not data.committed)
    return readable and (isinstance(runtime, NumpyRuntime) or plain.is_outside_transformations())


def in_common_precision(*tracks: Track) -> list[Track]:
    """A caller's signals, each in the precision of the widest."""
    widest = np.result_type(*(real_dtype(x.dtype) for x in tracks))
    return [
        x.with_data(plain.cast_argument(x.data, np.promote_types(x.dtype, widest))) for x in tracks
    ]


def as_operand(
    name: str, value: Signal, x: Track, *, rank: int = 1, complex_ok: bool = False
) -> Array:
    """Checks an array that is used with `x`, and gives it that precision. Padding becomes zero."""
    operand = as_track(value, name, beside=x, rank=rank, complex_ok=complex_ok)
    data = operand.data
    if operand.is_padded:
        runtime = NumpyRuntime() if x.runtime.rounds_results else x.runtime
        data = run(Track.fill_padding, Track(data, operand.lengths, runtime))
    return _in_precision(data, x.dtype)


def run(body: Callable[P, object], *operands: P.args, **options: P.kwargs) -> Any:
    """Chooses a runtime for `body`, whose first operand is a `Track`, and computes it there.

    Under JAX the body is one program: positional arguments are traced, and keyword-only ones are
    static, so each value compiles anew. Every `Track` in the result becomes an array, or a `Padded`
    whose padding is zero. Operands and results may hold `Track`s in tuples, and in nothing else.
    """
    runtime = operands[0].runtime  # type: ignore[attr-defined]
    if runtime.rounds_results:
        return _run_in_double(runtime, body, operands, options)
    if runtime is JAX and (views := plain.numpy_views(operands)):
        numpy = plain.runtime_like_xla()
        return views.to_device(_run_on_numpy(numpy, body, options, views.tree, views.leaves))
    return run_on_own_runtime(body, *operands, **options)


def run_on_own_runtime(body: Callable[P, object], *operands: P.args, **options: P.kwargs) -> Any:
    """`run`, except that a plain call is compiled too. A caller's JAX function may need that."""
    runtime = operands[0].runtime  # type: ignore[attr-defined]
    if isinstance(runtime, NumpyRuntime):
        return _run_on_numpy(runtime, body, options, *_as_numpy(operands))
    operands = copy_numpy_arrays(operands)
    if would_breach_guard():
        on_device = jax.tree.map(
            lambda v: v if isinstance(v, jax.Array) else jax.device_put(v), operands
        )
        return _guarded_program(body, backend_key(), tuple(options.items()))(*on_device)
    return _program(body, backend_key())(*operands, **options)


def _run_in_double(
    runtime: Runtime, body: Callable[..., object], operands: Any, options: Any
) -> Any:
    """Computes in double precision, and rounds the results to single.

    This runs on NumPy whatever the device, since accelerators are slow in double precision. Only
    the portable backend, which has no C++, compiles it.
    """
    from_host = isinstance(runtime, NumpyRuntime)
    if from_host or backend() != "portable":
        numpy = runtime if from_host else plain.runtime_like_xla()
        results = _run_on_numpy(numpy, body, options, *_as_numpy(operands))
    else:
        with jax.enable_x64():
            results = jax.device_get(run_on_own_runtime(body, *operands, **options))
    with np.errstate(all="ignore"):
        rounded = jax.tree.map(lambda y: aligned_copy(y, _SINGLE.get(y.dtype.name)), results)
    if from_host:
        return rounded
    views = plain.numpy_views(operands)
    return views.to_device(rounded) if views else jax.device_put(rounded)


def _as_numpy(operands: Any) -> tuple[Any, list[Any]]:
    """The operands with NumPy arrays in place of JAX's, and their leaves."""
    leaves, structure = jax.tree_util.tree_flatten(operands)
    if any(type(v) is not np.ndarray and isinstance(v, jax.Array) for v in leaves):
        leaves = [np.asarray(v) if isinstance(v, jax.Array) else v for v in leaves]
        operands = jax.tree_util.tree_unflatten(structure, leaves)
    return operands, leaves


def compile_body(body: Callable[P, object]) -> Callable[P, Any]:
    """Compiles as `run` does, for a body that is made at run time or that takes no `Track`."""
    return Compiled(*_for_tracing(body))


@functools.cache
def _program(body: Callable[P, object], _backend: object) -> Callable[P, Any]:
    """A body's jitted function for one backend. `as_track` has already checked for a fork."""
    return fresh_jit(*_for_tracing(body))


@functools.cache
def _guarded_program(body: Callable[..., object], backend: object, options: Any) -> Any:
    return embed_constants(functools.partial(_program(body, backend), **dict(options)))


def _for_tracing(body: Callable[P, object]) -> tuple[Callable[P, Any], list[str]]:
    """The function that is traced for a body, and the names of its static arguments."""
    traced = functools.wraps(body)(functools.partial(_run_on_jax, body))
    return standard_promotion(traced), inspect.getfullargspec(body).kwonlyargs


def _run_on_jax(body: Callable[..., object], /, *operands: Any, **options: Any) -> Any:
    return _to_callers_kind(body(*_enter(operands, JAX), **options))


@np.errstate(all="ignore")
def _run_on_numpy(
    runtime: Runtime, body: Callable[..., object], options: Any, operands: Any, leaves: list[Any]
) -> Any:
    def unshared(result: Any) -> np.ndarray:
        """Copies a result that is a view of an argument, or that repeats values as frames do."""
        y = to_numpy(result)
        shared = any(isinstance(x, np.ndarray) and np.may_share_memory(x, y) for x in leaves)
        return aligned_copy(y) if shared or not y.flags.carray else y

    result = _to_callers_kind(body(*_enter(operands, runtime), **options))
    return unshared(result) if isinstance(result, np.ndarray) else jax.tree.map(unshared, result)


def _enter(values: tuple[Any, ...], runtime: Runtime) -> tuple[Any, ...]:
    """Gives every `Track` the runtime, its arrays and valid lengths."""
    entered = list(values)
    for i, x in enumerate(values):
        if type(x) is tuple:
            entered[i] = _enter(x, runtime)
        elif type(x) is Track:
            lengths = _clamp_lengths(runtime.asarray(x.lengths), x.size) if x.is_padded else None
            entered[i] = Track(runtime.asarray(x.data), lengths, runtime)
    return tuple(entered)


def _clamp_lengths(lengths: Array, size: int) -> Array:
    """Brings lengths into [0, size], since traced ones could not be checked."""
    xp, most = namespace(lengths), min(np.iinfo(lengths.dtype).max, MAX_SAMPLES)
    return xp.minimum(xp.clip(lengths, 0, most).astype(np.int32), size)


def _to_callers_kind(value: Any) -> Any:
    """Turns every `Track` into an array, or into a `Padded` whose padding is zero."""
    if type(value) is Track:
        return (
            unchecked_padded(value.fill_padding(), value.lengths) if value.is_padded else value.data
        )
    return tuple(map(_to_callers_kind, value)) if type(value) is tuple else value
