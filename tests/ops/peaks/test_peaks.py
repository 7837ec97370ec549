import pytest
import scipy.signal as ss
from operations import check_definition, check_threads
from support import noise

import jaxdsp as dsp
from jaxdsp._boundary import Track
from jaxdsp._ops.peaks.op import maxima

pytestmark = pytest.mark.each_jax


def test_it_matches_its_definition(path):
    x = noise(300)
    peaks = ss.find_peaks(x)[0]

    def first_maxima(runtime, x):
        return maxima(Track(x, None, runtime), 150)[0].data[: len(peaks)]

    check_definition(path, first_maxima, (x,), peaks, 0)


@pytest.mark.native
def test_its_kernels_from_eight_threads_at_once():
    check_threads("peaks", lambda x: dsp.signal.find_peaks(x, distance=3, width=1, size=100))
