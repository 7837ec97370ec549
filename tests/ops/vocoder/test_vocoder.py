import pytest
from operations import check_threads

import jaxdsp as dsp

pytestmark = pytest.mark.each_jax


@pytest.mark.native
def test_its_kernels_from_eight_threads_at_once():
    check_threads(
        "vocoder",
        lambda x: [dsp.time_stretch(x, 2, n_fft=64, phase_lock=lock) for lock in (False, True)],
    )
