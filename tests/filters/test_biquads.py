"""The expected coefficients are the cookbook's and SoX's, in their usual digital form."""

import jax
import numpy as np
import pytest
import scipy.signal as ss
from support import assert_close, error_db, noise

import jaxdsp as dsp

RATE, HZ, Q, GAIN = 48000, 1500.0, 1.3, 5.0
W = 2 * np.pi * HZ / RATE
C, ALPHA, A = np.cos(W), np.sin(W) / (2 * Q), 10 ** (GAIN / 40)
POLES = [1 + ALPHA, -2 * C, 1 - ALPHA]
R2 = np.exp(-W / Q)
RESONATOR = [1, -4 * R2 / (1 + R2) * C, R2]


def shelf(sign):
    c, r = sign * C, 2 * np.sqrt(A) * ALPHA
    b = [A + 1 - (A - 1) * c + r, 2 * sign * (A - 1 - (A + 1) * c), A + 1 - (A - 1) * c - r]
    a = [A + 1 + (A - 1) * c + r, -2 * sign * (A - 1 + (A + 1) * c), A + 1 + (A - 1) * c - r]
    return A * np.array(b), a


BIQUADS = [
    ("lowpass", (HZ, Q), (np.array([1, 2, 1]) * (1 - C) / 2, POLES)),
    ("highpass", (HZ, Q), (np.array([1, -2, 1]) * (1 + C) / 2, POLES)),
    ("bandpass", (HZ, Q), ([ALPHA, 0, -ALPHA], POLES)),
    ("bandpass", (HZ, Q, True), ([Q * ALPHA, 0, -Q * ALPHA], POLES)),
    ("bandreject", (HZ, Q), ([1, -2 * C, 1], POLES)),
    ("allpass", (HZ, Q), (POLES[::-1], POLES)),
    (
        "equalizer",
        (HZ, GAIN, Q),
        ([1 + ALPHA * A, -2 * C, 1 - ALPHA * A], [1 + ALPHA / A, -2 * C, 1 - ALPHA / A]),
    ),
    ("bass", (GAIN, HZ, Q), shelf(1)),
    ("treble", (GAIN, HZ, Q), shelf(-1)),
    ("band", (HZ, Q), ([np.sqrt(1 - RESONATOR[1] ** 2 / (4 * R2)) * (1 - R2)], RESONATOR)),
    (
        "band",
        (HZ, Q, True),
        ([np.sqrt(((1 + R2) ** 2 - RESONATOR[1] ** 2) * (1 - R2) / (1 + R2))], RESONATOR),
    ),
]


@pytest.mark.parametrize(("name", "args", "expected"), BIQUADS)
def test_known_and_traced_designs_match_the_formulas(name, args, expected):
    x, fn = 3 * noise(2000), getattr(dsp, f"{name}_biquad")
    traced = jax.jit(lambda first, second: fn(x, RATE, first, second, *args[2:]))
    assert_close(fn(x, RATE, *args), ss.lfilter(*expected, x), 1e-6)
    assert_close(traced(*args[:2]), ss.lfilter(*expected, x), 3e-6)


@pytest.mark.parametrize(
    ("fn", "zeros", "poles", "reference_hz"),
    [(dsp.deemph_biquad, [15e-6], [50e-6], 0), (dsp.riaa_biquad, [318e-6], [3180e-6, 75e-6], 1000)],
)
@pytest.mark.parametrize("rate", [44100, 48000])
def test_playback_curves_follow_their_time_constants(fn, zeros, poles, reference_hz, rate):
    def analog_db(hz):
        terms = [[20 * np.log10(abs(1 + 2j * np.pi * hz * t)) for t in ts] for ts in (zeros, poles)]
        return sum(terms[0]) - sum(terms[1])

    hz = np.array([20, 100, 1000, 5000, 15000])
    response = np.abs(np.fft.rfft(np.asarray(fn(ss.unit_impulse(rate), rate))))[hz]
    np.testing.assert_allclose(
        20 * np.log10(response), analog_db(hz) - analog_db(reference_hz), atol=0.45
    )


def test_a_traced_low_cutoff_is_accurate(path):
    x = noise(96000)
    y = jax.jit(lambda hz: dsp.lowpass_biquad(x, 48000, hz, 0.5**0.5))(20.0)
    assert error_db(y, ss.sosfilt(ss.butter(2, 20, fs=48000, output="sos"), x)) < -115


def test_a_new_cutoff_does_not_recompile():
    x = noise(123)
    dsp.lowpass_biquad(x, 16000, 100.0)
    with dsp.count_compilations() as compilations:
        dsp.highpass_biquad(x, 16000, 7000.0, 2.0)
    assert compilations.count == 0


@pytest.mark.usefixtures("x64")
def test_derivatives_in_frequency_gain_and_q(check_derivatives):
    x = noise(200, dtype=float)
    check_derivatives(lambda *p: dsp.equalizer_biquad(x, 8, *p), (2.0, 3.0, 0.9), every_mode=True)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda x: dsp.lowpass_biquad(x, 16000, 8000),
            "cutoff_freq must be above 0 and below 8000, got 8000",
        ),
        (lambda x: dsp.highpass_biquad(x, 16000, [10, 0]), "cutoff_freq must be above 0"),
        (lambda x: dsp.lowpass_biquad(x, 16000, 100, 0), "Q must be above 0, got 0"),
        (lambda x: dsp.lowpass_biquad(x, 0, 100), "sample_rate must be above 0"),
        (lambda x: dsp.riaa_biquad(x, 16000), "sample_rate must be one of 44100"),
        (lambda x: dsp.biquad(x, 1, 0, 0, 0, 0, 0), "a0 must be other than 0"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call(noise(10))
