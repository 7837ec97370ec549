import pytest
from operations import check_threads

import jaxdsp as dsp

pytestmark = pytest.mark.each_jax


@pytest.mark.native
def test_its_kernels_from_eight_threads_at_once():
    def both(x):
        C = x.reshape(10, 70, 100)
        return dsp.sequence.dtw(C=C), dsp.sequence.soft_dtw(C=C)

    check_threads("warp", both)
