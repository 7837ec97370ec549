import numpy as np
import pytest
from operations import check_definition
from support import noise

from jaxdsp._boundary import Track
from jaxdsp._ops.sliding.op import standardise_locally
from jaxdsp._ops.sliding.reference import Sliding

pytestmark = pytest.mark.each_jax


def test_a_quiet_stretch_keeps_its_digits_after_a_loud_one(path):
    x = 1000 + noise(50_000) * np.repeat(np.float32([30, 0.3]), 25_000)
    windows = np.lib.stride_tricks.sliding_window_view(x.astype(float), 20)

    def standardise(runtime, x):
        track = Track(x, np.array(len(x), np.int32), runtime)
        return standardise_locally(track, 1e-9, window=Sliding(20, 0, 1), ddof=1).data[19:]

    expected = (x[19:] - windows.mean(1)) / windows.std(1, ddof=1)
    check_definition(path, standardise, (x,), expected)
