import numpy as np
import pytest
from operations import check_definition, check_threads
from support import noise

import jaxdsp as dsp
from jaxdsp._ops.fft.op import dft

pytestmark = pytest.mark.each_jax


def test_it_matches_its_definition(path):
    x = noise(3, 90)
    check_definition(path, lambda on, x: dft(x, "rfft", 90, 0.5, on), (x,), np.fft.rfft(x) / 2)


@pytest.mark.native
def test_its_kernels_from_eight_threads_at_once():
    check_threads("fft", lambda x: dsp.fft.rfft(x))
