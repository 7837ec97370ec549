import jax
import pytest
from operations import check_threads

import jaxdsp as dsp

pytestmark = pytest.mark.each_jax


@pytest.mark.native
def test_its_kernels_from_eight_threads_at_once():
    check_threads(
        "spectral_loss",
        lambda x: jax.value_and_grad(lambda y: dsp.losses.multi_resolution_stft(y, x).sum())(x / 2),
    )
