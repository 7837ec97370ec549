"""The kernel, its shapes and its derivative rules."""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.random import define_prng_impl, threefry_prng_impl

from jaxdsp._core.dtypes import Array
from jaxdsp._ops.threefry import reference
from jaxdsp._primitive import Kernel, Native, Results
from jaxdsp._runtime import JAX, NativeCall, Runtime


def is_counting(key: Array) -> bool:
    """Whether value i of a draw is the hash of i, so that a draw is the start of any longer one."""
    return jax.threefry_partitionable.value and jax.random.key_impl(key) == "threefry2x32"


def stream(key: Array, number: int | None = None) -> jax.Array:
    """`key`, or `jax.random.fold_in(key, number)`, as a key that is quick to compile for."""
    if not is_counting(key):
        return jnp.asarray(key) if number is None else jax.random.fold_in(key, number)
    data = jax.random.key_data(key)
    data = data if number is None else _fold_in(data, number)
    return jax.random.wrap_key_data(data, impl=_GENERATOR)


def integers(key: Array, number: int, shape: tuple[int, ...], limit: int | Array) -> jax.Array:
    """What `jax.random.randint` draws from 0 to `limit` for a stream of `key`, as int32.

    That function would ask this generator for sharded bits, and takes twice as long to compile.
    """
    if not is_counting(key):
        return jax.random.randint(stream(key, number), shape, 0, limit, np.int32)
    # Folding in i gives entry i of a split.
    data = _fold_in(jax.random.key_data(key), number)
    high, low = (_bits(_fold_in(data, i), 32, shape) for i in (0, 1))
    # This is (high 2^32 + low) mod n. Past n = 2^16 the square wraps to zero, as JAX's does.
    n = jnp.maximum(limit, 1).astype(np.uint32)
    weight = (np.uint32(2**16) % n) ** 2 % n
    return ((high % n * weight + low % n) % n).astype(np.int32)


def bits_of_rows(key: Array, number: int | None, rows: int, size: int, runtime: Runtime) -> Array:
    """The 32-bit words, `(rows, size)`, that each key of a split of `stream(key, number)` draws."""
    data = runtime.asarray(jax.random.key_data(key))
    keys = _split(data if number is None else _fold_in(data, number, runtime), (rows,), runtime)
    return _KERNEL(keys, runtime=runtime, first=0, count=size, words=1)[0][..., 0]


def _fold_in(key: Array, number: int, runtime: Runtime = JAX) -> Any:
    return _KERNEL(key, runtime=runtime, first=number, count=None, words=2)[0].reshape(2)


def _split(key: Array, shape: tuple[int, ...], runtime: Runtime = JAX) -> Any:
    (keys,) = _KERNEL(key, runtime=runtime, first=0, count=math.prod(shape), words=2)
    return keys.reshape(*shape, 2)


def _bits(key: Array, width: int, shape: tuple[int, ...]) -> Any:
    if width == 64:
        words = _split(key, shape).astype(np.uint64)
        return words[..., 0] << np.uint64(32) | words[..., 1]
    words = _KERNEL(key, first=0, count=math.prod(shape), words=1)[0]
    return words.reshape(shape).astype(f"uint{width}")


def _results(key: Any, *, first: int, count: int | None, words: int) -> Results:
    return [((1 if count is None else count, words), key.dtype)]


def _plan_for_cpu(_: Any, *, first: int, **__: Any) -> NativeCall:
    return NativeCall("threefry", {"first": first})


_KERNEL = Kernel("threefry", (1,), _results, reference.hash_counters, cpu=Native(_plan_for_cpu))
_GENERATOR = define_prng_impl(
    key_shape=(2,),
    seed=threefry_prng_impl.seed,
    split=_split,
    random_bits=_bits,
    fold_in=threefry_prng_impl.fold_in,
    name="jaxdsp_threefry",
    tag="jaxdsp",
)
