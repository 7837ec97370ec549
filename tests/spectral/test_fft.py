import jax
import numpy as np
import pytest
import scipy.fft
from support import assert_close, noise

import jaxdsp as dsp


@pytest.mark.parametrize("n", [1, 2, 3, 4, 6, 97, 400, 401, 441, 1009, 2018, 16000, 44100, 65537])
@pytest.mark.parametrize("rows", [1, 19])
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 2e-6), (np.float64, 1e-13)])
@pytest.mark.usefixtures("x64")
def test_every_length_matches_numpy(n, rows, dtype, tolerance):
    x = noise(rows, n, dtype=dtype)
    z = x + 1j * noise(rows, n, seed=1, dtype=dtype)
    run = jax.jit(
        lambda x, z: [dsp.fft.rfft(x), dsp.fft.fft(z), dsp.fft.ifft(z), dsp.fft.irfft(z, n)]
    )
    wide = z.astype(complex)
    expected = [np.fft.rfft(wide.real), np.fft.fft(wide), np.fft.ifft(wide), np.fft.irfft(wide, n)]
    for actual, wanted in zip(run(x, z), expected, strict=True):
        assert_close(actual, wanted, tolerance)


@pytest.mark.parametrize("name", ["fft", "ifft", "rfft", "irfft"])
@pytest.mark.parametrize(
    ("n", "axis", "norm"),
    [(None, 0, None), (5, 1, "ortho"), (16, -1, "forward"), (9, -3, "backward")],
)
def test_arguments_are_numpys(name, n, axis, norm, path):
    x = noise(6, 7, 8) if name == "rfft" else noise(6, 7, 8) + 1j * noise(6, 7, 8, seed=1)
    assert_close(getattr(dsp.fft, name)(x, n, axis, norm), getattr(np.fft, name)(x, n, axis, norm))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dsp.fft.fft(noise(4), 0), "n must be from 1"),
        (lambda: dsp.fft.fft(noise(4), 2**40), "n must be from 1"),
        (lambda: dsp.fft.fft(noise(4), axis=1), "axis must be from -1 to 0, got 1"),
        (lambda: dsp.fft.fft(noise(4), norm="unit"), "norm must be one of"),
        (lambda: dsp.fft.rfft(noise(4) * 1j), "x must be real"),
        (lambda: dsp.fft.fft(dsp.Padded(noise(4), 2)), "n must be given"),
        (lambda: dsp.fft.fft(dsp.Padded(noise(2, 4), [1, 2]), axis=0), "across the clips"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


@pytest.mark.parametrize("kind", [1, 2, 3, 4])
@pytest.mark.parametrize("norm", [None, "ortho", "forward"])
def test_cosine_transforms_are_scipys(kind, norm):
    x = noise(7, 6)
    assert_close(dsp.fft.dct(x, kind, axis=0, norm=norm), scipy.fft.dct(x, kind, axis=0, norm=norm))
    assert_close(dsp.fft.idct(x, kind, 2, norm=norm), scipy.fft.idct(x, kind, 2, norm=norm))


@pytest.mark.native
@pytest.mark.parametrize("norm", [None, "ortho"])
@pytest.mark.parametrize("kind", [2, 3])
def test_cosine_transforms_of_every_short_length(kind, norm):
    for size in [*range(1, 20), 1009]:
        x = noise(2, size, dtype=float)
        assert_close(dsp.host.fft.dct(x, kind, norm=norm), scipy.fft.dct(x, kind, norm=norm), 1e-13)
