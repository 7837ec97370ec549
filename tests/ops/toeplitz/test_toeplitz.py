import numpy as np
import pytest
import scipy.linalg
from operations import check_definition, check_threads
from support import noise

import jaxdsp as dsp
from jaxdsp._ops.toeplitz.op import solve_toeplitz

pytestmark = pytest.mark.each_jax


def test_it_matches_its_definition(path):
    r, b = np.float32([[0.9], [-0.5]]) ** np.arange(37, dtype=np.float32), noise(37)
    expected = np.stack([scipy.linalg.solve_toeplitz(row, b) for row in r])
    check_definition(path, lambda on, r, b: solve_toeplitz(r, b, on), (r, b), expected)


def test_it_stops_where_no_prediction_error_is_left(path):
    ones = np.ones(4, np.float32)
    check_definition(path, lambda on, r: solve_toeplitz(r, 3 * r, on), (ones,), 3 * np.eye(4)[0])


@pytest.mark.native
def test_its_kernels_from_eight_threads_at_once():
    check_threads("toeplitz", lambda x: dsp.metrics.sdr(x, x**3))
