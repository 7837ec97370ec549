import numpy as np
import pytest
import scipy.optimize
from operations import check_definition, check_threads
from support import noise

from jaxdsp._ops.nonnegative.op import refine
from jaxdsp._runtime import JAX

pytestmark = pytest.mark.each_jax

A = np.triu(np.tril(abs(noise(9, 7)) + 0.2), -2)
STEPS = 1 / (A.T @ A).sum(1)


def test_it_reaches_the_solution_of_an_active_set_method(path):
    b = 1 + noise(2, 9, 21, seed=1)
    expected = np.apply_along_axis(lambda column: scipy.optimize.nnls(A, column)[0], 1, b)
    assert 0.2 < (expected == 0).mean() < 0.8
    check_definition(
        path,
        lambda runtime, start, b: refine(start, b, A, STEPS, 2000, runtime),
        (noise(2, 7, 21), b),
        expected,
        1e-4,
    )


@pytest.mark.native
def test_its_kernels_from_eight_threads_at_once():
    def solve(x):
        return refine(x.reshape(14, -1)[:7], x.reshape(14, -1)[5:], A, STEPS, 5, JAX)

    check_threads("nonnegative", solve)
