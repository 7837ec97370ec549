import numpy as np
import pytest
from operations import check_definition, check_threads
from support import noise

import jaxdsp as dsp
from jaxdsp._ops.segments.op import segment_correlations

pytestmark = pytest.mark.each_jax


def test_it_matches_its_definition(path):
    # These envelopes are too even to be clipped.
    x, y = 1 + noise(2, 5, 70) / 9
    runs = [(x[:, t : t + 30], y[:, t : t + 30]) for t in range(41)]
    expected = np.array([np.corrcoef(*pair).diagonal(5).mean() for pair in runs])
    check_definition(path, lambda on, x, y: segment_correlations(x, y, False, on), (x, y), expected)


@pytest.mark.native
def test_its_kernels_from_eight_threads_at_once():
    check_threads("segments", lambda x: dsp.metrics.stoi(x, x**3, 10000))
