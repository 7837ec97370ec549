import numpy as np
import pytest
from operations import check_definition
from support import noise

from jaxdsp._boundary import Track
from jaxdsp._framing.framing import Framing
from jaxdsp._ops.log_stft.op import log_bands
from jaxdsp._ops.logarithm.op import Logarithm
from jaxdsp._ops.stft.transform import Analysis, FrameTransform

pytestmark = pytest.mark.each_jax


def test_it_matches_its_definition(path):
    x, filters = noise(2, 64), abs(noise(3, 9))
    expected = np.log(np.maximum(filters @ abs(np.fft.rfft(x.reshape(2, 4, 16)).mT) ** 2, 70))
    transform = FrameTransform(np.ones(16, np.float32), Analysis(Framing(16, 16), 2.0), filters)

    def logs(runtime, x):
        return log_bands(Track(x, None, runtime), transform, Logarithm(np.array([70.0]))).data

    check_definition(path, logs, (x,), expected)
