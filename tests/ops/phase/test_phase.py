import numpy as np
import pytest
from operations import check_definition, check_threads
from support import noise

from jaxdsp._ops.phase.op import wrapped_phase
from jaxdsp._runtime import JAX

pytestmark = pytest.mark.each_jax


def test_it_is_the_fraction_of_the_turns_before_each_sample(path):
    hz = 3000 * noise(2, 3, 1001)
    turns = (np.cumsum(hz, -1, float) - hz) / 8000.5
    expected = turns - turns.round()
    check_definition(path, lambda runtime, hz: wrapped_phase(hz, 8000.5, runtime), (hz,), expected)


@pytest.mark.native
def test_its_kernels_from_eight_threads_at_once():
    check_threads("phase", lambda x: wrapped_phase(x.reshape(10, -1), 7.0, JAX))
