import numpy as np
import pytest
from operations import check_definition, check_threads
from support import noise

import jaxdsp as dsp
from jaxdsp._boundary import Track
from jaxdsp._ops.logarithm.op import Logarithm

pytestmark = pytest.mark.each_jax


def test_it_matches_its_definition(path):
    S, log = noise(2, 5, 40) ** 4, Logarithm(np.array([1e-9, 1e-3]), 2.0, 3.0)
    expected = 2 * np.log(np.maximum(S, 1e-3 * S.max((1, 2), keepdims=True)) / 3)
    check_definition(path, lambda on, S: log(Track(S, None, on)).data, (S,), expected)


@pytest.mark.native
def test_its_kernels_from_eight_threads_at_once():
    check_threads("logarithm", lambda x: dsp.presets.kaldi_fbank(x, use_energy=True))
