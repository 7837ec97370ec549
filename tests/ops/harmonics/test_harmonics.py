import jax
import numpy as np
import pytest
from operations import check_definition, check_threads
from support import noise

from jaxdsp._ops.harmonics.op import sum_harmonics
from jaxdsp._runtime import JAX

pytestmark = pytest.mark.each_jax


@pytest.mark.parametrize("held", [False, True])
def test_it_sums_the_sines_below_nyquist(held, path):
    amplitudes, hz = noise(2, 150, 1 if held else 77), 30 * noise(2, 77, seed=1)
    turns, k = noise(2, 77, seed=2) % 1 - 0.5, np.arange(1, 151)[:, None]
    waves = np.sin(2 * np.pi * k * turns[:, None]) * (k * abs(hz[:, None]) < 1000)
    check_definition(
        path,
        lambda runtime, *operands: sum_harmonics(*operands, 1000.0, runtime),
        (amplitudes, turns, hz),
        (amplitudes * waves).sum(1),
        5e-5,
    )


@pytest.mark.native
def test_its_kernels_from_eight_threads_at_once():
    def loss(amplitudes):
        return (sum_harmonics(amplitudes, amplitudes[0] % 1, amplitudes[1], 9.0, JAX) ** 2).sum()

    check_threads("harmonics", lambda x: jax.grad(loss)(x.reshape(10, -1)))
