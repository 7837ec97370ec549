import numpy as np
import pytest
from operations import check_definition, check_threads
from support import noise

from jaxdsp._ops.solve.op import solve

pytestmark = pytest.mark.each_jax


def test_it_matches_its_definition_and_leaves_out_a_dependent_unknown(path):
    rows, b = noise(11, 4, 30), noise(4, 2)
    a = rows @ rows.mT
    loaded = a + 0.1 * np.trace(a, axis1=1, axis2=2)[:, None, None] * np.eye(4)
    check_definition(
        path, lambda on, a, b: solve(a, b, 0.1, on), (a, b), np.linalg.solve(loaded, b)
    )
    twice, expected = [0, 1, 1, 2, 3], np.insert(np.linalg.solve(a, b), 2, 0, axis=1)
    singular = a[:, twice][:, :, twice], b[twice]
    check_definition(path, lambda on, a, b: solve(a, b, runtime=on), singular, expected)


@pytest.mark.native
def test_its_kernels_from_eight_threads_at_once():
    check_threads("solve", lambda x: solve((v := x.reshape(-1, 7, 10)) @ v.mT, v))
