import jax
import numpy as np
import pytest
from operations import check_definition, check_threads
from support import noise

import jaxdsp as dsp
from jaxdsp._boundary import Track
from jaxdsp._ops.prediction.op import prediction_errors

pytestmark = pytest.mark.each_jax


def test_it_matches_its_definition(path):
    Y, w = noise(2, 1, 150) + 1j * noise(2, 1, 150, seed=1), noise(1, 150) ** 2
    past = np.concatenate([np.pad(Y[:, 0], [(0, 0), (k, 0)])[:, :150] for k in (2, 3, 4)])
    gains = np.linalg.lstsq((past * w**0.5).T, (Y[:, 0] * w**0.5).T)[0]

    def errors(on, Y, w):
        return prediction_errors(Track(Y, None, on), w, taps=3, delay=2).data

    check_definition(path, errors, (Y, w), Y - (gains.T @ past)[:, None])


@pytest.mark.native
def test_its_kernels_from_eight_threads_at_once():
    def level(x):
        return abs(dsp.spatial.wpe(x.reshape(2, 35, -1), taps=2, iterations=1)).sum()

    check_threads("prediction", jax.grad(level))
