import numpy as np
import pytest
from operations import check_definition, check_threads
from support import noise

from jaxdsp._ops.filter_bank.op import filter_bank
from jaxdsp._runtime import JAX

pytestmark = pytest.mark.each_jax


@pytest.mark.parametrize(("samples", "imaginary"), [(30, 0), (9000, 0), (9000, 1j)])
def test_filters_of_many_lengths(samples, imaginary, path):
    x, reach = noise(2, samples), 5 * np.arange(21)[:, None]
    taps = (noise(21, 201, seed=1) + imaginary * noise(21, 201)) * (
        abs(np.arange(201) - 100) <= reach
    )
    expected = np.array([[np.convolve(row, h)[70:][:samples] for h in taps] for row in x])
    check_definition(
        path, lambda runtime, x, taps: filter_bank(x, taps, 70, runtime), (x, taps), expected
    )


@pytest.mark.native
def test_its_kernels_from_eight_threads_at_once():
    check_threads("filter_bank", lambda x: filter_bank(x, noise(5, 33), 16, JAX))
