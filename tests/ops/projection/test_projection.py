import numpy as np
import pytest
import scipy.linalg
from operations import check_definition
from programs import as_on
from support import assert_close, noise

from jaxdsp._ops.projection.op import projection_ratio
from jaxdsp._runtime import JAX

pytestmark = pytest.mark.each_jax


@pytest.fixture
def problem():
    x, y = noise(2, 700)
    delays = scipy.linalg.convolution_matrix(y.astype(float), 20)
    x = x + np.roll(y, 19)
    part = delays @ np.linalg.lstsq(delays, np.pad(x, (0, 19)))[0]
    return (x, y), 10 * np.log10(part @ part / ((np.pad(x, (0, 19)) - part) ** 2).sum())


def test_it_matches_its_definition(problem, path):
    check_definition(path, lambda on, x, y: projection_ratio(x, y, 20, on), *problem, 1e-4)


def test_so_does_the_form_for_a_tpu(problem):
    assert_close(
        as_on("tpu", lambda x, y: projection_ratio(x, y, 20, JAX), *problem[0]), problem[1], 1e-4
    )
