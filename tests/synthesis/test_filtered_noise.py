import jax
import numpy as np
import pytest
import scipy.signal
from support import assert_close, noise

import jaxdsp as dsp
from jaxdsp.synth import filtered_noise

KEY = jax.random.key(3)


def both_runtimes(path):
    on_host = [lambda *rest: dsp.host.synth.filtered_noise(3, *rest)] * (path == "native")
    return [lambda *rest: np.asarray(filtered_noise(KEY, *rest)), *on_host]


def test_gains_of_one_give_each_row_its_own_white_noise(path):
    for shaped in both_runtimes(path):
        x = shaped(np.ones((2, 33, 2000)), 50)
        assert_close(np.cov(np.r_[x, np.roll(x, 1, -1)]), np.eye(4), 0.02)
        assert_close(x.reshape(-1, 50).var(0), np.ones(50), 0.1)


@pytest.mark.parametrize(("bands", "hop"), [(9, 20), (33, 7), (2, 1)])
def test_each_frames_filter_takes_its_piece_of_that_noise(bands, hop, path):
    gains, taps = abs(noise(bands, 12)), 2 * (bands - 1)
    filters = np.fft.fftshift(np.fft.irfft(gains.T), -1) * scipy.signal.get_window("hann", taps)
    for shaped in both_runtimes(path):
        white, expected = shaped(np.ones_like(gains), hop), 0
        for t, h in enumerate([*filters, filters[-1]]):
            fade = np.cos(np.pi / 2 * np.clip(np.arange(12 * hop) / hop - t, -1, 1)) ** 2
            expected += np.convolve(white * fade, h)[taps // 2 :][: 12 * hop]
        assert_close(shaped(gains, hop), expected)


def test_the_spectrum_follows_the_gains():
    gains = np.geomspace(1, 0.01, 65)
    x = filtered_noise(KEY, np.tile(gains[:, None], 4000), 64)
    density = scipy.signal.welch(np.asarray(x), 2, nperseg=128, detrend=False)[1]
    np.testing.assert_allclose(density[2:-2] ** 0.5, gains[2:-2], rtol=0.05)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((KEY, np.ones((1, 9)), 4), "the number of bands must"),
        ((KEY, np.ones((5, 9)), 0), "hop_length must"),
        ((KEY, np.ones((2, 9000)), 2**18), "the result's length must"),
        ((0.5, np.ones((5, 9)), 4), "key must"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        filtered_noise(*arguments)
