"""JAX's default generator, with its hash as a kernel. Every bit is the same.

On the CPU, XLA compiles each use of that hash as a loop of its own, and an augmentation has
several. JAX's distributions take these keys like any other.
"""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.random import define_prng_impl, threefry_prng_impl

from jaxdsp._core.dtypes import Array
from jaxdsp._kernels.kernel import Kernel, Native, Results
from jaxdsp._kernels.library import NativeCall


def is_counting(key: Array) -> bool:
    """Whether value i of a draw is the hash of i, so that a draw is the start of any longer one."""
    partitionable = jax.config.values["jax_threefry_partitionable"]
    return partitionable and jax.random.key_impl(key) == "threefry2x32"


def stream(key: Array, number: int | None = None) -> jax.Array:
    """`key`, or `jax.random.fold_in(key, number)`, as a key that is quick to compile for."""
    if not is_counting(key):
        return jnp.asarray(key) if number is None else jax.random.fold_in(key, number)
    data: Any = jax.random.key_data(key)
    if number is not None:
        data = _KERNEL(data, first=number, count=None, words=2)[0].reshape(2)
    return jax.random.wrap_key_data(data, impl=_GENERATOR)


def _split(key: Array, shape: tuple[int, ...]) -> Any:
    return _KERNEL(key, first=0, count=math.prod(shape), words=2)[0].reshape(*shape, 2)


def _bits(key: Array, width: int, shape: tuple[int, ...]) -> Any:
    if width == 64:
        words = _split(key, shape).astype(np.uint64)
        return words[..., 0] << np.uint64(32) | words[..., 1]
    words = _KERNEL(key, first=0, count=math.prod(shape), words=1)[0]
    return words.reshape(shape).astype(f"uint{width}")


def _results(key: Any, *, first: int, count: int | None, words: int) -> Results:
    return [((1 if count is None else count, words), key.dtype)]


def _portable(keys: Array, *, first: int, count: int | None, words: int) -> list[Array]:
    def hashes(key: Array) -> Array:
        if count is None:
            return threefry_prng_impl.fold_in(key, np.uint32(first))[None]
        if words == 2:
            return threefry_prng_impl.split(key, (count,))
        return threefry_prng_impl.random_bits(key, 32, (count,))[:, None]

    return [jnp.vectorize(hashes, signature="(k)->(n,w)")(keys)]


def _native(_: Any, *, first: int, **__: Any) -> NativeCall:
    return NativeCall("threefry", {"first": first})


_KERNEL = Kernel("threefry", (1,), _results, {"portable": _portable, "cpu": Native(_native)})
_GENERATOR = define_prng_impl(
    key_shape=(2,),
    seed=threefry_prng_impl.seed,
    split=_split,
    random_bits=_bits,
    fold_in=threefry_prng_impl.fold_in,
    name="jaxdsp_threefry",
    tag="jaxdsp",
)
