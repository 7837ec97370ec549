import pytest
from operations import check_threads

import jaxdsp as dsp

pytestmark = pytest.mark.each_jax


@pytest.mark.native
def test_its_kernels_from_eight_threads_at_once():
    def every_method(x):
        rates = (48000, "high"), (16001, "high"), (8000, "low")
        long = [dsp.resample(x, rate, 16000, quality=quality) for rate, quality in rates]
        return long, dsp.resample(x[..., :2000], 44101, 16000, quality="medium")

    check_threads("resample", every_method)
