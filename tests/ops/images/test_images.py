import jax
import numpy as np
import pytest
from operations import check_definition, check_threads

import jaxdsp as dsp
from jaxdsp._ops.images.op import sum_images

pytestmark = pytest.mark.each_jax


def test_it_matches_its_definition(path):
    # With only the near wall along x, there is one image, 18 samples away. The source is at 12.
    geometry = np.float32([[20, 9, 9], [3, 4, 4], [15, 4, 4]])
    walls, advance = np.float32([0.5, 0, 0, 0, 0, 0]), np.float32([2])

    def first_samples(on, *geometry):
        horizons = np.float32([[99], [16]])
        return sum_images(geometry, advance, horizons, on, length=30, max_order=9)[0]

    direct, echo = np.eye(30)[10] / 12, 0.5 * np.eye(30)[16] / 18
    check_definition(path, first_samples, (*geometry, walls), np.stack([direct + echo, direct]))


@pytest.mark.native
def test_its_kernels_from_eight_threads_at_once():
    def energy(x):
        source = 2 + x[0, :12].reshape(4, 3) / 9
        h = dsp.room.impulse_response([6, 5, 3], source, [[1, 1, 1]], 8000, length=900, rt60=0.3)
        return (h**2).sum()

    check_threads("images", jax.grad(energy))
