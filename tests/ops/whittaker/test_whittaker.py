import jax
import numpy as np
import pytest
from operations import check_definition, check_threads
from programs import loop_bounds
from support import noise, on_path

from jaxdsp._ops.whittaker.op import smooth

pytestmark = pytest.mark.each_jax


def test_it_solves_the_normal_equations(path):
    b, weights, D = noise(2, 13), 1 + abs(noise(13)), np.diff(np.eye(13), 2, axis=0)
    expected = np.linalg.solve(np.diag(weights) + 5 * D.T @ D, b.T).T
    arguments = b, weights, np.array(5, np.float32)
    check_definition(path, lambda runtime, *v: smooth(*v, 2, runtime), arguments, expected)


def test_an_accelerator_gets_no_loop_over_samples():
    with on_path("portable"):
        lowered = jax.jit(lambda b: smooth(b, b, b[0], 1)).lower(np.ones(100, np.float32))
    assert loop_bounds(lowered.as_text()) == []


@pytest.mark.native
def test_its_kernels_from_eight_threads_at_once():
    check_threads("whittaker", lambda x: smooth(x, 1 + x * x, np.array(5, np.float32), 2))
