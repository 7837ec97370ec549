import numpy as np
import pytest
from operations import check_definition
from support import noise

from jaxdsp._boundary import Track
from jaxdsp._framing.framing import Framing
from jaxdsp._ops.frame_sums.op import frame_sums

pytestmark = pytest.mark.each_jax


def test_it_matches_its_definition(path):
    x = noise(2, 100)
    expected = np.lib.stride_tricks.sliding_window_view(x**2, 12, -1)[:, ::8].sum(-1)

    def sums(runtime, x):
        return frame_sums(Track(x, None, runtime), Framing(12, 8), squared=True).data

    check_definition(path, sums, (x,), expected)
