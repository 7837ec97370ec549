import numpy as np
import pytest
from operations import check_definition, check_threads
from support import noise

import jaxdsp as dsp
from jaxdsp._ops.covariance.op import weighted_covariance

pytestmark = pytest.mark.each_jax


def test_it_matches_its_definition(path):
    X, w = noise(2, 3, 11, 200) + 1j * noise(2, 3, 11, 200, seed=1), noise(11, 200)
    expected = np.einsum("ft,naft,nbft->nfab", w, X, X.conj())
    check_definition(path, lambda on, X, w: weighted_covariance(X, w, on), (X, w), expected)


@pytest.mark.native
def test_its_kernels_from_eight_threads_at_once():
    check_threads("covariance", lambda x: dsp.spatial.covariance(x.reshape(4, 35, -1)))
