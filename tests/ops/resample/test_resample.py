import pytest
from operations import check_threads

import jaxdsp as dsp

pytestmark = pytest.mark.each_jax


@pytest.mark.native
def test_its_kernels_from_eight_threads_at_once():
    rates = (48000, "high"), (16001, "high"), (44101, "medium"), (8000, "low")
    check_threads("resample", lambda x: [dsp.resample(x, r, 16000, quality=q) for r, q in rates])
