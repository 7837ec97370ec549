import pytest
from operations import check_threads

import jaxdsp as dsp

pytestmark = pytest.mark.each_jax


@pytest.mark.native
def test_its_kernels_from_eight_threads_at_once():
    check_threads("recurrence", lambda x: dsp.svf(x, 16000, 500.0))
