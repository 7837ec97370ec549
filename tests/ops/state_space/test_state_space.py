import numpy as np
import pytest
import scipy.signal as ss
from support import assert_close

from jaxdsp._ops.state_space.reference import section_matrices, to_analog

pytestmark = pytest.mark.each_jax


@pytest.mark.parametrize("cutoff", [0.01, 0.9])
def test_the_matrices_have_the_sections_response(cutoff):
    sos = ss.butter(2, cutoff, output="sos")
    (m,) = section_matrices(to_analog(sos))
    b, a = ss.ss2tf(m[:2, :2], m[:2, 2:], m[2:, :2], m[2:, 2:])
    assert_close(np.append(b, a), sos[0], 1e-12)
