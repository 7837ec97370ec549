import numpy as np
import pytest
from operations import check_threads

from jaxdsp._ops.interpolate.op import interpolate
from jaxdsp._ops.resample.kaiser import Quality
from jaxdsp._runtime import JAX

pytestmark = pytest.mark.each_jax


@pytest.mark.native
def test_its_kernels_from_eight_threads_at_once():
    check_threads(
        "interpolate",
        lambda x: interpolate(x.reshape(2, -1), np.int32(900), 10, 9000, Quality(4, 1, 5), 4, JAX),
    )
