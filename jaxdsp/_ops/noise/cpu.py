"""Normal noise for a plain call, from one program for all sizes.

The kernel draws the bits. JAX turns them into normal values a block at a time, so that those stay
its own: it is given a generator whose key is the very bits that it will ask for.
"""

from typing import Any

import jax
import numpy as np
from jax.extend.random import define_prng_impl

from jaxdsp._boundary import compile_body
from jaxdsp._core.dtypes import Array
from jaxdsp._core.slicing import split_time

# Making this much noise takes a few times as long as a call does.
_BLOCK = 2**15


def _never_called(*_: object) -> jax.Array:
    raise NotImplementedError("these keys are only drawn from")


_GIVEN_BITS = define_prng_impl(
    key_shape=(_BLOCK,),
    seed=_never_called,
    split=_never_called,
    random_bits=lambda bits, width, shape: bits,
    fold_in=_never_called,
    name="jaxdsp_given_bits",
    tag="jaxdsp_bits",
)


@compile_body
def _normal_block(bits: Any) -> jax.Array:
    key = jax.random.wrap_key_data(bits, impl=_GIVEN_BITS)
    return jax.random.normal(key, (_BLOCK,), np.float32)


def normal_from_bits(bits: Array) -> np.ndarray:
    """The float32 values that `jax.random.normal` makes of these words."""
    blocks = [_normal_block(block) for block in split_time(bits.reshape(-1), _BLOCK)]
    return np.concatenate([np.zeros(0, np.float32), *blocks])[: bits.size].reshape(bits.shape)
