import numpy as np
import pytest
import scipy.signal as ss
from operations import check_definition, check_threads
from support import noise

import jaxdsp as dsp
from jaxdsp._boundary import Track
from jaxdsp._ops.burg.op import burg

pytestmark = pytest.mark.each_jax


def test_it_matches_its_definition(path):
    x = np.float32(ss.lfilter([1], [1, -1, 0.5], noise(20_000)))
    check_definition(
        path, lambda on, x: burg(Track(x, None, on), order=2), (x,), np.array([1, -1, 0.5]), 0.02
    )


@pytest.mark.native
def test_its_kernels_from_eight_threads_at_once():
    check_threads("burg", lambda x: dsp.lpc(x, order=4))
