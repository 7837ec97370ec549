import jax
import pytest
from operations import check_threads

import jaxdsp as dsp

pytestmark = pytest.mark.each_jax


@pytest.mark.native
def test_its_kernels_from_eight_threads_at_once():
    dense = {"fft_sizes": [64], "hop_sizes": [4], "win_lengths": [64]}  # Too many frames to hold.

    def loss(y, x):
        return dsp.losses.multi_resolution_stft(y, x, **dense).sum()

    check_threads("distance", lambda x: jax.value_and_grad(loss)(x / 2, x))
