"""Where a caller's arrays become `Track`s, and where a body's results become the caller's.

A public function calls `as_track`, checks its other arguments, and ends in one `run`.
"""

import functools
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple, ParamSpec

import jax
import numpy as np

from jaxdsp._core import plain
from jaxdsp._core.audio import check_full_scale
from jaxdsp._core.checks import MAX_SAMPLES
from jaxdsp._core.compilation import Compiled, backend, backend_key, fresh_jit
from jaxdsp._core.dtypes import (
    Array,
    as_array,
    complex_dtype,
    is_complex,
    namespace,
    real_dtype,
    standard_promotion,
    working_dtype,
)
from jaxdsp._core.fork import check_not_forked
from jaxdsp._core.padded import Padded, Signal, check_if_at_hand, unchecked
from jaxdsp._core.runtime import JAX, Runtime
from jaxdsp._core.track import Track
from jaxdsp._core.transfers import sealed, would_breach_guard

P = ParamSpec("P")
_FLOAT32 = np.dtype(np.float32)
_SINGLE = {"float64": _FLOAT32, "complex128": np.dtype(np.complex64), "int64": np.dtype(np.int32)}


class Placed(NamedTuple):
    """A caller's signal, and the runtime to compute it in. That is how `jaxdsp.host` asks."""

    signal: Signal
    runtime: Runtime


def as_track(
    x: Signal | Placed,
    name: str = "x",
    *,
    beside: Track | None = None,
    rank: int = 1,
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
        complex_ok: Whether it may be complex.
        symbolic_ok: Whether its length may be one of `jax.export`'s symbols.
        full_scale: Whether the function takes 1.0 for full scale, and so refuses integers.
        precise: Whether rounding the signal could change the answer, as it can a filter's. Outside
            any transformation it then keeps double precision, and `run` rounds only the result.
        promoted: A type to apply the rule to in place of its own.
    """
    signal, runtime = x if isinstance(x, Placed) else (x, beside.runtime if beside else JAX)
    data, lengths = (signal.data, signal.lengths) if isinstance(signal, Padded) else (signal, None)
    if runtime.threads:
        data = np.asarray(as_array(name, data))
    else:
        check_not_forked()
        data = as_array(name, data)
    shape, dtype = data.shape, data.dtype
    if len(shape) < rank:
        layout = "(..., time)" if rank == 1 else "(..., bins or channels, time)"
        raise ValueError(f"{name} must have shape {layout}, got {shape}")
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
        check_if_at_hand(lengths, shape, f"the lengths of {name}")
    if dtype is not _FLOAT32 or promoted is not None or runtime.rounds_results:
        if dtype.kind == "c" and not complex_ok:
            raise TypeError(f"{name} must be real, got dtype {dtype}")
        if full_scale:
            check_full_scale(name, dtype)
        working = working_dtype(dtype if promoted is None else promoted, runtime)
        if precise and beside is None and _would_lose_digits(data, working, runtime):
            runtime = runtime._replace(rounds_results=True)
        if runtime.rounds_results:
            data, working = np.asarray(data), np.promote_types(working, np.float64)
        data = plain.converted(data, working)
    return Track(data, lengths, runtime)


def _would_lose_digits(data: Array, working: np.dtype, runtime: Runtime) -> bool:
    """Whether single precision would round a signal that the host could use whole."""
    if working.char not in "fF" or np.can_cast(data.dtype, np.complex64):
        return False
    at_hand = isinstance(data, np.ndarray) or (plain.is_local(data) and not data.committed)
    return at_hand and (runtime.threads > 0 or plain.is_outside_transformations())


def as_operand(
    name: str, value: Signal, x: Track, *, rank: int = 1, complex_ok: bool = False
) -> Array:
    """Checks an array that is used with `x`, and gives it that precision. Padding becomes zero."""
    operand = as_track(value, name, beside=x, rank=rank, complex_ok=complex_ok)
    data = operand.data
    if operand.is_padded:
        runtime = Runtime(1) if x.runtime.rounds_results else x.runtime
        data = run(Track.filled, Track(data, operand.lengths, runtime))
    return plain.converted(data, (complex_dtype if is_complex(data) else real_dtype)(x.dtype))


def run(body: Callable[P, object], *operands: P.args, **options: P.kwargs) -> Any:
    """Computes `body` in the runtime of its first operand, a `Track`.

    Under JAX it is one program, unless the call is plain. Positional arguments are traced.
    Keyword-only ones are static, so each value compiles anew. Every `Track` in the result becomes
    an array, or a `Padded` whose padding is zero. Operands and results may hold `Track`s in plain
    tuples, and in nothing else.
    """
    x: Any = operands[0]
    if x.runtime.rounds_results:
        return _run_in_double(x.runtime, body, operands, options)
    if x.runtime.threads:
        return _on_host(x.runtime, body, options, *_as_numpy(operands))
    if found := plain.viewed(operands):
        return found.placed(_on_host(plain.runtime(), body, options, found.tree, found.leaves))
    return run_compiled(body, *operands, **options)


def run_compiled(body: Callable[P, object], *operands: P.args, **options: P.kwargs) -> Any:
    """`run`, for a call that must be traced even if it is plain."""
    operands = plain.detached(operands)
    if would_breach_guard():
        on_device = jax.tree.map(
            lambda v: v if isinstance(v, jax.Array) else jax.device_put(v), operands
        )
        return _sealed_program(body, backend_key(), tuple(options.items()))(*on_device)
    return _shared_program(body, backend_key())(*operands, **options)


def _run_in_double(
    runtime: Runtime, body: Callable[..., object], operands: Any, options: Any
) -> Any:
    """Computes in double precision, and rounds the results to single.

    The native path does that on the host whatever the device, since accelerators are slow at it.
    """
    if runtime.threads or backend() != "portable":
        host = Runtime(runtime.threads) if runtime.threads else plain.runtime()
        results = _on_host(host, body, options, *_as_numpy(operands))
    else:
        with jax.enable_x64():
            results = jax.device_get(run_compiled(body, *operands, **options))
    with np.errstate(all="ignore"):
        rounded = jax.tree.map(lambda y: plain.copied(y, _SINGLE.get(y.dtype.name)), results)
    if runtime.threads:
        return rounded
    found = plain.viewed(operands)
    return found.placed(rounded) if found else jax.device_put(rounded)


def _as_numpy(operands: Any) -> tuple[Any, list[Any]]:
    """The operands with NumPy arrays in place of JAX's, and their leaves."""
    leaves, structure = jax.tree_util.tree_flatten(operands)
    if any(type(v) is not np.ndarray and isinstance(v, jax.Array) for v in leaves):
        leaves = [np.asarray(v) if isinstance(v, jax.Array) else v for v in leaves]
        operands = jax.tree_util.tree_unflatten(structure, leaves)
    return operands, leaves


def program(body: Callable[P, object]) -> Callable[P, Any]:
    """What `run` does under JAX, for a body that is made at run time or that takes no `Track`."""
    return Compiled(*_traced(body))


@functools.cache
def _shared_program(body: Callable[P, object], _backend: object) -> Callable[P, Any]:
    """`program` without `Compiled`, which would repeat the fork guard of `as_track`."""
    return fresh_jit(*_traced(body))


@functools.cache
def _sealed_program(body: Callable[..., object], backend: object, options: Any) -> Any:
    return sealed(functools.partial(_shared_program(body, backend), **dict(options)))


def _traced(body: Callable[P, object]) -> tuple[Callable[P, Any], list[str]]:
    """What is traced for a body, and the names of its static arguments."""
    across = functools.wraps(body)(functools.partial(_across, body))
    return standard_promotion(across), inspect.getfullargspec(body).kwonlyargs


def _across(body: Callable[..., object], /, *operands: Any, **options: Any) -> Any:
    return _released(body(*_entered(operands, JAX), **options))


@np.errstate(all="ignore")
def _on_host(
    runtime: Runtime, body: Callable[..., object], options: Any, operands: Any, leaves: list[Any]
) -> Any:
    given = [x for x in leaves if type(x) is np.ndarray]

    def own(result: Any) -> np.ndarray:
        """A view could be of an argument, or repeat its values as frames do."""
        y = np.asarray(result)
        shared = any(np.may_share_memory(x, y) for x in given)
        return plain.copied(y) if shared or not y.flags.carray else y

    result = _released(body(*_entered(operands, runtime), **options))
    return own(result) if type(result) is np.ndarray else jax.tree_util.tree_map(own, result)


def _entered(values: tuple[Any, ...], runtime: Runtime) -> tuple[Any, ...]:
    entered = list(values)
    for i, x in enumerate(values):
        if type(x) is tuple:
            entered[i] = _entered(x, runtime)
        elif type(x) is Track:
            lengths = _clamped(runtime.xp.asarray(x.lengths), x.size) if x.is_padded else None
            entered[i] = Track(runtime.xp.asarray(x.data), lengths, runtime)
    return tuple(entered)


def _clamped(lengths: Array, size: int) -> Array:
    """Traced lengths could not be checked."""
    xp, most = namespace(lengths), min(np.iinfo(lengths.dtype).max, MAX_SAMPLES)
    return xp.minimum(xp.clip(lengths, 0, most).astype(np.int32), size)


def _released(value: Any) -> Any:
    if type(value) is Track:
        return unchecked(value.filled(), value.lengths) if value.is_padded else value.data
    return tuple(map(_released, value)) if type(value) is tuple else value
