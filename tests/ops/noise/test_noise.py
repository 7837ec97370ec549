"""A key gives the numbers of `jax.random`, whether or not the call is compiled."""

import jax
import numpy as np
import pytest
from support import assert_close, assert_trees_close, nan_padded, noise

import jaxdsp as dsp
from jaxdsp import augment

pytestmark = pytest.mark.each_jax
KEYS = {
    "typed": lambda: jax.random.key(7),
    "raw": lambda: jax.random.PRNGKey(7),
    "rbg": lambda: jax.random.key(7, impl="rbg"),
}


@pytest.mark.parametrize(
    ("kind", "partitionable"), [*((kind, True) for kind in KEYS), ("typed", False)]
)
def test_draws_are_those_of_jax_random(kind, partitionable):
    key, x = KEYS[kind](), np.ones((3, 50), np.float32)

    def both(key):
        return augment.gain(key, x, (-20, 20)), augment.add_noise(key, x, 0.0)

    with jax.threefry_partitionable(partitionable):
        level = jax.random.uniform(jax.random.fold_in(key, 0), (3, 1))
        rows = jax.random.split(jax.random.fold_in(key, 1), 3)
        hiss = np.asarray(jax.vmap(lambda k: jax.random.normal(k, (50,)))(rows))
        for louder, noisy in (both(key), jax.jit(both)(key)):
            assert_close(louder, x * 10 ** (2 * np.asarray(level) - 1))
            assert_close(noisy, x + hiss / np.sqrt((hiss**2).mean(1, keepdims=True)))


BANK = dsp.Padded(*nan_padded([noise(n, seed=n) for n in (90, 40, 700)], 701))
RANDOM = {
    "gain": augment.gain,
    "white noise": augment.add_noise,
    "recorded noise": lambda key, x, p: augment.add_noise(key, x, noise=BANK, p=p),
    "rooms": lambda key, x, p: augment.reverb(key, x, 200, p=p),
    "measured rooms": lambda key, x, p: augment.reverb(key, x, 200, impulse_responses=BANK, p=p),
    "equalize": lambda key, x, p: augment.equalize(key, x, 8000, p=p),
    "speed": augment.speed,
    "pitch_shift": lambda key, x, p: augment.pitch_shift(key, x, 8000, n_fft=32, p=p),
    "spec_augment": lambda key, x, p: augment.spec_augment(key, x, freq_width=1, p=p),
    "dither": lambda key, x, p: dsp.presets.kaldi_fbank(x, 4000, dither=1e4, key=key),
}


@pytest.mark.native
@pytest.mark.usefixtures("on_cpu")
@pytest.mark.parametrize("name", RANDOM)
def test_a_plain_call_draws_what_jit_does_at_any_length_and_batch_size(name):
    def fn(key, x):
        return RANDOM[name](key, x, p=0.7)

    key = jax.random.key(3)
    x = dsp.Padded(*nan_padded([noise(2, n, seed=n) for n in (400, 333, 0, 250, 399)], 401))
    assert_trees_close(fn(key, x), jax.jit(fn)(key, x), 0.0002)
    shapes = np.random.default_rng(0).integers([1, 2, 300], [3, 3, 30_000], (40, 3))
    with dsp.count_compilations() as compilations:
        for shape in shapes:
            fn(key, noise(*shape))
    assert compilations.count <= 2
