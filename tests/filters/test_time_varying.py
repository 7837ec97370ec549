import librosa
import numpy as np
import pytest
import scipy.signal as ss
from support import assert_close, error_db, nan_padded, noise

import jaxdsp as dsp


def loop_allpole(a, x, recent):
    y = []
    for weights, value in zip(a.T, x, strict=True):
        y.append(value - weights @ recent)
        recent = np.append(y[-1], recent[:-1])
    return np.array(y), recent


def loop_envelope(level, attack, release):
    y = [0.0]
    for value in level:
        pole = np.exp(-1 / (attack if value > y[-1] else release))
        y.append(pole * y[-1] + (1 - pole) * value)
    return np.array(y[1:])


@pytest.mark.parametrize("order", [1, 5, 16, 70])
@pytest.mark.usefixtures("x64")
@pytest.mark.cuda
def test_allpole_matches_a_loop(order, path):
    sizes = (2100, 3, 0)
    x = [noise(n, seed=n, dtype=float) for n in sizes]
    a = [noise(order, n, seed=n + 1, dtype=float) * 0.7 / order**0.5 for n in sizes]
    zi = noise(3, order, dtype=float)
    y, zf = dsp.allpole(nan_padded(a, 2101)[0], dsp.Padded(*nan_padded(x, 2101)), zi=zi)
    for i, row in enumerate(y.unpad()):
        expected, state = loop_allpole(a[i], x[i], zi[i])
        assert_close(row, expected, 1e-10)
        assert_close(zf[i], state, 1e-10)


@pytest.mark.cuda
def test_linear_recurrence_has_the_closed_form(path):
    a = np.random.default_rng(0).uniform(0.9, 1.1, 300)
    y, zf = dsp.linear_recurrence(a, np.ones(300), zi=[2.0])
    assert_close(y, np.cumprod(a) * (2 + np.cumsum(1 / np.cumprod(a))))
    assert zf[0] == y[-1]


@pytest.mark.usefixtures("x64")
@pytest.mark.cuda
def test_derivatives_in_coefficients(path, check_derivatives):
    x = noise(2, 70, dtype=float)
    a, zi = 0.2 * noise(3, 70, dtype=float), noise(2, 3, dtype=float)

    def compress(p):
        return dsp.compressor(
            x, 1, threshold=-p[0], ratio=p[1], attack=p[2], release=p[3], knee=p[4]
        )

    for fn, args in (
        (lambda a, x, zi: dsp.allpole(a, x, zi=zi), (a, x, zi)),
        (lambda f, q: dsp.svf(x, 10, f, q), (2 + a[0], 1.5)),
        (compress, (np.array([6.0, 3.0, 2.0, 9.0, 5.0]),)),
    ):
        check_derivatives(fn, args, every_mode=path == "native")


@pytest.mark.parametrize("mode", ["lowpass", "highpass", "bandpass", "notch", "allpass"])
@pytest.mark.cuda
def test_a_still_svf_is_the_biquad(mode, path):
    x = noise(20000)
    for hz in (30.0, 1000.0, 23000.0):
        expected = ss.sosfilt(getattr(dsp.design, mode)(48000, hz, 2.0).sos, x)
        assert error_db(dsp.svf(x, 48000, hz, 2.0, mode=mode), expected) < -90


@pytest.mark.cuda
def test_a_wildly_modulated_svf_matches_a_loop_and_stays_bounded(path):
    rng = np.random.default_rng(0)
    x, hz, Q = noise(5000), rng.choice([20.0, 500.0, 23000.0], 5000), rng.choice([0.5, 50.0], 5000)
    expected, s1, s2 = [], 0.0, 0.0
    for u, g, k in zip(x, np.tan(np.pi * hz / 48000), 1 / Q, strict=True):
        band = (s1 + g * (u - s2)) / (1 + g * (g + k))
        expected.append(s2 + g * band)
        s1, s2 = 2 * band - s1, 2 * expected[-1] - s2
    y = dsp.svf(x, 48000, hz, Q)
    assert_close(y, expected, 1e-4)
    assert np.abs(y).max() < 30


@pytest.mark.parametrize(("attack", "release"), [(0.002, 0.1), (0.05, 0.001), (1e-7, 0.3)])
@pytest.mark.cuda
def test_envelope_matches_a_loop_on_speech(recordings, attack, release, path):
    x = recordings["198-209-0000.hq.ogg"][0][:40000]
    expected = loop_envelope(np.abs(x).astype(float), 16000 * attack, 16000 * release)
    assert_close(dsp.envelope(x, 16000, attack=attack, release=release), expected, 3e-4)


@pytest.mark.cuda
def test_the_compressor_follows_its_curve_and_its_times(path):
    levels = np.array([-40.0, -23, -20, -17, 0])
    y = dsp.compressor(10 ** (levels[:, None] / 20) * np.ones(4000), 16000, makeup=2.0)
    assert_close(20 * np.log10(y[:, -1]) - 2, [-40, -23, -20.5625, -19.25, -15], 1e-4)
    assert 20 * np.log10(y[-1, 79]) - 2 == pytest.approx(-15 * (1 - 1 / np.e), abs=1e-3)


@pytest.mark.usefixtures("x64")
def test_lpc_is_librosas(recordings, path):
    x = recordings["198-209-0000.hq.ogg"][0][20000:24000].astype(float).reshape(4, 1000)
    assert_close(dsp.lpc(x, order=16), librosa.lpc(x, order=16), 1e-6)
    assert dsp.lpc(np.zeros(9), order=2).tolist() == [1, 0, 0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: dsp.allpole(np.ones((2, 7)), x), "a must have 1 or 10 values along time"),
        (lambda x: dsp.allpole(np.ones((2, 1)), x, zi=[1.0]), r"zi must have shape \(2,\)"),
        (lambda x: dsp.svf(x, 100, np.arange(45, 55)), "cutoff_freq must be above 0 and below 50"),
        (lambda x: dsp.envelope(x, 100, attack=-1), "attack must be at least 0, got -1"),
        (lambda x: dsp.compressor(x, 100, ratio=0.5), "ratio must be at least 1, got 0.5"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call(noise(10))
