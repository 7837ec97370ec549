import jax
import numpy as np
import pytest
import pywt
from support import error_db, noise

from jaxdsp.wavelets import cwt

SCALES = [1, 2.5, 7, 40.3, 300, 3]


@pytest.mark.native
@pytest.mark.parametrize(
    "name", ["morl", "mexh", "gaus1", "gaus8", "cgau3", "cmor1.5-1.0", "shan1.5-1", "fbsp2-1.5-1"]
)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_every_family_on_speech(speech, name, dtype):
    x = speech[20_000:24_001].astype(dtype)
    expected, their_hz = pywt.cwt(x.astype(float), SCALES, name, 1 / 16000, "fft", precision=12)
    with jax.enable_x64():
        found, hz = cwt(x, SCALES, name, 1 / 16000)
    assert (found.dtype.kind, found.real.dtype) == (expected.dtype.kind, dtype)
    assert error_db(found, expected) < (-100 if dtype == np.float32 else -250)
    np.testing.assert_allclose(hz, their_hz, rtol=1e-12)


@pytest.mark.parametrize("size", [1, 50, 3000])
def test_a_jitted_complex_batch_shorter_than_the_filters_too(size, path):
    x, wavelet = noise(2, size) + 1j * noise(2, size, seed=1), pywt.ContinuousWavelet("cgau2")
    expected = pywt.cwt(x.astype(complex), SCALES, wavelet, precision=10)[0].swapaxes(0, 1)
    assert error_db(jax.jit(lambda x: cwt(x, SCALES, wavelet, precision=10)[0])(x), expected) < -110


@pytest.mark.parametrize(
    ("scales", "wavelet", "message"),
    [
        ([0, 1], "morl", "scales must"),
        ([0.01], "morl", "scales must"),
        ([1e6], "morl", "scales must"),
        ([], "morl", "scales must be one or more"),
        (np.full(9000, 9000), "morl", "the scales times the longest filter must"),
        ([1], "db2", "wavelet must be one of .*'continuous'.*got 'db2'"),
        ([1], 7, "wavelet must be a name"),
    ],
)
def test_bad_arguments(scales, wavelet, message):
    with pytest.raises((TypeError, ValueError), match=message):
        cwt(noise(90), scales, wavelet)
