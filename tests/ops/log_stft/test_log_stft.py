import numpy as np
import pytest
from operations import check_definition
from support import noise

from jaxdsp._boundary import Track
from jaxdsp._framing.framing import Framing
from jaxdsp._ops.log_stft.op import log_bands
from jaxdsp._ops.logarithm.op import Logarithm
from jaxdsp._ops.stft.transform import Analysis, FrameTransform
from jaxdsp._runtime import NumpyRuntime

pytestmark = pytest.mark.each_jax


def test_it_matches_its_definition(path):
    x, filters = noise(2, 64), abs(noise(3, 9))
    expected = np.log(np.maximum(filters @ abs(np.fft.rfft(x.reshape(2, 4, 16)).mT) ** 2, 70))
    transform = FrameTransform(np.ones(16, np.float32), Analysis(Framing(16, 16), 2.0), filters)

    def logs(runtime, x):
        return log_bands(Track(x, None, runtime), transform, Logarithm(np.array([70.0]))).data

    check_definition(path, logs, (x,), expected)


@pytest.mark.native
@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("n_fft", [16, 2**15 + 2])
def test_each_rows_floor_follows_its_own_peak_over_all_of_its_frames(threads, n_fft):
    frames = 3001 if n_fft == 16 else 9
    x, filters = noise(4, frames, n_fft), abs(noise(3, n_fft // 2 + 1))
    x[:2, frames // 3 :] *= 1e-3
    x[1, -1], x[2, -2, 0] = 1e3, np.nan
    counts = np.array([frames, frames - 1, frames, 0], np.int32)
    valid = (np.arange(frames) < counts[:, None])[:, None]
    S = np.where(valid, filters @ abs(np.fft.rfft(x.astype(float)).mT) ** 2, 0)
    floor = np.maximum(1e-5 * S.max((1, 2), keepdims=True), 1e-9)
    expected = np.where(valid, 2 * np.log(np.maximum(S, floor) / 3), 0)

    transform = FrameTransform(np.ones(n_fft), Analysis(Framing(n_fft, n_fft), 2.0), filters)
    signal = Track(x.reshape(4, -1), counts * n_fft, NumpyRuntime(threads))
    y = log_bands(signal, transform, Logarithm(np.array([1e-9, 1e-5]), 2.0, 3.0)).data
    np.testing.assert_allclose(y, expected, atol=1e-3)
