import numpy as np
import pytest
from operations import check_definition
from support import tone

from jaxdsp._boundary import Track
from jaxdsp._ops.varispeed.op import read_at_speed

pytestmark = pytest.mark.each_jax


def test_it_matches_its_definition(path):
    x, steps = np.float32(tone(500, 1, 3000)), np.asarray(1280, np.int32)

    def faster(runtime, x, steps):
        y = read_at_speed(Track(x, None, runtime), steps, 1024, 2, 2400, np.asarray(2400, np.int32))
        return y.data[200:2000]

    check_definition(path, faster, (x, steps), tone(625, 1, 2000)[200:], 1e-3)
