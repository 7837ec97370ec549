import chex
import jax
import numpy as np
import pytest
from operations import check_threads

import jaxdsp as dsp
from jaxdsp._ops.threefry.op import integers, stream

pytestmark = pytest.mark.each_jax


@pytest.mark.native
def test_its_kernels_from_eight_threads_at_once():
    check_threads("threefry", lambda x: dsp.augment.add_noise(jax.random.key(0), x))


KEYS = {
    "typed": lambda: jax.random.key(7),
    "raw": lambda: jax.random.PRNGKey(7),
    "rbg": lambda: jax.random.key(7, impl="rbg"),
}


@pytest.mark.usefixtures("x64")
def test_every_bit_is_jaxs(path):
    def draws(key):
        words = [jax.random.bits(key, (3, 3001), f"uint{width}") for width in (8, 16, 32, 64)]
        return words, jax.random.key_data(jax.random.split(key, (2, 5))), jax.random.uniform(key)

    keys = jax.random.split(jax.random.key(2**40 + 3), 2)
    ours = jax.jit(jax.vmap(lambda k: [draws(stream(k)), draws(stream(k, 2**16))]))
    theirs = jax.jit(jax.vmap(lambda k: [draws(k), draws(jax.random.fold_in(k, 2**16))]))
    chex.assert_trees_all_equal(ours(keys), theirs(keys))


@pytest.mark.parametrize("kind", KEYS)
def test_integers_are_jaxs(kind, path):
    limits = np.int32([-3, 0, 1, 2, 7, 1000, 2**16 - 1, 2**16, 2**16 + 1, 10**6, 2**31 - 1])
    key, shape = KEYS[kind](), (300, len(limits))
    expected = jax.random.randint(jax.random.fold_in(key, 3), shape, 0, limits)
    np.testing.assert_array_equal(jax.jit(lambda: integers(key, 3, shape, limits))(), expected)
