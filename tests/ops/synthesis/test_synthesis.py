import numpy as np
import pytest
from operations import check_definition, check_threads
from support import noise

import jaxdsp as dsp
from jaxdsp._ops.synthesis.window_power import window_power

pytestmark = pytest.mark.each_jax


@pytest.mark.native
def test_its_kernels_from_eight_threads_at_once():
    check_threads("synthesis", lambda x: dsp.istft(dsp.stft(x, 256)))


def test_the_window_power_is_a_sum_of_shifted_squares(path):
    window, counts = noise(12), np.asarray(4, np.int32)
    expected = sum(np.pad(window**2, (4 * t, 12 - 4 * t)) for t in range(4))

    def power(runtime, window, counts):
        return window_power(window, counts, 6, 4, runtime=runtime)[:24]

    check_definition(path, power, (window, counts), expected)
