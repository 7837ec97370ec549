import numpy as np
import pytest
import scipy.ndimage
from operations import check_threads
from support import noise

import jaxdsp as dsp
from jaxdsp._ops.median.op import running_median
from jaxdsp._runtime import JAX

pytestmark = pytest.mark.each_jax


@pytest.mark.native
def test_its_kernels_from_eight_threads_at_once():
    check_threads("median", lambda x: dsp.hpss(x, 64, kernel_size=3))


@pytest.mark.parametrize("size", [1, 2, 3, 4, 5, 6, 9, 17, 31, 32])
def test_the_median_network_sorts(size, path):
    x = noise(3000, seed=size).round(1)
    expected = scipy.ndimage.median_filter(x, size)[size // 2 :][: 3001 - size]
    np.testing.assert_array_equal(running_median(x, ((size, 1),), JAX), expected)
