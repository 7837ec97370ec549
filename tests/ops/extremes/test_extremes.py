import numpy as np
import pytest
from operations import check_definition, check_threads
from support import noise

import jaxdsp as dsp
from jaxdsp._ops.extremes.op import extremes

pytestmark = pytest.mark.each_jax


def test_it_matches_its_definition(path):
    ranked = np.sort((S := noise(12, 30))[2:], 0)
    expected = [ranked[:3].mean(0)[None], ranked[-3:].mean(0)[None]]
    check_definition(path, lambda on, S: extremes(S, ((2, 12, 3),), on), (S,), expected)


@pytest.mark.native
def test_its_kernels_from_eight_threads_at_once():
    check_threads("extremes", lambda x: dsp.spectral_contrast(x, 16000))
